// The host's cost of a confined launch against a plain one: by the stream field, and by the hook.
#include "bench.h"
#include "processes.h"

#include <sched.h>

constexpr int rounds = 2000;
constexpr int process_pairs = 9;
constexpr int paired_rounds = 150;
constexpr double target_ratio = 1.02;
// Few enough that the launch queue never fills, which would time the GPU instead of the launch.
constexpr int batch = 32;

__global__ void empty_kernel() {}

// A null partition times the plain stream.
static double time_launches(cudaStream_t stream, const gpushim_partition *partition) {
    if (partition)
        CHECK(gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS));
    const auto launch = [=](int) { empty_kernel<<<1, 1, 0, stream>>>(); };
    launch(0); // The first launch after a wait is dearer on any stream.
    const double nanoseconds = nanoseconds_per_call(batch, launch);
    CHECK_CUDA(cudaGetLastError());
    CHECK_CUDA(cudaStreamSynchronize(stream));
    if (partition)
        CHECK(gpushim_stream_clear_partition(stream));
    return nanoseconds;
}

static int measure_stream_field() {
    gpushim_device *device = use_first_gpu();
    const Halves halves(device);
    const gpushim_partition *partition = halves.half[0];
    cudaStream_t streams[] = {make_stream(), make_stream()};
    for (cudaStream_t stream : streams) {
        CHECK(gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS));
        require_confined(device, stream, partition);
        CHECK(gpushim_stream_clear_partition(stream));
    }

    // Both streams play both parts, so a difference between the streams themselves cancels out.
    const auto sample = [&](const gpushim_partition *confinement) {
        const double first = time_launches(streams[0], confinement);
        return (first + time_launches(streams[1], confinement)) / 2;
    };
    const Medians medians = compare(
        rounds, [&] { return sample(partition); }, [&] { return sample(nullptr); });
    report_overhead("partitioned launch", "plain launch", medians, target_ratio);

    // A mask that disables nothing shows what the driver charges for any enabled field.
    int tpc_count = 0;
    CHECK(gpushim_device_tpcs(device, &tpc_count, nullptr));
    gpushim_partition *everything = make_partition(device, 0, tpc_count - 1);
    const Medians least = compare(
        rounds, [&] { return sample(everything); }, [&] { return sample(nullptr); });
    print_medians("launch on a partition of all TPCs", "plain launch", least);
    printf("ratio %.3f, the driver's floor\n", least.ours / least.baseline);
    gpushim_partition_destroy(everything);

    for (cudaStream_t stream : streams)
        CHECK_CUDA(cudaStreamDestroy(stream));
    return EXIT_SUCCESS;
}

enum Task { PLAIN, PROCESS_PARTITION, STREAM_PARTITION, INSTALL_HOOK };

static void serve_launches(const Channel &channel) {
    gpushim_device *device = use_first_gpu(false);
    const Halves halves(device);
    const gpushim_partition *partition = halves.half[0];
    cudaStream_t stream = make_stream();
    channel.serve([&](Request request) {
        if (request.task == INSTALL_HOOK) {
            CHECK(gpushim_process_set_partition(partition));
            require_confined(device, stream, partition);
            CHECK(gpushim_process_clear_partition(device));
            CHECK(gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS));
            require_confined(device, stream, partition);
            CHECK(gpushim_stream_clear_partition(stream));
            return 0.0;
        }
        if (request.task == PROCESS_PARTITION)
            CHECK(gpushim_process_set_partition(partition));
        const gpushim_partition *bound = request.task == STREAM_PARTITION ? partition : nullptr;
        time_launches(stream, bound); // The GPU and the caches come back from the other process.
        const double nanoseconds =
            median({time_launches(stream, bound), time_launches(stream, bound),
                    time_launches(stream, bound)});
        if (request.task == PROCESS_PARTITION)
            CHECK(gpushim_process_clear_partition(device));
        return nanoseconds;
    });
}

// The hook cannot be removed, so the baseline is another process. Two processes differ a little
// even when they do the same, so their ratio before one is hooked is divided out.
static void measure_hook() {
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(std::max(0, sched_getcpu()), &one_core);
    if (sched_setaffinity(0, sizeof one_core, &one_core) != 0)
        stop(false, "sched_setaffinity", strerror(errno));

    const char *const names[] = {"hooked launch, no partition", "hooked launch, process partition",
                                 "hooked launch, partitioned stream"};
    std::vector<double> ratios[INSTALL_HOOK];
    std::vector<double> plain;
    for (int pair = 0; pair < process_pairs; pair++) {
        Worker hooked(serve_launches);
        Worker unhooked(serve_launches);
        const auto ratio = [&](int task) {
            const Medians medians = compare(
                paired_rounds, [&] { return hooked.ask({task}); },
                [&] { return unhooked.ask({PLAIN}); });
            plain.push_back(medians.baseline);
            return medians.ours / medians.baseline;
        };
        const double offset = ratio(PLAIN);
        hooked.ask({INSTALL_HOOK});
        printf("process pair %d: offset %.3f; corrected ratios", pair, offset);
        for (int task = PLAIN; task < INSTALL_HOOK; task++) {
            ratios[task].push_back(ratio(task) / offset);
            printf(" %.3f", ratios[task].back());
        }
        printf("\n");
    }
    const double baseline = median(plain);
    for (int task = PLAIN; task < INSTALL_HOOK; task++)
        report_overhead(names[task], "plain launch with no hook",
                        {median(ratios[task]) * baseline, baseline}, target_ratio);
}

int main() {
    const int status = run_in_child(measure_stream_field);
    if (status == EXIT_SUCCESS)
        measure_hook();
    return status;
}
