// Two ranks launch kernels that wait for each other, as NCCL's do. Rank 1 first calls cudaFree,
// which waits for rank 0's kernel if that is already running. The gate keeps it from starting.
#include "check.h"

#include <gpushim/device.h>

#include <chrono>
#include <future>
#include <thread>

constexpr int ranks = 2;
constexpr unsigned long long patience_ns = 200'000'000;

struct Meeting {
    unsigned arrived;
    bool met[ranks];
};

// A real collective would wait for ever; this one gives up and says so.
__global__ void collective(Meeting *meeting, int rank) {
    atomicAdd(&meeting->arrived, 1);
    meeting->met[rank] = gpushim_wait_at_least(&meeting->arrived, ranks, patience_ns);
}

// Runs one collective, behind the gate unless that is null. Returns whether the kernels met.
static bool run_ranks(gpushim_gate *gate) {
    cudaStream_t streams[ranks] = {make_stream(), make_stream()};
    void *scratch = nullptr;
    Meeting *meeting = nullptr;
    CHECK_CUDA(cudaMalloc(&scratch, 64 << 20));
    CHECK_CUDA(cudaMalloc(&meeting, sizeof *meeting));
    CHECK_CUDA(cudaMemset(meeting, 0, sizeof *meeting));
    CHECK_CUDA(cudaDeviceSynchronize());

    const auto launch = [&](int rank) {
        if (gate)
            CHECK(gpushim_gate_pass(gate, rank));
        collective<<<1, 1, 0, streams[rank]>>>(meeting, rank);
        CHECK_CUDA(cudaGetLastError());
    };

    std::promise<void> first_launch;
    std::future<void> first_launched = first_launch.get_future();
    std::thread late_rank([&] {
        CHECK_CUDA(cudaSetDevice(0));
        // Provoke the bad order: give rank 0 every chance to launch before this call to cudaFree.
        first_launched.wait_for(std::chrono::milliseconds(100));
        CHECK_CUDA(cudaFree(scratch));
        launch(1);
    });
    launch(0);
    first_launch.set_value();
    late_rank.join();

    Meeting outcome = {};
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaMemcpy(&outcome, meeting, sizeof outcome, cudaMemcpyDeviceToHost));
    CHECK_CUDA(cudaFree(meeting));
    for (int rank = 0; rank < ranks; rank++) {
        CHECK_CUDA(cudaStreamDestroy(streams[rank]));
        printf("%s the gate, rank %d %s\n", gate ? "behind" : "without", rank,
               outcome.met[rank] ? "found that its peer had started" : "stalled and gave up");
    }
    return outcome.met[0] && outcome.met[1];
}

int main() {
    use_first_gpu();

    // Loading a kernel lazily waits for the GPU as cudaFree does, so load it before the gate.
    cudaFuncAttributes loaded = {};
    CHECK_CUDA(cudaFuncGetAttributes(&loaded, collective));

    gpushim_gate_options options = {};
    options.size = sizeof options;
    options.name = "collective";
    options.ranks = ranks;
    options.mode = GPUSHIM_GATE_ON;
    gpushim_gate *gate = nullptr;
    CHECK(gpushim_gate_create(&options, &gate));

    const bool met_without_gate = run_ranks(nullptr);
    const bool met_behind_gate = run_ranks(gate);

    gpushim_gate_destroy(gate);
    return conclude(!met_without_gate && met_behind_gate,
                    "the ranks stalled without the gate, and did not behind it");
}
