/* What all copies of the library in one process share: who owns the hook, and the locks on stream
 * fields. Copies of different releases meet here, so these structs only ever grow at their end.
 */
#ifndef SHIM_HOOK_PROCESS_H
#define SHIM_HOOK_PROCESS_H

#include <gpushim/hook.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/set.h"

#include <sched.h>
#include <stdatomic.h>

enum { SHIM_MOST_HOOKED_DEVICES = 64, SHIM_SLOT_BITS = 8 };

enum shim_request_kind {
    SHIM_ASK_GUARD = 0,   /* installs the hook for `device`; sets `mode` unless it is OFF */
    SHIM_ASK_REPORT = 1,  /* fills in `report` */
    SHIM_ASK_PROCESS = 2, /* these three set `tpcs`, or lift the partition if it is NULL */
    SHIM_ASK_NEXT_LAUNCH = 3,
    SHIM_ASK_GRAPH = 4,        /* with `executable` and `graph` */
    SHIM_ASK_WATCH_STREAM = 5, /* this thread's coming launch is the library's own */
    SHIM_ASK_WHICH_STREAM = 6, /* ends that, and gives its `stream_object` */
    SHIM_ASK_EARLY = 7,        /* with `set_up` */
    SHIM_ASK_CEILING = 8       /* narrows `usable` to the ceiling of `device` */
};

struct shim_request {
    size_t size;
    enum shim_request_kind kind;
    int device; /* CUdevice */
    gpushim_guard_mode mode;
    const struct shim_set *tpcs;
    void *executable, *graph, *stream_object;
    void (*set_up)(void);
    gpushim_guard_report *report;
    struct shim_set *usable;
    struct shim_error *error; /* filled in on failure, since each copy has its own last error */
};

typedef gpushim_status shim_server(struct shim_request *request);

/* A slot locks the fields of the streams that hash to it, and remembers the last one checked, so
 * that changing a partition calls no driver. A new stream at an old address has a blank field,
 * which tells us to check again: no stream's end needs watching. */
struct shim_slot {
    _Alignas(64) atomic_flag busy;
    int device;
    const void *object;
};

struct shim_process {
    _Atomic(shim_server *) owner;    /* the first copy that needed the hook */
    _Atomic uint64_t hooked_devices; /* a bit for each CUdevice */
    struct shim_slot slots[1 << SHIM_SLOT_BITS];
};

/* The one that lies in the first copy loaded. */
struct shim_process *shim_process(void);

static inline bool shim_is_hooked(int device) {
    return device < SHIM_MOST_HOOKED_DEVICES && (shim_process()->hooked_devices >> device & 1);
}

static inline struct shim_slot *shim_slot_lock(const void *stream_object) {
    struct shim_slot *slot =
        &shim_process()->slots[shim_hash_pointer(stream_object, SHIM_SLOT_BITS)];
    while (atomic_flag_test_and_set_explicit(&slot->busy, memory_order_acquire))
        sched_yield();
    return slot;
}

static inline void shim_slot_unlock(struct shim_slot *slot) {
    atomic_flag_clear_explicit(&slot->busy, memory_order_release);
}

/* Sends a request to the owner. With no owner yet, this copy becomes it. */
gpushim_status shim_ask_owner(struct shim_request *request);

/* This copy's server. */
gpushim_status shim_hook_serve(struct shim_request *request);

#endif
