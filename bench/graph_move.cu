// Moving a graph to other SMs, against capturing it again on a partitioned stream. Both are timed
// until the next launch returns. The baseline has its own process, so the hook does not slow it.
#include "bench.h"
#include "processes.h"

#include <gpushim/device.h>

constexpr int kernels = 200;
constexpr int rounds = 200;

__global__ void record_sm(unsigned *sm) {
    *sm = gpushim_sm_id();
}

static cudaGraphExec_t capture(cudaStream_t stream, unsigned *sms, cudaGraph_t *graph) {
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    for (int index = 0; index < kernels; index++)
        record_sm<<<1, 1, 0, stream>>>(&sms[index]);
    CHECK_CUDA(cudaStreamEndCapture(stream, graph));
    cudaGraphExec_t executable = nullptr;
    CHECK_CUDA(cudaGraphInstantiate(&executable, *graph));
    return executable;
}

static void serve(const Channel &channel, bool moving) {
    gpushim_device *device = use_first_gpu(moving);
    const Halves halves(device);
    cudaStream_t stream = make_stream();
    unsigned *sms = nullptr;
    CHECK_CUDA(cudaHostAlloc(&sms, kernels * sizeof *sms, cudaHostAllocMapped));
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    if (moving) {
        CHECK(gpushim_guard_enable(device, GPUSHIM_GUARD_ON));
        executable = capture(stream, sms, &graph);
    }
    int turn = 0;
    channel.serve([&](Request) {
        const gpushim_partition *partition = halves.half[turn++ % 2];
        record_sm<<<1, 1, 0, stream>>>(sms); // Takes the GPU back from the other process.
        CHECK_CUDA(cudaStreamSynchronize(stream));
        const double nanoseconds = nanoseconds_per_call(1, [&](int) {
            if (moving) {
                CHECK(gpushim_graph_set_partition(executable, graph, partition));
            } else {
                CHECK(gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS));
                executable = capture(stream, sms, &graph);
            }
            CHECK_CUDA(cudaGraphLaunch(executable, stream));
        });
        CHECK_CUDA(cudaStreamSynchronize(stream));
        for (int index = 0; index < kernels; index++)
            if (!gpushim_partition_has_sm(partition, static_cast<int>(sms[index])))
                stop(false, gpushim_partition_list(partition), "a kernel ran outside these TPCs");
        if (!moving) {
            CHECK_CUDA(cudaGraphExecDestroy(executable));
            CHECK_CUDA(cudaGraphDestroy(graph));
        }
        return nanoseconds;
    });
}

int main() {
    const Worker mover([](const Channel &channel) { serve(channel, true); });
    const Worker capturer([](const Channel &channel) { serve(channel, false); });
    const Medians medians = compare(
        rounds, [&] { return mover.ask({}); }, [&] { return capturer.ask({}); });
    report_speedup("move and launch 200 kernels", "capture, instantiate and launch", medians, 1.5);
}
