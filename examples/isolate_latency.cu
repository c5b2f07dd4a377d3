// The latency of a short kernel beside a job that fills the GPU: sharing its SMs, with stream
// priority, and on SMs of its own. The exit status depends on where kernels ran, never on time.
// With --csv FILE it also writes the table for tools/plot_benchmarks.py.
#include "check.h"

#include <gpushim/device.h>

#include <algorithm>
#include <chrono>
#include <vector>

using Clock = std::chrono::steady_clock;

constexpr int warm_up_rounds = 10;
constexpr int rounds = 300;
constexpr int block_threads = 1024;
constexpr long long short_cycles = 20'000;
constexpr long long job_cycles = 1'000'000;
constexpr double target_ratio = 1.1;

// Who ran on an SM while the GPU was partitioned.
enum : unsigned { BY_NOBODY = 0, BY_SHORT_KERNEL = 1, BY_JOB = 2 };

// An SM number out of range is recorded in the extra last slot of `users`.
__global__ void work(long long cycles, unsigned *users, unsigned sm_count, unsigned user) {
    const long long start = clock64();
    if (threadIdx.x == 0)
        atomicOr(&users[min(gpushim_sm_id(), sm_count)], user);
    while (clock64() - start < cycles) {
    }
}

struct Scenario {
    const char *name;
    cudaStream_t short_stream;
    cudaStream_t job_stream; // Null for no job.
    bool partitioned;
    std::vector<double> microseconds = {};

    double percentile(int percent) {
        std::sort(microseconds.begin(), microseconds.end());
        return microseconds[(microseconds.size() - 1) * percent / 100];
    }
};

static double measure(const Scenario &scenario, int round, int short_blocks, unsigned *users,
                      int sm_count) {
    if (scenario.job_stream)
        work<<<8 * sm_count, block_threads, 0, scenario.job_stream>>>(
            job_cycles, users, sm_count, scenario.partitioned ? BY_JOB : BY_NOBODY);

    // The job's head start varies, so that the short kernel meets its blocks at every age.
    const auto arrival = Clock::now() + std::chrono::microseconds(50 + round * 37 % 400);
    while (Clock::now() < arrival) {
    }

    const auto start = Clock::now();
    work<<<short_blocks, block_threads, 0, scenario.short_stream>>>(
        short_cycles, users, sm_count, scenario.partitioned ? BY_SHORT_KERNEL : BY_NOBODY);
    CHECK_CUDA(cudaStreamSynchronize(scenario.short_stream));
    const std::chrono::duration<double, std::micro> latency = Clock::now() - start;

    CHECK_CUDA(cudaGetLastError());
    CHECK_CUDA(cudaDeviceSynchronize());
    return latency.count();
}

static void print_table(std::vector<Scenario> &scenarios) {
    Scenario &alone = scenarios.front();
    printf("%-12s %10s %8s %10s %8s\n", "", "median us", "x alone", "p99 us", "x alone");
    for (Scenario &scenario : scenarios)
        printf("%-12s %10.1f %8.2f %10.1f %8.2f\n", scenario.name, scenario.percentile(50),
               scenario.percentile(50) / alone.percentile(50), scenario.percentile(99),
               scenario.percentile(99) / alone.percentile(99));
    const double ratio = scenarios.back().percentile(50) / alone.percentile(50);
    printf("partitioned median / alone: %.3f, target at most %.1f: %s\n", ratio, target_ratio,
           ratio <= target_ratio ? "met" : "missed");
}

static void write_csv(const char *path, gpushim_device *device, std::vector<Scenario> &scenarios) {
    FILE *file = open_csv(path, "gpu,scenario,median_us,p99_us");
    for (Scenario &scenario : scenarios)
        (void)fprintf(file, "\"%s\",%s,%.1f,%.1f\n", gpushim_device_name(device), scenario.name,
                      scenario.percentile(50), scenario.percentile(99));
    close_csv(file, path);
}

static bool stayed_apart(const unsigned *device_users, int sm_count,
                         const gpushim_partition *reserved) {
    std::vector<unsigned> users(sm_count + 1);
    CHECK_CUDA(cudaMemcpy(users.data(), device_users, users.size() * sizeof(unsigned),
                          cudaMemcpyDeviceToHost));
    unsigned inside = BY_NOBODY;
    unsigned outside = BY_NOBODY;
    for (int sm = 0; sm <= sm_count; sm++)
        (gpushim_partition_has_sm(reserved, sm) ? inside : outside) |= users[sm];
    return inside == BY_SHORT_KERNEL && outside == BY_JOB;
}

int main(int argc, char **argv) {
    const char *csv = csv_argument(argc, argv);
    gpushim_device *device = use_first_gpu();
    int tpc_count = 0;
    int sms_per_tpc = 0;
    CHECK(gpushim_device_tpcs(device, &tpc_count, &sms_per_tpc));
    if (tpc_count < 2)
        stop(true, "isolate_latency", "two partitions need a GPU with at least 2 TPCs");
    const int sm_count = tpc_count * sms_per_tpc;

    // A quarter of the GPU, with a TPC for each block so that the short kernel runs in one wave.
    const int short_blocks = std::max(1, tpc_count / 4);
    gpushim_partition *reserved = make_partition(device, 0, short_blocks - 1);
    gpushim_partition *rest = make_partition(device, short_blocks, tpc_count - 1);
    cudaStream_t confined_short = make_stream();
    cudaStream_t confined_job = make_stream();
    CHECK(gpushim_stream_set_partition(confined_short, reserved, GPUSHIM_NO_CLUSTERS));
    CHECK(gpushim_stream_set_partition(confined_job, rest, GPUSHIM_NO_CLUSTERS));
    printf("short kernel on TPCs %s, job on TPCs %s\n", gpushim_partition_list(reserved),
           gpushim_partition_list(rest));

    int top_priority = 0;
    CHECK_CUDA(cudaDeviceGetStreamPriorityRange(nullptr, &top_priority));
    cudaStream_t urgent_short = make_stream(top_priority);
    cudaStream_t plain_short = make_stream();
    cudaStream_t plain_job = make_stream();
    std::vector<Scenario> scenarios = {{"alone", plain_short, nullptr, false},
                                       {"shared", plain_short, plain_job, false},
                                       {"priority", urgent_short, plain_job, false},
                                       {"partitioned", confined_short, confined_job, true}};

    unsigned *users = nullptr;
    CHECK_CUDA(cudaMalloc(&users, (sm_count + 1) * sizeof *users));
    CHECK_CUDA(cudaMemset(users, 0, (sm_count + 1) * sizeof *users));
    CHECK_CUDA(cudaDeviceSynchronize());

    // Every round visits every scenario, so drifting clocks affect them all alike.
    for (int round = 0; round < warm_up_rounds + rounds; round++) {
        for (Scenario &scenario : scenarios) {
            const double latency = measure(scenario, round, short_blocks, users, sm_count);
            if (round >= warm_up_rounds)
                scenario.microseconds.push_back(latency);
        }
    }
    print_table(scenarios);
    if (csv)
        write_csv(csv, device, scenarios);
    const bool held = stayed_apart(users, sm_count, reserved);

    CHECK_CUDA(cudaFree(users));
    for (cudaStream_t stream :
         {confined_short, confined_job, urgent_short, plain_short, plain_job}) {
        CHECK(gpushim_stream_clear_partition(stream)); // Or the next new stream would inherit it.
        CHECK_CUDA(cudaStreamDestroy(stream));
    }
    gpushim_partition_destroy(reserved);
    gpushim_partition_destroy(rest);
    return conclude(held, "partitioned, the short kernel and the job each kept to their own SMs");
}
