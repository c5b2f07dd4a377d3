// Captures a graph once, and runs it on a quarter of the GPU, on three quarters, and on all of it.
#include "check.h"

#include <gpushim/device.h>

#include <algorithm>

// Large blocks that linger fill each SM, so the grid spills over to every SM that it may use.
__global__ void mark_sms(unsigned *seen, unsigned sm_count) {
    if (threadIdx.x == 0)
        seen[min(gpushim_sm_id(), sm_count)] = 1;
    gpushim_spin_until([] { return false; }, 20'000);
}

int main() {
    gpushim_device *device = use_first_gpu();
    int sm_count = 0;
    CHECK(gpushim_device_attribute(device, GPUSHIM_ATTRIBUTE_SM_COUNT, &sm_count));
    cudaStream_t stream = make_stream();
    unsigned *seen = nullptr;
    CHECK_CUDA(cudaHostAlloc(&seen, (sm_count + 1) * sizeof *seen, cudaHostAllocMapped));

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    mark_sms<<<8 * sm_count, 1024, 0, stream>>>(seen, sm_count);
    CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
    CHECK_CUDA(cudaGraphInstantiate(&executable, graph));

    bool exact = true;
    for (const double share : {0.25, 0.75, 1.0}) {
        gpushim_partition *partition = nullptr;
        CHECK(gpushim_partition_from_share(device, share, &partition));
        CHECK(gpushim_graph_set_partition(executable, graph, partition));

        std::fill_n(seen, sm_count + 1, 0);
        CHECK_CUDA(cudaGraphLaunch(executable, stream));
        CHECK_CUDA(cudaStreamSynchronize(stream));
        printf("moved to %d SMs, the graph ran on %td\n", gpushim_partition_sm_count(partition),
               std::count(seen, seen + sm_count + 1, 1U));
        for (int sm = 0; sm <= sm_count; sm++)
            exact = exact && (seen[sm] != 0) == (gpushim_partition_has_sm(partition, sm) != 0);
        gpushim_partition_destroy(partition);
    }

    CHECK_CUDA(cudaGraphExecDestroy(executable));
    CHECK_CUDA(cudaGraphDestroy(graph));
    CHECK_CUDA(cudaFreeHost(seen));
    CHECK_CUDA(cudaStreamDestroy(stream));
    return conclude(exact, "one capture ran on exactly the SMs of each partition");
}
