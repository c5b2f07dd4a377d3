// libsmctrl's masks and GPC map on a real GPU. Clusters run only before any mask is set.
#include "../gpu/rig.h"

#include <libsmctrl.h>

#define REQUIRE_ZERO(call) expect((call) == 0, #call " succeeds")

namespace {

constexpr int rounds = 200;

struct Mask {
    uint128_t bits = ~uint128_t{0};
    Sms sms;

    uint64_t narrow() const {
        return static_cast<uint64_t>(bits);
    }
};

/** It leaves on some, but never all, of the TPCs below `width`. */
Mask random_mask(const Rig &rig, Random &random, int width) {
    std::vector<int> tpcs(std::min(width, rig.topology.tpc_count));
    std::iota(tpcs.begin(), tpcs.end(), 0);
    std::shuffle(tpcs.begin(), tpcs.end(), random);
    tpcs.resize(1 + random() % (tpcs.size() - 1));
    Mask mask;
    for (const int tpc : tpcs)
        mask.bits &= ~(uint128_t{1} << tpc);
    mask.sms = rig.set_of(tpcs).sms;
    return mask;
}

__global__ void locate_blocks(unsigned *sm_of_block) {
    const long long start = clock64();
    if (threadIdx.x == 0)
        sm_of_block[blockIdx.x] = gpushim_sm_id();
    while (clock64() - start < dwell_cycles) {
    }
}

/** Each pair of TPCs that one cluster used, as a set of bits for each TPC. */
std::vector<uint128_t> find_cluster_mates(const Rig &rig) {
    const unsigned clusters = 4 * rig.topology.sm_count;
    std::vector<uint128_t> mates(rig.topology.tpc_count);
    unsigned *sms = nullptr;
    CHECK_CUDA(cudaHostAlloc(&sms, sizeof *sms * clusters * 8, cudaHostAllocMapped));
    for (unsigned size = 3; size <= 8; size++) {
        cudaLaunchAttribute cluster = {};
        cluster.id = cudaLaunchAttributeClusterDimension;
        cluster.val.clusterDim = {size, 1, 1};
        const cudaLaunchConfig_t launch = {clusters * size, 1024, 0, nullptr, &cluster, 1};
        CHECK_CUDA(cudaLaunchKernelEx(&launch, locate_blocks, sms));
        CHECK_CUDA(cudaDeviceSynchronize());
        const auto tpc_of = [&](unsigned block) { return sms[block] / rig.topology.sms_per_tpc; };
        for (unsigned block = 0; block < clusters * size; block++)
            for (unsigned mate = 0; mate < size; mate++)
                mates.at(tpc_of(block)) |= uint128_t{1} << tpc_of(block - block % size + mate);
    }
    CHECK_CUDA(cudaFreeHost(sms));
    return mates;
}

void check_gpcs(const Rig &rig) {
    int has_clusters = 0;
    CHECK(gpushim_device_attribute(rig.device, GPUSHIM_ATTRIBUTE_CLUSTER_LAUNCH, &has_clusters));
    if (!has_clusters) {
        puts("skipped: the GPC map, since this GPU has no clusters");
        return;
    }
    uint32_t count = 0;
    uint128_t *gpcs = nullptr;
    REQUIRE_ZERO(libsmctrl_get_gpc_info_ext(&count, &gpcs, 0));
    const std::vector<uint128_t> mates = find_cluster_mates(rig);
    for (size_t tpc = 0; tpc < mates.size(); tpc++) {
        uint128_t reached = uint128_t{1} << tpc;
        for (uint128_t before = 0; before != reached;) {
            before = reached;
            for (size_t other = 0; other < mates.size(); other++)
                reached |= (reached >> other & 1) ? mates[other] : 0;
        }
        expect(std::count(gpcs, gpcs + count, reached) == 1,
               "the TPCs that clusters link to TPC " + std::to_string(tpc) + " are one GPC");
    }
    passed("the " + std::to_string(count) + " GPC masks agree with where clusters land");
}

void check_stream_masks(const Rig &rig, cudaStream_t stream, Random &random) {
    for (int round = 0; round < rounds; round++) {
        const Mask wide = random_mask(rig, random, 128);
        REQUIRE_ZERO(libsmctrl_set_stream_mask_ext(stream, wide.bits));
        expect_exact("a 128-bit stream mask", rig.run(stream), wide.sms);
        const Mask narrow = random_mask(rig, random, 64);
        REQUIRE_ZERO(libsmctrl_set_stream_mask(stream, narrow.narrow()));
        expect_exact("a 64-bit stream mask", rig.run(stream), narrow.sms);
    }
    uint128_t range = 0;
    REQUIRE_ZERO(libsmctrl_make_mask_ext(&range, 3, 11));
    REQUIRE_ZERO(libsmctrl_set_stream_mask_ext(stream, range));
    REQUIRE_ZERO(libsmctrl_validate_stream_mask(stream, 3, 11, false));
    REQUIRE_ZERO(libsmctrl_set_stream_mask(stream, 0));
    expect_exact("a lifted stream mask", rig.run(stream), rig.all);
    passed("stream masks are exact without the hook");
}

void check_precedence(const Rig &rig, cudaStream_t stream, Random &random) {
    for (int round = 0; round < rounds; round++) {
        const Mask global = random_mask(rig, random, 64);
        const Mask of_stream = random_mask(rig, random, 128);
        const Mask next = random_mask(rig, random, 64);
        REQUIRE_ZERO(libsmctrl_set_global_mask(global.narrow()));
        REQUIRE_ZERO(libsmctrl_set_stream_mask_ext(stream, of_stream.bits));
        REQUIRE_ZERO(libsmctrl_set_next_mask(next.narrow()));
        expect_exact("a next mask over the others", rig.run(stream), next.sms);
        expect_exact("a stream mask over a global one", rig.run(stream), of_stream.sms);
        expect_exact("a global mask on the default stream", rig.run(nullptr), global.sms);
        REQUIRE_ZERO(libsmctrl_set_stream_mask(stream, 0));
        expect_exact("a global mask", rig.run(stream), global.sms);
    }
    REQUIRE_ZERO(libsmctrl_set_global_mask(0));
    expect_exact("a lifted global mask", rig.run(stream), rig.all);
    passed("next, stream and global masks are exact, and rank in that order");
}

} // namespace

int main() {
    const Rig rig;
    Random random(1);
    cudaStream_t stream = make_stream();
    check_gpcs(rig);
    check_stream_masks(rig, stream, random);
    check_precedence(rig, stream, random);
    CHECK_CUDA(cudaStreamDestroy(stream));
}
