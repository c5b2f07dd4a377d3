#include "gate/barrier.h"

#include "base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A sleep and its wake-up cost some microseconds, so it pays to spin and yield about that long. */
enum { SPINS = 256, YIELDS = 32 };

void shim_barrier_arrive(struct shim_barrier *barrier, int ranks, int rank) {
    struct shim_barrier_rank *own = &barrier->ranks[rank];
    uint64_t phase = own->departures + 1;
    atomic_store_explicit(&own->arrivals, phase, memory_order_relaxed);
    if (atomic_fetch_add(&barrier->arrivals, 1) + 1 != phase * (uint64_t)ranks)
        return;
    atomic_store(&barrier->opened, (uint32_t)phase);
    if (atomic_load(&barrier->sleepers))
        syscall(SYS_futex, &barrier->opened, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* The next phase cannot open without the waiter, so any change means that its own has. */
static bool is_open(struct shim_barrier *barrier, uint32_t closed) {
    return atomic_load(&barrier->opened) != closed;
}

static bool sleep_until_open(struct shim_barrier *barrier, uint32_t closed, int64_t timeout_ns) {
    int64_t start = shim_now_ns();
    for (int yields = 0; !is_open(barrier, closed); yields++) {
        int64_t left = timeout_ns - (shim_now_ns() - start);
        if (left <= 0)
            return false;
        if (yields < YIELDS) {
            sched_yield();
            continue;
        }
        struct timespec pause = shim_timespec(left);
        atomic_fetch_add(&barrier->sleepers, 1);
        syscall(SYS_futex, &barrier->opened, FUTEX_WAIT, closed, &pause, NULL, 0);
        atomic_fetch_sub(&barrier->sleepers, 1);
    }
    return true;
}

bool shim_barrier_wait(struct shim_barrier *barrier, int rank, bool spin, int64_t timeout_ns) {
    struct shim_barrier_rank *own = &barrier->ranks[rank];
    uint32_t closed = (uint32_t)own->departures;
    for (int spins = spin ? SPINS : 0; spins && !is_open(barrier, closed); spins--)
        shim_cpu_relax();
    if (!is_open(barrier, closed) && !sleep_until_open(barrier, closed, timeout_ns))
        return false;
    own->departures++;
    return true;
}
