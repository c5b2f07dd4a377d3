/* The counting behind a gate. It holds no pointers, and all zeros is its starting state. */
#ifndef SHIM_GATE_BARRIER_H
#define SHIM_GATE_BARRIER_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SHIM_CACHE_LINE = 64 };

struct shim_barrier_rank {
    alignas(SHIM_CACHE_LINE) _Atomic uint64_t arrivals; /* how many phases it has arrived in */
    uint64_t departures;                                /* how many it has waited out */
};

struct shim_barrier {
    alignas(SHIM_CACHE_LINE) _Atomic uint64_t arrivals; /* of all ranks, in all phases */
    alignas(SHIM_CACHE_LINE) _Atomic uint32_t opened;   /* phases complete; the futex */
    _Atomic uint32_t sleepers;
    struct shim_barrier_rank ranks[];
};

static inline size_t shim_barrier_size(int ranks) {
    return sizeof(struct shim_barrier) + (size_t)ranks * sizeof(struct shim_barrier_rank);
}

void shim_barrier_arrive(struct shim_barrier *barrier, int ranks, int rank);

/* Waits for the phase that the rank has arrived in. False if `timeout_ns` passes first. Without
 * `spin` it gives up its core at once, as it should when ranks outnumber cores. */
bool shim_barrier_wait(struct shim_barrier *barrier, int rank, bool spin, int64_t timeout_ns);

#endif
