/* The launch gate: a phase barrier for the threads or processes that launch NCCL work.
 *
 * One rank's NCCL kernel spins on the GPU until its peers' kernels run. A peer that is still in
 * cudaFree, or is loading a kernel lazily, waits for that kernel, and both hang. So each rank loads
 * its kernels, finishes such calls, passes the gate, and only then launches.
 */
#ifndef GPUSHIM_GATE_H
#define GPUSHIM_GATE_H

#include <gpushim/status.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A gate. Each of its ranks is used by one thread at a time. */
typedef struct gpushim_gate gpushim_gate;

/** Whether a gate holds anyone back. */
typedef enum gpushim_gate_mode {
    GPUSHIM_GATE_DEFAULT = 0, /**< What GPUSHIM_GATE=on|auto|off says, and on without it. */
    GPUSHIM_GATE_ON = 1,
    GPUSHIM_GATE_AUTO = 2, /**< On unless every GPU is unaffected by nccl-launch-deadlock. */
    GPUSHIM_GATE_OFF = 3
} gpushim_gate_mode;

/** For `timeout_ms`: wait for ever. */
#define GPUSHIM_GATE_FOREVER (-1)

/** How to make a gate. Zero it, then set `size` to sizeof(gpushim_gate_options) and `ranks`. */
typedef struct gpushim_gate_options {
    size_t size;
    const char *name;       /**< Copied. At most 63 bytes. Only gpushim_gate_open needs one. */
    int ranks;              /**< From 1 to 65536. */
    gpushim_gate_mode mode; /**< Whether it holds anyone back. */
    int64_t timeout_ms;     /**< How long one wait may last; 0 means 30 seconds. */
} gpushim_gate_options;

/** Makes a gate for the threads of this process. The caller frees it with gpushim_gate_destroy. */
GPUSHIM_API gpushim_status gpushim_gate_create(const gpushim_gate_options *options,
                                               gpushim_gate **gate);

/** Joins, as `rank`, the gate that this user's processes on this host know by `options->name`, and
 * makes it if it is not there. It does not wait for the other ranks. The name takes letters,
 * digits, '.', '_' and '-', and no two jobs that run at once may share it. The handle serves only
 * this rank, in this process: a forked child may only destroy it.
 *
 * Fails with CONFLICT if the rank is taken, if the ranks that are there disagree on `ranks` or on
 * whether the gate is on, or if the shared memory is not this user's alone. */
GPUSHIM_API gpushim_status gpushim_gate_open(const gpushim_gate_options *options, int rank,
                                             gpushim_gate **gate);

/** A barrier of the caller's. Zero it, then set `size` to sizeof(gpushim_barrier) and `wait`. */
typedef struct gpushim_barrier {
    size_t size;
    void *context; /**< Passed to each function. */
    /** Starts this rank's next barrier without blocking. NULL if the barrier can only block. */
    gpushim_status (*arrive)(void *context);
    /** Waits at most `timeout_ms`, which may be GPUSHIM_GATE_FOREVER, for the barrier that `arrive`
     * started. Returns OK, TIMEOUT (it may then be called again for the same barrier) or another
     * error, which is final. On failure it may write a string to `detail`, such as "rank 3 did
     * not arrive", for the message.
     *
     * If `arrive` is NULL, this is a whole barrier and may block for ever. It is then called once
     * a phase, with GPUSHIM_GATE_FOREVER, on a thread of the gate's, and any failure is final. */
    gpushim_status (*wait)(void *context, int64_t timeout_ms, char *detail, size_t detail_size);
    /** Called once, by gpushim_gate_destroy. If the gate's thread is blocked in `wait` then, that
     * thread calls it when `wait` returns. May be NULL. */
    void (*destroy)(void *context);
} gpushim_barrier;

/** Makes this rank's handle of a gate that runs on the caller's barrier, which may span hosts.
 * `barrier` is copied. If this fails, `destroy` is not called. A gate that is off calls neither
 * `arrive` nor `wait`, so all ranks must agree on whether it is on. */
GPUSHIM_API gpushim_status gpushim_gate_create_over(const gpushim_gate_options *options, int rank,
                                                    const gpushim_barrier *barrier,
                                                    gpushim_gate **gate);

/** Frees a gate, once no thread is inside a call on it, and leaves it if it is named. NULL is
 * allowed. */
GPUSHIM_API void gpushim_gate_destroy(gpushim_gate *gate);

/** 1 if the gate holds ranks back, 0 if its mode switched it off or it is NULL. */
GPUSHIM_API int gpushim_gate_is_on(const gpushim_gate *gate);

/** Says that a rank is ready to launch, and returns at once. Fails with INVALID_ARGUMENT if the
 * rank has not waited out its previous arrival. */
GPUSHIM_API gpushim_status gpushim_gate_arrive(gpushim_gate *gate, int rank);

/** Waits until every rank has arrived in this rank's phase. What they wrote before arriving is
 * then visible. Fails with TIMEOUT, naming the missing ranks; the arrival stands, so the rank may
 * wait again. A named gate fails with PEER_LOST within a second if a missing rank has died or
 * left. */
GPUSHIM_API gpushim_status gpushim_gate_wait(gpushim_gate *gate, int rank);

/** gpushim_gate_arrive, then gpushim_gate_wait. */
GPUSHIM_API gpushim_status gpushim_gate_pass(gpushim_gate *gate, int rank);

#ifdef __cplusplus
}
#endif

#endif
