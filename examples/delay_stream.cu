// Holds a stream with the delay kernel, as a benchmark does while it queues work: once until the
// host releases it, and once until its deadline.
#include "check.h"

#include <gpushim/device.h>

#include <chrono>
#include <thread>

static void hold(cudaStream_t stream, gpushim_delay *delay, std::chrono::nanoseconds timeout) {
    *delay = {};
    gpushim_delay_kernel<<<1, 1, 0, stream>>>(delay, timeout.count());
    CHECK_CUDA(cudaGetLastError());
}

static unsigned finish(const char *when, cudaStream_t stream, const gpushim_delay *delay) {
    CHECK_CUDA(cudaStreamSynchronize(stream));
    printf("%s, the kernel reports: %s\n", when,
           delay->outcome == GPUSHIM_DELAY_RELEASED    ? "released"
           : delay->outcome == GPUSHIM_DELAY_TIMED_OUT ? "timed out"
                                                       : "nothing");
    return delay->outcome;
}

int main() {
    use_first_gpu();
    cudaStream_t stream = make_stream();
    gpushim_delay *delay = nullptr;
    CHECK_CUDA(cudaHostAlloc(&delay, sizeof *delay, cudaHostAllocMapped));

    hold(stream, delay, std::chrono::seconds(5));
    // Queue work here, with kernels that are already loaded: loading one waits for the GPU.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    const bool waited = cudaStreamQuery(stream) == cudaErrorNotReady;
    printf("before the release, the stream is %s\n", waited ? "held" : "not held");
    gpushim_delay_release(delay);
    const bool released = finish("after the release", stream, delay) == GPUSHIM_DELAY_RELEASED;

    hold(stream, delay, std::chrono::milliseconds(20));
    const bool timed_out = finish("with no release", stream, delay) == GPUSHIM_DELAY_TIMED_OUT;

    CHECK_CUDA(cudaFreeHost(delay));
    CHECK_CUDA(cudaStreamDestroy(stream));
    return conclude(waited && released && timed_out,
                    "the delay held its stream, and told a release from a deadline");
}
