// The host's cost of a launch on a partitioned stream, against a plain one.
#include "bench.h"

constexpr int rounds = 2000;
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

int main() {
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
    report_overhead("partitioned launch", "plain launch", medians, 1.02);

    for (cudaStream_t stream : streams)
        CHECK_CUDA(cudaStreamDestroy(stream));
}
