/* The gate against pthread_barrier_wait, among threads and among processes. Needs no GPU.
 *
 * The same ranks run both in alternating blocks, and medians are compared. Ranks that have a core
 * each run twice: left to the scheduler, and pinned as a launcher would. A missed target is printed
 * and does not change the exit status. */
#include <gpushim/gate.h>

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 7, WARM_UP_ROUNDS = 1, BLOCK_NS = 27000000, PHASES_PER_CLOCK_READ = 16 };
enum { GATE, BASELINE };

#define LEAST_SPEEDUP 3.0
#define MOST_SLOWDOWN 1.2

/* In memory that all ranks share. */
static struct contest {
    _Alignas(128) pthread_barrier_t baseline;
    _Alignas(128) _Atomic long last_phase; /* of this block; rank 0 sets it before arriving */
    _Alignas(128) double ns_per_phase[2][WARM_UP_ROUNDS + ROUNDS];
} * contest;

static char name[64];
static gpushim_gate_options options = {
    .size = sizeof options, .name = name, .mode = GPUSHIM_GATE_ON, .timeout_ms = 10000};
static gpushim_gate *gate_of_threads;
static cpu_set_t allowed;
static bool pinned;

static void need(bool condition, const char *failure) {
    if (condition)
        return;
    fprintf(stderr, "gate: %s\n", failure);
    exit(1);
}

static void check(gpushim_status status) {
    if (status)
        need(false, gpushim_last_error());
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void pass(int side, gpushim_gate *gate, int rank) {
    if (side == GATE)
        check(gpushim_gate_pass(gate, rank));
    else
        pthread_barrier_wait(&contest->baseline);
}

static double run_block(int side, gpushim_gate *gate, int rank, long *phase) {
    pass(side, gate, rank);
    int64_t start = now_ns();
    long first = *phase;
    do {
        ++*phase;
        if (rank == 0 && *phase % PHASES_PER_CLOCK_READ == 0 && now_ns() - start >= BLOCK_NS)
            contest->last_phase = *phase;
        pass(side, gate, rank);
    } while (contest->last_phase != *phase);
    return (double)(now_ns() - start) / (double)(*phase - first);
}

static void pin(int rank) {
    cpu_set_t own;
    CPU_ZERO(&own);
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &allowed) && rank-- == 0)
            CPU_SET(core, &own);
    need(!sched_setaffinity(0, sizeof own, &own), "cannot pin a rank");
}

static void run_rank(gpushim_gate *gate, int rank) {
    if (pinned)
        pin(rank);
    long phase = 0;
    for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++)
        for (int turn = 0; turn < 2; turn++) {
            int side = (round + turn) % 2;
            double ns = run_block(side, gate, rank, &phase);
            if (rank == 0)
                contest->ns_per_phase[side][round] = ns;
        }
}

static void *run_thread(void *rank) {
    run_rank(gate_of_threads, (int)(intptr_t)rank);
    return NULL;
}

static void run_threads(void) {
    pthread_t *threads = calloc((size_t)options.ranks, sizeof *threads);
    need(threads, "out of memory");
    check(gpushim_gate_create(&options, &gate_of_threads));
    for (intptr_t rank = 0; rank < options.ranks; rank++)
        need(!pthread_create(&threads[rank], NULL, run_thread, (void *)rank),
             "cannot start a thread");
    for (int rank = 0; rank < options.ranks; rank++)
        pthread_join(threads[rank], NULL);
    gpushim_gate_destroy(gate_of_threads);
    free(threads);
}

static void run_processes(void) {
    for (int rank = 0; rank < options.ranks; rank++) {
        pid_t child = fork();
        need(child >= 0, "cannot start a process");
        if (child)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the baseline has no timeout */
        gpushim_gate *gate;
        check(gpushim_gate_open(&options, rank, &gate));
        run_rank(gate, rank);
        gpushim_gate_destroy(gate);
        _exit(0);
    }
    for (int status; wait(&status) > 0;)
        need(status == 0, "a rank failed");
}

static int ascending(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static double median(int side) {
    double *samples = contest->ns_per_phase[side] + WARM_UP_ROUNDS;
    qsort(samples, ROUNDS, sizeof *samples, ascending);
    return samples[ROUNDS / 2];
}

static void compare(int ranks, int cores, bool processes) {
    pthread_barrierattr_t sharing;
    pthread_barrierattr_init(&sharing);
    pthread_barrierattr_setpshared(&sharing,
                                   processes ? PTHREAD_PROCESS_SHARED : PTHREAD_PROCESS_PRIVATE);
    need(!pthread_barrier_init(&contest->baseline, &sharing, (unsigned)ranks),
         "cannot make a pthread barrier");
    pthread_barrierattr_destroy(&sharing);
    contest->last_phase = 0;
    options.ranks = ranks;
    (processes ? run_processes : run_threads)();
    pthread_barrier_destroy(&contest->baseline);

    double ours = median(GATE), baseline = median(BASELINE);
    printf("%d %s%s on %d cores: gate: %.0f ns; pthread_barrier_wait: %.0f ns; ", ranks,
           pinned ? "pinned " : "", processes ? "processes" : "threads", cores, ours, baseline);
    if (ranks <= cores)
        printf("%.2f times faster, target at least %g: %s\n", baseline / ours, LEAST_SPEEDUP,
               baseline / ours >= LEAST_SPEEDUP ? "met" : "missed");
    else
        printf("ratio %.3f, target at most %.2f: %s\n", ours / baseline, MOST_SLOWDOWN,
               ours / baseline <= MOST_SLOWDOWN ? "met" : "missed");
    fflush(stdout);
}

int main(void) {
    need(!sched_getaffinity(0, sizeof allowed, &allowed), "cannot count the cores");
    int cores = CPU_COUNT(&allowed);
    contest =
        mmap(NULL, sizeof *contest, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    need(contest != MAP_FAILED, "cannot map shared memory");
    snprintf(name, sizeof name, "bench-%d", (int)getpid());

    const int counts[] = {2, 8, 16, 2 * cores, 4 * cores};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        bool done = false;
        for (size_t earlier = 0; earlier < i; earlier++)
            done |= counts[earlier] == counts[i];
        for (int run = 0; run < (counts[i] <= cores ? 2 : 1) && !done; run++) {
            pinned = run == 1;
            compare(counts[i], cores, false);
            compare(counts[i], cores, true);
        }
    }
    return 0;
}
