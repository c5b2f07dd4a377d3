// Compares our libsmctrl.so with another, named by its path: the cost of changing a stream's mask,
// and the SMs that a global mask gives. With no path, it measures ours alone.
#include "bench.h"
#include "processes.h"

#include <gpushim/device.h>

#include <dlfcn.h>

#include <filesystem>
#include <string>

namespace {

constexpr int rounds = 201;
constexpr int calls = 10'000;
constexpr unsigned most_sms = 512;

std::string our_path, peer_path;

struct Library {
    void (*set_global_mask)(uint64_t);
    void (*set_stream_mask)(void *, uint64_t);

    explicit Library(const std::string &path) {
        void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (!handle)
            stop(false, "loading a libsmctrl", dlerror());
        *reinterpret_cast<void **>(&set_global_mask) = dlsym(handle, "libsmctrl_set_global_mask");
        *reinterpret_cast<void **>(&set_stream_mask) = dlsym(handle, "libsmctrl_set_stream_mask");
        if (!set_global_mask || !set_stream_mask)
            stop(false, path.c_str(), "it lacks libsmctrl's setters; name a libsmctrl.so");
    }
};

__global__ void mark_sms(unsigned char *seen) {
    const long long start = clock64();
    seen[min(gpushim_sm_id(), most_sms - 1)] = 1;
    while (clock64() - start < 20'000) {
    }
}

/** The first GPU, and a mask that leaves on the lower half of its TPCs. */
struct Gpu {
    int tpc_count = 0, sms_per_tpc = 0, half = 0;
    uint64_t mask = 0;

    Gpu() {
        CHECK(gpushim_device_tpcs(use_first_gpu(), &tpc_count, &sms_per_tpc));
        if (tpc_count < 4)
            stop(true, "halving the GPU", "that needs at least 4 TPCs");
        half = std::min(tpc_count / 2, 62);
        mask = ~uint64_t{0} << half;
    }

    /** Prints where a kernel on the stream runs, and returns whether that is the lower half. */
    bool report_sms(const char *who, const char *kind, cudaStream_t stream) const {
        unsigned char *seen = nullptr;
        CHECK_CUDA(cudaHostAlloc(&seen, most_sms, cudaHostAllocMapped));
        std::fill_n(seen, most_sms, 0);
        mark_sms<<<4 * tpc_count * sms_per_tpc, 1024, 0, stream>>>(seen);
        CHECK_CUDA(cudaGetLastError());
        CHECK_CUDA(cudaStreamSynchronize(stream));
        const long wanted = long{half} * sms_per_tpc;
        const long inside = std::count(seen, seen + wanted, 1);
        const long outside = std::count(seen + wanted, seen + most_sms, 1);
        CHECK_CUDA(cudaFreeHost(seen));
        const bool exact = inside == wanted && outside == 0;
        printf("%s: a %s mask for %ld SMs gave %ld of them and %ld others: %s\n", who, kind, wanted,
               inside, outside, exact ? "exact" : "not exact");
        return exact;
    }

    double time_changes(const Library &library, cudaStream_t stream) const {
        const uint64_t masks[] = {mask, mask << 1};
        return nanoseconds_per_call(
            calls, [&](int index) { library.set_stream_mask(stream, masks[index % 2]); });
    }
};

template <bool is_ours, bool is_global> int try_mask() {
    const Gpu gpu;
    const Library library(is_ours ? our_path : peer_path);
    cudaStream_t stream = make_stream();
    if (is_global)
        library.set_global_mask(gpu.mask);
    else
        library.set_stream_mask(stream, gpu.mask);
    const bool exact =
        gpu.report_sms(is_ours ? "ours" : "peer", is_global ? "global" : "stream", stream);
    return exact || !is_ours ? EXIT_SUCCESS : EXIT_FAILURE;
}

int time_ours() {
    const Gpu gpu;
    const Library ours(our_path);
    cudaStream_t stream = make_stream();
    std::vector<double> samples(rounds);
    std::generate(samples.begin(), samples.end(), [&] { return gpu.time_changes(ours, stream); });
    printf("changing a stream mask, ours: %.2f ns; no peer to compare with\n", median(samples));
    return EXIT_SUCCESS;
}

/** Stream masks need no hook, so here both libraries can share a process and take turns. */
int time_both() {
    const Gpu gpu;
    const Library ours(our_path), peer(peer_path);
    cudaStream_t our_stream = make_stream(), peer_stream = make_stream();
    const Medians medians = compare(
        rounds, [&] { return gpu.time_changes(ours, our_stream); },
        [&] { return gpu.time_changes(peer, peer_stream); });
    report_overhead("changing a stream mask, ours", "peer", medians, 1.0);
    return EXIT_SUCCESS;
}

bool peer_survives(int (*trial)(), const char *kind) {
    const int status = run_in_child(trial);
    if (status)
        printf("peer: its process ended with status %d on a %s mask\n", status, kind);
    return status == 0;
}

} // namespace

int main(int argc, char **argv) {
    namespace files = std::filesystem;
    if (argc > 2 || (argc == 2 && !files::is_regular_file(argv[1]))) {
        (void)fprintf(stderr, "usage: %s [PATH], where PATH is another libsmctrl.so\n", argv[0]);
        return STATUS_BAD_CALL;
    }
    our_path = files::read_symlink("/proc/self/exe").parent_path() / "../lib/libsmctrl.so";
    for (const auto trial : {try_mask<true, false>, try_mask<true, true>})
        if (const int status = run_in_child(trial))
            return status;
    if (argc == 1)
        return run_in_child(time_ours);

    peer_path = files::absolute(argv[1]);
    const bool masks_streams = peer_survives(try_mask<false, false>, "stream");
    peer_survives(try_mask<false, true>, "global");
    return run_in_child(masks_streams ? time_both : time_ours);
}
