// What the GPU tests share. They find where work ran with a kernel of their own, so that a fault in
// the library's probe cannot hide one in its masks.
#ifndef GPUSHIM_TESTS_GPU_RIG_H
#define GPUSHIM_TESTS_GPU_RIG_H

#include "check.h"
#include "processes.h"

#include <gpushim/device.h>

#include <algorithm>
#include <bitset>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

/** Unlike CHECK, it never skips: once a test is under way, a refusal is a failure. */
#define REQUIRE(call) require((call) == GPUSHIM_OK, #call, gpushim_last_error)

constexpr unsigned most_sms = 512;
constexpr long long dwell_cycles = 20'000;
using Sms = std::bitset<most_sms>;
using Random = std::mt19937;

inline void require(bool succeeded, const char *call, const char *(*message)()) {
    if (!succeeded)
        stop(false, call, message());
}

inline void expect(bool held, const std::string &claim) {
    if (!held)
        stop(false, "this did not hold", claim.c_str());
}

inline std::string describe(const Sms &sms) {
    std::string text;
    for (unsigned first = 0; first < most_sms; first++) {
        if (!sms[first])
            continue;
        unsigned last = first;
        while (last + 1 < most_sms && sms[last + 1])
            last++;
        text += (text.empty() ? "" : ",") + std::to_string(first);
        if (last > first)
            text += "-" + std::to_string(last);
        first = last;
    }
    return text.empty() ? "none" : text;
}

/** Whether something ran, and only on allowed SMs. */
inline bool is_inside(const Sms &seen, const Sms &allowed) {
    return seen.any() && (seen & ~allowed).none();
}

inline void fail_on(const std::string &what, const Sms &seen, const Sms &wanted) {
    stop(false, what.c_str(),
         ("it ran on SMs " + describe(seen) + ", and its set is " + describe(wanted)).c_str());
}

inline void expect_exact(const std::string &what, const Sms &seen, const Sms &wanted) {
    if (seen != wanted)
        fail_on(what, seen, wanted);
}

inline void expect_inside(const std::string &what, const Sms &seen, const Sms &allowed) {
    if (!is_inside(seen, allowed))
        fail_on(what, seen, allowed);
}

inline Sms sms_of(const gpushim_partition *partition) {
    Sms sms;
    for (unsigned sm = 0; sm < most_sms; sm++)
        sms[sm] = gpushim_partition_has_sm(partition, static_cast<int>(sm)) != 0;
    return sms;
}

static __global__ void mark_sms(unsigned char *seen, long long cycles) {
    const long long start = clock64();
    if (threadIdx.x == 0)
        seen[min(gpushim_sm_id(), most_sms - 1)] = 1;
    while (clock64() - start < cycles) {
    }
}

/** One flag an SM, in memory that kernels and the host share. */
struct Marks {
    unsigned char *seen = nullptr;

    Marks() {
        CHECK_CUDA(cudaHostAlloc(&seen, most_sms, cudaHostAllocMapped));
        memset(seen, 0, most_sms);
    }
    ~Marks() {
        cudaFreeHost(seen);
    }
    Marks(const Marks &) = delete;
    Marks &operator=(const Marks &) = delete;

    /** The SMs marked since the last call. Wait for the kernel first. */
    Sms take() const {
        Sms sms;
        for (unsigned sm = 0; sm < most_sms; sm++)
            sms[sm] = seen[sm] != 0;
        memset(seen, 0, most_sms);
        return sms;
    }
};

/** A partition, with its SMs worked out apart from the library. */
struct Set {
    std::shared_ptr<gpushim_partition> partition;
    Sms sms;

    const gpushim_partition *get() const {
        return partition.get();
    }
};

/** The first GPU, calibrated and current. */
struct Rig {
    gpushim_device *device = use_first_gpu();
    gpushim_topology topology = {};
    Sms all;
    Marks marks;

    Rig() {
        topology.size = sizeof topology;
        CHECK(gpushim_device_topology(device, &topology));
        if (topology.tpc_count < 16 || topology.sm_count >= static_cast<int>(most_sms))
            stop(true, gpushim_device_name(device), "the tests need 16 TPCs, and under 512 SMs");
        for (int sm = 0; sm < topology.sm_count; sm++)
            all[sm] = true;
        // This also loads the kernel, which must not happen in a capture or behind a held stream.
        expect_exact("an unconfined launch, which needs an idle GPU", run(nullptr), all);
    }

