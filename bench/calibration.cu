// The time from a ready context to the first bound stream, in new processes: with an empty cache
// and the offset table off, and with the cache that this leaves.
#include "bench.h"
#include "processes.h"

constexpr int rounds = 3;
constexpr int cached_runs = 2;

static void serve_first_use(const Channel &channel) {
    channel.serve([](Request) {
        CHECK_CUDA(cudaFree(nullptr));
        cudaStream_t stream = make_stream();
        gpushim_device *device = nullptr;
        gpushim_partition *partition = nullptr;
        const double nanoseconds = nanoseconds_per_call(1, [&](int) {
            CHECK(gpushim_device_get(GPUSHIM_NVIDIA, 0, &device));
            partition = make_partition(device, 0, 0);
            CHECK(gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS));
        });
        require_confined(device, stream, partition);
        gpushim_partition_destroy(partition);
        return nanoseconds / 1e6;
    });
}

static void report(const char *name, const std::vector<double> &milliseconds, double limit) {
    const double middle = median(milliseconds);
    printf("first use, %s: median %.2f ms, longest %.2f ms, target at most %g ms: %s\n", name,
           middle, *std::max_element(milliseconds.begin(), milliseconds.end()), limit,
           middle <= limit ? "met" : "missed");
}

static int measure(const std::string &folder) {
    std::vector<double> uncached, cached;
    for (int round = 0; round < rounds; round++) {
        for (const auto &entry : std::filesystem::directory_iterator(folder))
            std::filesystem::remove_all(entry);
        uncached.push_back(Worker(serve_first_use).ask({}));
        for (int run = 0; run < cached_runs; run++)
            cached.push_back(Worker(serve_first_use).ask({}));
    }
    report("uncached", uncached, 1000);
    report("cached", cached, 5);
    return EXIT_SUCCESS;
}

int main() {
    setenv("GPUSHIM_OFFSET_TABLE", "off", 1);
    const int status = run_in_child([] { return use_first_gpu() ? EXIT_SUCCESS : EXIT_FAILURE; });
    return status == EXIT_SUCCESS ? with_fresh_cache(measure) : status;
}
