// The guard, in stages, each of which makes the next safe to run:
//   fit   the rule for clusters holds, shown on sets that cannot hang
//   log   the guard counts exactly what the rule predicts, while nothing is masked
//   real  the same launches are widened, and those that fit stay inside
#include "rig.h"

constexpr int largest_cluster = 16;
constexpr int subsets_per_size = 60;

struct Bench : Rig {
    std::vector<std::vector<int>> gpcs; // The TPCs of each, largest first.
    cudaStream_t stream = make_stream();

    Bench() : gpcs(topology.gpc_count) {
        if (gpcs.empty())
            stop(true, "the test needs GPCs", topology.gpc_note);
        for (int index = 0; index < topology.tpc_count; index++) {
            gpushim_tpc tpc = {};
            tpc.size = sizeof tpc;
            REQUIRE(gpushim_device_tpc(device, index, &tpc));
            gpcs.at(tpc.gpc).push_back(index);
        }
        std::stable_sort(gpcs.begin(), gpcs.end(),
                         [](const auto &one, const auto &two) { return one.size() > two.size(); });
        if (gpcs.size() < 2 || sms_in(gpcs[1]) < largest_cluster)
            stop(true, gpushim_device_name(device), "the test needs two GPCs of 16 SMs");
        CHECK_CUDA(
            cudaFuncSetAttribute(mark_sms, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    }

    int sms_in(const std::vector<int> &tpcs) const {
        return static_cast<int>(tpcs.size()) * topology.sms_per_tpc;
    }

    int most_sms_in_one_gpc(const Set &set) const {
        size_t most = 0;
        for (const auto &gpc : gpcs)
            most = std::max(most, (set_of(gpc).sms & set.sms).count());
        return static_cast<int>(most);
    }
};

// A cluster launch if `cluster` is above 0, and otherwise a cooperative one.
struct Launch {
    cudaLaunchAttribute attribute = {};
    cudaLaunchConfig_t config = {};

    Launch(cudaStream_t stream, int blocks, int cluster, int shared_bytes = 0) {
        if (cluster > 0) {
            attribute.id = cudaLaunchAttributeClusterDimension;
            attribute.val.clusterDim = {static_cast<unsigned>(cluster), 1, 1};
        } else {
            attribute.id = cudaLaunchAttributeCooperative;
            attribute.val.cooperative = 1;
        }
        config = {dim3(blocks), dim3(32), static_cast<size_t>(shared_bytes), stream, &attribute, 1};
    }
    Launch(const Launch &) = delete;
    Launch &operator=(const Launch &) = delete;

    void start(const Marks &marks) const {
        CHECK_CUDA(cudaLaunchKernelEx(&config, mark_sms, marks.seen, 2 * dwell_cycles));
    }
};

// Each block takes all of an SM's shared memory, which is the hardest cluster to place. A whole GPC
// in the set can always take the clusters, so a wrong rule shows as unused SMs and not as a hang.
static int count_misses(const Bench &bench, int cluster, int shared_bytes, Random &random) {
    const Launch launch(bench.stream, 24 * cluster, cluster, shared_bytes);
    const auto roomy = std::count_if(bench.gpcs.begin(), bench.gpcs.end(),
                                     [&](const auto &gpc) { return bench.sms_in(gpc) >= cluster; });
    int at_once = 0;
    REQUIRE(gpushim_stream_clear_partition(bench.stream));
    CHECK_CUDA(cudaOccupancyMaxActiveClusters(&at_once, mark_sms, &launch.config));
    expect(at_once >= roomy, "the driver finds room for a cluster of " + std::to_string(cluster) +
                                 " in each GPC that has so many SMs");
    int misses = 0;
    for (int round = 0; round < subsets_per_size; round++) {
        const size_t tried = round % roomy;
        std::vector<int> tpcs = bench.gpcs[tried];
        std::shuffle(tpcs.begin(), tpcs.end(), random);
        tpcs.resize((cluster + bench.topology.sms_per_tpc - 1) / bench.topology.sms_per_tpc);
        const Sms part = bench.set_of(tpcs).sms;
        const std::vector<int> &whole = bench.gpcs[tried == 0 ? 1 : 0];
        tpcs.insert(tpcs.end(), whole.begin(), whole.end());
        const Set set = bench.set_of(tpcs);

        REQUIRE(gpushim_stream_set_partition(bench.stream, set.get(), 0));
        expect_exact("a plain launch", bench.run(bench.stream), set.sms);
        launch.start(bench.marks);
        CHECK_CUDA(cudaStreamSynchronize(bench.stream));
        const Sms seen = bench.marks.take();
        expect_inside("clusters of " + std::to_string(cluster), seen, set.sms);
        if (static_cast<int>((seen & part).count()) < cluster && misses++ < 2)
            printf("no cluster of %d landed on SMs %s\n", cluster, describe(part).c_str());
    }
    return misses;
}

static int stage_fit() {
    const Bench bench;
    int shared_bytes = 0;
    REQUIRE(gpushim_device_attribute(bench.device, GPUSHIM_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK_OPTIN,
                                     &shared_bytes));
    CHECK_CUDA(
        cudaFuncSetAttribute(mark_sms, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    Random random(1);
    bool held = true;
    for (int cluster = 2; cluster <= largest_cluster; cluster++) {
        const int misses = count_misses(bench, cluster, shared_bytes, random);
        printf("clusters of %2d landed on %d of %d subsets\n", cluster, subsets_per_size - misses,
               subsets_per_size);
        held = held && misses == 0;
    }
    return conclude(held, "a cluster fits wherever one GPC has as many SMs in the set");
}

enum Way { STREAM, PROCESS, NEXT_LAUNCH, MOVED_GRAPH, CAPTURED_GRAPH, WAY_COUNT };
static const char *const way_names[] = {"stream", "process", "next launch", "moved graph",
                                        "captured graph"};

struct Counts {
    uint64_t clusters, cooperative;
};

// Runs `launch` confined to the set, and checks what the guard counted. A graph is uploaded first,
// so that one which the guard overlooked is never launched.
template <typename Start>
static Sms run_confined(const Bench &bench, const std::string &what, Way way, const Set &set,
                        Counts predicted, Start launch) {
    const gpushim_guard_report before = bench.counts();
    const auto expect_counts = [&] {
        const gpushim_guard_report now = bench.counts();
        const Counts counted = {now.clusters_widened - before.clusters_widened,
                                now.cooperative_widened - before.cooperative_widened};
        expect(counted.clusters == predicted.clusters &&
                   counted.cooperative == predicted.cooperative,
               what + " counts as predicted, not as " + std::to_string(counted.clusters) +
                   " cluster and " + std::to_string(counted.cooperative) + " cooperative launches");
    };
    if (way == STREAM || way == CAPTURED_GRAPH)
        REQUIRE(gpushim_stream_set_partition(bench.stream, set.get(), 0));
    if (way == PROCESS)
        REQUIRE(gpushim_process_set_partition(set.get()));
    if (way == NEXT_LAUNCH)
        REQUIRE(gpushim_next_launch_set_partition(set.get()));
    if (way == MOVED_GRAPH || way == CAPTURED_GRAPH) {
        const Graph graph(capture(bench.stream, launch));
        if (way == MOVED_GRAPH)
            graph.move_to(set.get());
        CHECK_CUDA(cudaGraphUpload(graph.executable, bench.stream));
        expect_counts();
        graph.run(bench.stream);
    } else {
        launch();
        CHECK_CUDA(cudaStreamSynchronize(bench.stream));
    }
    expect_counts();
    REQUIRE(gpushim_stream_clear_partition(bench.stream));
    REQUIRE(gpushim_process_clear_partition(bench.device));
    return bench.marks.take();
}

static void check_set(const Bench &bench, Way way, const Set &set, bool masked) {
    const std::string where =
        std::string(" by ") + way_names[way] + " on TPCs " + gpushim_partition_list(set.get());
    // A plain launch shows that the mask is what it should be, before any that could hang.
    const Sms plain = run_confined(bench, "a plain launch" + where, way, set, {0, 0},
                                   [&] { bench.launch(bench.stream, bench.marks); });
    expect_exact("a plain launch" + where, plain, masked ? set.sms : bench.all);

    const int sms = static_cast<int>(set.sms.count());
    const auto check = [&](const std::string &name, int blocks, int cluster, bool fits) {
        const Launch launch(bench.stream, blocks, cluster);
        const Counts predicted = {!fits && cluster > 0, !fits && cluster == 0};
        const Sms seen = run_confined(bench, name + where, way, set, predicted,
                                      [&] { launch.start(bench.marks); });
        if (masked && fits)
            expect_inside(name + where, seen, set.sms);
        else if (blocks > sms)
            expect((seen & ~set.sms).any(), name + where + " runs on a wider set");
    };
    for (const int blocks : {sms, sms + 1, bench.topology.sm_count})
        check("a cooperative grid of " + std::to_string(blocks), blocks, 0, blocks <= sms);
    const int room = bench.most_sms_in_one_gpc(set);
    for (const int cluster : {2, 4, 8, largest_cluster})
        check("a cluster of " + std::to_string(cluster), 64 * cluster, cluster, cluster <= room);
}

// The driver balks at switching such a node off, which is how a launched graph is moved.
static void check_move_of_large_cluster(const Bench &bench) {
    const Launch launch(bench.stream, 64 * largest_cluster, largest_cluster);
    const Graph graph(capture(bench.stream, [&] { launch.start(bench.marks); }));
    for (const int gpc : {0, 1, 0}) {
        const Set set = bench.set_of(bench.gpcs[gpc]);
        graph.move_to(set.get());
        graph.run(bench.stream);
        const Sms seen = bench.marks.take();
        expect(seen.any(), "a moved cluster of 16 still runs");
        expect_inside("a moved cluster of 16", seen, set.sms);
    }
    passed("a launched graph with clusters of 16 moves");
}

static int check_launches(gpushim_guard_mode mode) {
    const Bench bench;
    bench.hook(mode);
    const std::vector<int> &largest = bench.gpcs[0];
    std::vector<int> scattered;
    for (const auto &gpc : bench.gpcs)
        scattered.push_back(gpc[0]);
    const Set sets[] = {bench.set_of(largest), bench.set_of({largest.begin(), largest.begin() + 4}),
                        bench.set_of(scattered), bench.set_of({bench.gpcs.back()[0]})};
    for (int way = 0; way < WAY_COUNT; way++) {
        for (const Set &set : sets)
            check_set(bench, static_cast<Way>(way), set, mode == GPUSHIM_GUARD_ON);
        passed(std::string("launches are counted and placed as predicted: ") + way_names[way]);
    }
    if (mode == GPUSHIM_GUARD_ON)
        check_move_of_large_cluster(bench);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    return run_stages(argc, argv,
                      {{"fit", stage_fit},
                       {"log", [] { return check_launches(GPUSHIM_GUARD_LOG_ONLY); }},
                       {"real", [] { return check_launches(GPUSHIM_GUARD_ON); }}});
}