    void hook(gpushim_guard_mode mode = GPUSHIM_GUARD_ON) const {
        CHECK(gpushim_guard_enable(device, mode));
        expect(counts().mode == mode, "the guard is in the mode asked for (unset GPUSHIM_GUARD)");
    }

    gpushim_guard_report counts() const {
        gpushim_guard_report report = {};
        report.size = sizeof report;
        REQUIRE(gpushim_guard_read(device, &report));
        return report;
    }

    Set set_of(const std::vector<int> &tpcs) const {
        gpushim_partition *partition = nullptr;
        REQUIRE(gpushim_partition_from_tpcs(device, tpcs.data(), tpcs.size(), &partition));
        Set set = {{partition, gpushim_partition_destroy}, {}};
        for (const int tpc : tpcs)
            for (int sm = 0; sm < topology.sms_per_tpc; sm++)
                set.sms[tpc * topology.sms_per_tpc + sm] = true;
        return set;
    }

    Set range(int first, int count) const {
        std::vector<int> tpcs(count);
        std::iota(tpcs.begin(), tpcs.end(), first);
        return set_of(tpcs);
    }

    /** Any size from 1 to `most` TPCs is as likely as any other; 0 means up to all. */
    Set random_set(Random &random, int most = 0) const {
        std::vector<int> tpcs(topology.tpc_count);
        std::iota(tpcs.begin(), tpcs.end(), 0);
        std::shuffle(tpcs.begin(), tpcs.end(), random);
        tpcs.resize(1 + random() % (most ? most : topology.tpc_count));
        return set_of(tpcs);
    }

    /** Large blocks that linger fill each SM, so the grid reaches every SM that it may use. */
    void launch(cudaStream_t stream, const Marks &into) const {
        mark_sms<<<4 * topology.sm_count, 1024, 0, stream>>>(into.seen, dwell_cycles);
        CHECK_CUDA(cudaGetLastError());
    }

    Sms run(cudaStream_t stream) const {
        launch(stream, marks);
        CHECK_CUDA(cudaStreamSynchronize(stream));
        return marks.take();
    }
};

inline void confine(cudaStream_t stream, const Set &set) {
    REQUIRE(gpushim_stream_set_partition(stream, set.get(), GPUSHIM_NO_CLUSTERS));
}

/** The graph of whatever `launches` puts on the stream. */
// Without the hook, the driver would hand the partition on to the next new stream.
inline void destroy_stream(cudaStream_t stream) {
    REQUIRE(gpushim_stream_clear_partition(stream));
    CHECK_CUDA(cudaStreamDestroy(stream));
}

template <typename Launches> cudaGraph_t capture(cudaStream_t stream, Launches launches) {
    cudaGraph_t graph = nullptr;
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launches();
    CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
    return graph;
}

/** A graph and its executable. It owns both. */
struct Graph {
    cudaGraph_t source;
    cudaGraphExec_t executable = nullptr;

    explicit Graph(cudaGraph_t graph) : source(graph) {
        CHECK_CUDA(cudaGraphInstantiate(&executable, source));
    }
    ~Graph() {
        CHECK_CUDA(cudaGraphExecDestroy(executable));
        if (source)
            CHECK_CUDA(cudaGraphDestroy(source));
    }
    Graph(const Graph &) = delete;
    Graph &operator=(const Graph &) = delete;

    void move_to(const gpushim_partition *partition) const {
        REQUIRE(gpushim_graph_set_partition(executable, source, partition));
    }

    void run(cudaStream_t stream) const {
        CHECK_CUDA(cudaGraphLaunch(executable, stream));
        CHECK_CUDA(cudaStreamSynchronize(stream));
    }
};

inline void passed(const std::string &claim) {
    conclude(true, claim.c_str());
    (void)fflush(stdout);
}

struct Stage {
    const char *name;
    int (*run)();
};

/** Runs the stage that the argument names. With none it runs each in a process of its own, and
 * stops at the first that does not pass, since later stages may be safe only after it. */
inline int run_stages(int argc, char **argv, const std::vector<Stage> &stages) {
    std::string names;
    for (const Stage &stage : stages) {
        names += (names.empty() ? "" : "|") + std::string(stage.name);
        if (argc == 2 && strcmp(argv[1], stage.name) == 0)
            return stage.run();
    }
    if (argc > 1) {
        (void)fprintf(stderr, "usage: %s [%s]\n", argv[0], names.c_str());
        return STATUS_BAD_CALL;
    }
    for (const Stage &stage : stages) {
        printf("== %s\n", stage.name);
        if (const int status = run_in_child(stage.run))
            return status;
    }
    return EXIT_SUCCESS;
}

#endif
