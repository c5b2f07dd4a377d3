// Two processes all-reduce with NCCL behind the gate, while one of them allocates and frees device
// memory between the steps. Every element of every sum is checked.
#include "check.h"

#include <nccl.h>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>

using Clock = std::chrono::steady_clock;

constexpr int ranks = 2, steps = 1000, elements = 1024;
constexpr size_t bytes = elements * sizeof(int);
constexpr auto collective_patience = std::chrono::seconds(5);
constexpr int gate_patience_ms = 20'000;
constexpr unsigned longest_life_s = 55;

struct Rank {
    int number;
    gpushim_gate *gate;
    ncclComm_t communicator;
    cudaStream_t stream;
    int *on_host, *on_device;
};

// A kernel whose peer is lost spins for ever. Aborting the communicator ends it.
static void require(const Rank &rank, bool held, const char *what, const char *why) {
    if (held)
        return;
    (void)fprintf(stderr, "failed: rank %d: %s: %s\n", rank.number, what, why);
    if (rank.communicator)
        ncclCommAbort(rank.communicator);
    gpushim_gate_destroy(rank.gate);
    _exit(EXIT_FAILURE);
}

static void require(const Rank &rank, ncclResult_t result, const char *what) {
    require(rank, result == ncclSuccess, what, ncclGetErrorString(result));
}

static void require(const Rank &rank, cudaError_t error, const char *what) {
    require(rank, error == cudaSuccess, what, cudaGetErrorString(error));
}

static void pass_gate(const Rank &rank) {
    const gpushim_status status = gpushim_gate_pass(rank.gate, rank.number);
    require(rank, status == GPUSHIM_OK, "the gate", gpushim_last_error());
}

// cudaStreamSynchronize has no deadline, and would not see NCCL report a lost peer.
static void await_stream(const Rank &rank) {
    const Clock::time_point deadline = Clock::now() + collective_patience;
    cudaError_t state = cudaSuccess;
    while ((state = cudaStreamQuery(rank.stream)) == cudaErrorNotReady) {
        ncclResult_t health = ncclSuccess;
        require(rank, ncclCommGetAsyncError(rank.communicator, &health), "ncclCommGetAsyncError");
        require(rank, health, "the all-reduce");
        require(rank, Clock::now() < deadline, "the all-reduce", "its deadline passed");
        std::this_thread::yield();
    }
    require(rank, state, "cudaStreamQuery");
}

// It differs by rank, step and element, so that a stale or shifted sum shows.
static int contribution(int rank, int step, int element) {
    return (rank + 1) * (step * elements + element + 1);
}

static void all_reduce(const Rank &rank, int step) {
    for (int element = 0; element < elements; element++)
        rank.on_host[element] = contribution(rank.number, step, element);
    require(rank,
            cudaMemcpyAsync(rank.on_device, rank.on_host, bytes, cudaMemcpyDefault, rank.stream),
            "the copy to the GPU");

    pass_gate(rank);
    require(rank,
            ncclAllReduce(rank.on_device, rank.on_device, elements, ncclInt, ncclSum,
                          rank.communicator, rank.stream),
            "ncclAllReduce");
    await_stream(rank);

    require(rank,
            cudaMemcpyAsync(rank.on_host, rank.on_device, bytes, cudaMemcpyDefault, rank.stream),
            "the copy from the GPU");
    await_stream(rank);
    for (int element = 0; element < elements; element++) {
        const int sum = contribution(0, step, element) + contribution(1, step, element);
        require(rank, rank.on_host[element] == sum, "the all-reduce", "a sum is wrong");
    }
}

static void allocate_and_free(const Rank &rank, int step) {
    void *scratch = nullptr;
    require(rank, cudaMalloc(&scratch, size_t(1 + step % 8) << 21), "cudaMalloc");
    require(rank, cudaFree(scratch), "cudaFree");
}

// NCCL refuses two ranks on one GPU, unless they claim different hosts. They then meet on loopback.
static void pose_as_own_host(int number) {
    setenv("NCCL_HOSTID", ("host" + std::to_string(number)).c_str(), 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    setenv("NCCL_IB_DISABLE", "1", 1);
}

static int run_rank(int number, const char *gate_name, ncclUniqueId *shared_id) {
    pose_as_own_host(number);
    use_first_gpu(number == 0);
    Rank rank = {};
    rank.number = number;
    rank.stream = make_stream();
    CHECK_CUDA(cudaMallocHost(&rank.on_host, bytes));
    CHECK_CUDA(cudaMalloc(&rank.on_device, bytes));

    gpushim_gate_options options = {};
    options.size = sizeof options;
    options.name = gate_name;
    options.ranks = ranks;
    options.mode = GPUSHIM_GATE_ON;
    options.timeout_ms = gate_patience_ms;
    CHECK(gpushim_gate_open(&options, number, &rank.gate));

    if (number == 0)
        require(rank, ncclGetUniqueId(shared_id), "ncclGetUniqueId");
    pass_gate(rank); // Rank 1 may read the id from here on.
    ncclComm_t communicator = nullptr;
    require(rank, ncclCommInitRank(&communicator, ranks, *shared_id, number), "ncclCommInitRank");
    rank.communicator = communicator;

    all_reduce(rank, 0); // A warm-up, which loads NCCL's kernel and connects the ranks.
    const Clock::time_point start = Clock::now();
    for (int step = 1; step <= steps; step++) {
        if (number == 1)
            allocate_and_free(rank, step);
        all_reduce(rank, step);
    }
    printf("rank %d: %d right sums in %.1f s\n", number, steps,
           std::chrono::duration<double>(Clock::now() - start).count());
    (void)fflush(stdout);

    pass_gate(rank); // No rank closes its connections while the other still uses them.
    rank.communicator = nullptr;
    require(rank, ncclCommDestroy(communicator), "ncclCommDestroy");
    gpushim_gate_destroy(rank.gate);
    CHECK_CUDA(cudaFree(rank.on_device));
    CHECK_CUDA(cudaFreeHost(rank.on_host));
    CHECK_CUDA(cudaStreamDestroy(rank.stream));
    return EXIT_SUCCESS;
}

int main() {
    void *shared_id = mmap(nullptr, sizeof(ncclUniqueId), PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared_id == MAP_FAILED)
        stop(false, "mmap", strerror(errno));
    const std::string gate_name = "nccl-gate-" + std::to_string(getpid());

    // CUDA does not survive a fork, so this process never touches it.
    for (int number = 0; number < ranks; number++) {
        const pid_t child = fork();
        if (child < 0)
            stop(false, "fork", strerror(errno));
        if (child > 0)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        alarm(longest_life_s); // NCCL's calls that connect and disconnect have no deadline.
        return run_rank(number, gate_name.c_str(), static_cast<ncclUniqueId *>(shared_id));
    }

    int succeeded = 0, skipped = 0;
    for (int status = 0; wait(&status) > 0;) {
        if (WIFSIGNALED(status))
            (void)fprintf(stderr, "failed: a rank ended: %s\n", strsignal(WTERMSIG(status)));
        succeeded += WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
        skipped += WIFEXITED(status) && WEXITSTATUS(status) == STATUS_SKIPPED;
    }
    if (skipped == ranks)
        return STATUS_SKIPPED;
    return conclude(succeeded == ranks, "every all-reduce behind the gate gave the right sums");
}
