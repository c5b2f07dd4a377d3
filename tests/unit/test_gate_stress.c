/* Many phases with seeded random delays, long enough for waiters to spin, yield and sleep. */
#include "gate_fixture.h"

#include <sched.h>
#include <sys/mman.h>

enum { MOST_RANKS = 5 };

/* Plain memory, so that ThreadSanitizer sees any rank that passes early. */
static int (*notes)[MOST_RANKS];
static int rank_count, phase_count;
static gpushim_gate *gate_of_threads;

static void delay(unsigned *seed) {
    int draw = rand_r(seed) % 16384;
    if (draw == 0)
        usleep(2000);
    else if (draw < 16)
        usleep(20);
    else if (draw < 20)
        sched_yield();
    else
        for (volatile int turns = draw % 64; turns > 0; turns--)
            continue;
}

static void exchange_notes(int rank) {
    gpushim_gate *gate = gate_of_threads ? gate_of_threads : join(rank_count, rank, PATIENT_MS);
    unsigned seed = (unsigned)rank + 1;
    for (int phase = 1; phase <= phase_count; phase++) {
        delay(&seed);
        notes[phase % 2][rank] = phase;
        assert_ok(gpushim_gate_arrive(gate, rank));
        delay(&seed);
        assert_ok(gpushim_gate_wait(gate, rank));
        for (int peer = 0; peer < rank_count; peer++)
            require(notes[phase % 2][peer] == phase);
    }
    if (!gate_of_threads)
        gpushim_gate_destroy(gate);
}

static gpushim_gate_options prepare(int ranks, int phases) {
    notes =
        mmap(NULL, 2 * sizeof *notes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(notes != MAP_FAILED);
    rank_count = ranks;
#ifdef EMULATED
    phases /= 20; /* An emulator is slow, and keeps its host's memory order. */
#endif
    phase_count = phases;
    return gate_options(ranks, PATIENT_MS);
}

TEST(no_thread_passes_early_in_a_million_phases) {
    gpushim_gate_options options = prepare(3, 1000000);
    assert_ok(gpushim_gate_create(&options, &gate_of_threads));
    in_threads(rank_count, exchange_notes);
    gpushim_gate_destroy(gate_of_threads);
}

TEST(no_thread_passes_a_named_gate_early) {
    prepare(2, 200000);
    in_threads(rank_count, exchange_notes);
    assert_false(gate_file_exists());
}

TEST(no_process_passes_early) {
    prepare(MOST_RANKS, 100000);
    pid_t children[MOST_RANKS];
    for (int rank = 0; rank < MOST_RANKS; rank++) {
        children[rank] = fork_rank();
        if (children[rank] == 0) {
            exchange_notes(rank);
            _exit(0);
        }
    }
    for (int rank = 0; rank < MOST_RANKS; rank++)
        assert_int_equal(status_of(children[rank]), 0);
}
