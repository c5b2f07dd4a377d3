// Streams that are made, bound and destroyed leak nothing, and leave nothing to their successors.
#include "rig.h"

#include <malloc.h>

constexpr int streams_in_each_part = 100'000;
constexpr int baseline_streams = 10'000;
constexpr int warm_up_streams = 2000;
constexpr int most_tpcs = 2;
// Far below the smallest allocation for each stream; and one page of the GPU's allocator.
constexpr long long host_slack = 128 << 10;
constexpr long long device_slack = 2 << 20;

struct Usage {
    long long host, device;
};

static Usage usage() {
    size_t free_bytes = 0, total_bytes = 0;
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    const struct mallinfo2 heap = mallinfo2();
    return {static_cast<long long>(heap.uordblks + heap.hblkhd),
            static_cast<long long>(total_bytes - free_bytes)};
}

// Quicker than an exact run, and enough to tell a small partition from none.
static Sms glance(const Rig &rig, cudaStream_t stream) {
    mark_sms<<<rig.topology.sm_count, 1024, 0, stream>>>(rig.marks.seen, 0);
    CHECK_CUDA(cudaGetLastError());
    CHECK_CUDA(cudaStreamSynchronize(stream));
    return rig.marks.take();
}

enum Way { OURS, LIFTED, LEFT_TO_THE_HOOK };

static void use_and_destroy(const Rig &rig, cudaStream_t stream, const Set &set, Way way,
                            bool run) {
    gpushim_stream *ours = nullptr;
    if (way == OURS) {
        CHECK_CUDA(cudaStreamDestroy(stream));
        gpushim_stream_options options = {};
        options.size = sizeof options;
        options.flags = GPUSHIM_NO_CLUSTERS;
        REQUIRE(gpushim_stream_create(set.get(), &options, &ours));
        stream = static_cast<cudaStream_t>(gpushim_stream_handle(ours));
    } else {
        confine(stream, set);
    }
    if (run)
        expect_inside("a used stream", glance(rig, stream), set.sms);
    if (way == OURS)
        gpushim_stream_destroy(ours);
    else if (way == LIFTED)
        destroy_stream(stream);
    else
        CHECK_CUDA(cudaStreamDestroy(stream));
}

// Returns how much more memory is in use afterwards.
static Usage churn(const Rig &rig, int count, Way way, bool bound) {
    Random random(count);
    const size_t most_sms_bound = size_t(most_tpcs) * rig.topology.sms_per_tpc;
    const Usage before = usage();
    for (int index = 0; index < count; index++) {
        cudaStream_t stream = make_stream();
        if (index % 500 == 0 || glance(rig, stream).count() <= most_sms_bound)
            expect_exact("a new stream", rig.run(stream), rig.all);
        const Set set = rig.random_set(random, most_tpcs);
        if (bound)
            use_and_destroy(rig, stream, set, way, index % 16 == 0);
        else
            CHECK_CUDA(cudaStreamDestroy(stream));
    }
    const Usage after = usage();
    return {after.host - before.host, after.device - before.device};
}

static void check_part(const Rig &rig, Way way, const std::string &when) {
    churn(rig, warm_up_streams, way, true);
    const Usage baseline = churn(rig, baseline_streams, way, false);
    const Usage growth = churn(rig, streams_in_each_part, way, true);
    printf("growth in bytes, host and GPU: %d bound streams %lld and %lld; %d unbound %lld and "
           "%lld\n",
           streams_in_each_part, growth.host, growth.device, baseline_streams, baseline.host,
           baseline.device);
    const int scale = streams_in_each_part / baseline_streams;
    expect(growth.host <= std::max(0LL, baseline.host) * scale + host_slack,
           "host memory grows no more than for unbound streams, " + when);
    expect(growth.device <= std::max(0LL, baseline.device) * scale + device_slack,
           "GPU memory grows no more than for unbound streams, " + when);
    passed("no stream inherited a partition or leaked, " + when);
}

int main() {
    const Rig rig;
    check_part(rig, OURS, "made by gpushim_stream_create");
    check_part(rig, LIFTED, "lifted before the end");
    rig.hook();
    check_part(rig, LEFT_TO_THE_HOOK, "destroyed as they were, under the hook");
}
