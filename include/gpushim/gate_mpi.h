/* The launch gate on an MPI communicator. It needs MPI 3.0.
 *
 * All of it is in this header, which gpushim.h does not include: it is compiled against the
 * program's own MPI, and libgpushim links none. Only gpushim_gate_create_mpi is for callers.
 */
#ifndef GPUSHIM_GATE_MPI_H
#define GPUSHIM_GATE_MPI_H

#include <gpushim/gate.h>

#include <mpi.h>

#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

struct gpushim_mpi_state {
    MPI_Comm given, own;
    MPI_Request request;
    int duplicating;
    int error; /* Only a wait can explain a failure, so an arrival leaves its own here. */
};

static inline gpushim_status gpushim_mpi_arrive(void *context) {
    struct gpushim_mpi_state *state = (struct gpushim_mpi_state *)context;
    state->error = state->duplicating ? MPI_Comm_idup(state->given, &state->own, &state->request)
                                      : MPI_Ibarrier(state->own, &state->request);
    return GPUSHIM_OK;
}

/* MPI has no wait with a deadline. A wait that has lasted 10 ms naps, to leave the core free. */
static inline gpushim_status gpushim_mpi_wait(void *context, int64_t timeout_ms, char *detail,
                                              size_t detail_size) {
    struct gpushim_mpi_state *state = (struct gpushim_mpi_state *)context;
    const double start = MPI_Wtime(), eager_ms = 10;
    while (state->error == MPI_SUCCESS) {
        int done = 0;
        state->error = MPI_Test(&state->request, &done, MPI_STATUS_IGNORE);
        if (state->error != MPI_SUCCESS)
            break;
        if (done)
            return GPUSHIM_OK;
        const double waited_ms = (MPI_Wtime() - start) * 1000;
        if (timeout_ms != GPUSHIM_GATE_FOREVER && waited_ms >= (double)timeout_ms) {
            (void)snprintf(detail, detail_size, "a rank %s, and MPI does not say which",
                           state->duplicating ? "did not call gpushim_gate_create_mpi"
                                              : "did not arrive");
            return GPUSHIM_ERROR_TIMEOUT;
        }
        (void)(waited_ms < eager_ms ? sched_yield() : poll(NULL, 0, 1));
    }
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(state->error, reason, &length);
    (void)snprintf(detail, detail_size, "MPI failed: %.200s", reason);
    return GPUSHIM_ERROR_SYSTEM;
}

/* MPI can neither cancel nor free an unfinished collective, so what one uses is left to it. */
static inline void gpushim_mpi_destroy(void *context) {
    struct gpushim_mpi_state *state = (struct gpushim_mpi_state *)context;
    int finalized = 0, done = 0;
    MPI_Finalized(&finalized);
    if (!finalized && state->error == MPI_SUCCESS)
        MPI_Test(&state->request, &done, MPI_STATUS_IGNORE);
    if (done && state->own != MPI_COMM_NULL)
        MPI_Comm_free(&state->own);
    if (done || !state->duplicating) /* An unfinished MPI_Comm_idup may yet write to `own`. */
        free(state);
}

/* Runs one phase of a throwaway gate. That gives a step of the set-up the gate's check of the
 * options and its deadline, and lets this header leave a message for gpushim_last_error. */
static inline gpushim_status gpushim_mpi_run_once(gpushim_gate_options options, int rank,
                                                  gpushim_barrier barrier) {
    options.mode = GPUSHIM_GATE_ON;
    barrier.destroy = NULL;
    gpushim_gate *gate = NULL;
    gpushim_status status = gpushim_gate_create_over(&options, rank, &barrier, &gate);
    if (status == GPUSHIM_OK)
        status = gpushim_gate_pass(gate, rank);
    gpushim_gate_destroy(gate);
    return status;
}

struct gpushim_mpi_refusal {
    gpushim_status status;
    char reason[160];
};

static inline gpushim_status gpushim_mpi_do_nothing(void *context) {
    (void)context;
    return GPUSHIM_OK;
}

static inline gpushim_status gpushim_mpi_explain(void *context, int64_t timeout_ms, char *detail,
                                                 size_t detail_size) {
    const struct gpushim_mpi_refusal *refusal = (const struct gpushim_mpi_refusal *)context;
    (void)timeout_ms;
    (void)snprintf(detail, detail_size, "%s", refusal->reason);
    return refusal->status;
}

static inline gpushim_status gpushim_mpi_refuse(gpushim_gate_options options, gpushim_status status,
                                                const char *reason) {
    struct gpushim_mpi_refusal refusal = {status, ""};
    (void)snprintf(refusal.reason, sizeof refusal.reason, "%s", reason);
    const gpushim_barrier barrier = {sizeof barrier, &refusal, gpushim_mpi_do_nothing,
                                     gpushim_mpi_explain, NULL};
    options.ranks = 1;
    (void)gpushim_mpi_run_once(options, 0, barrier);
    return status;
}

/* Why a communicator cannot carry a gate, or NULL. */
static inline const char *gpushim_mpi_objection(MPI_Comm communicator) {
    int initialized = 0, finalized = 0, inter = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (!initialized || finalized)
        return "MPI is not running; make the gate between MPI_Init and MPI_Finalize";
    if (communicator == MPI_COMM_NULL)
        return "the communicator is MPI_COMM_NULL; give one that this rank is in";
    MPI_Comm_test_inter(communicator, &inter);
    return inter ? "an intercommunicator's barrier leaves out the local group; merge it first"
                 : NULL;
}

/** Makes this rank's handle of a gate for all ranks of `communicator`, each of which must call
 * this. The gate runs on a duplicate, so it never mixes with the program's own collectives. Use it
 * with this rank's number in `communicator`, on a thread that may call MPI, and free it with
 * gpushim_gate_destroy before MPI_Finalize.
 *
 * `options->ranks` is 0 or the communicator's size. Fails with TIMEOUT if a rank does not make this
 * call in time; `communicator` then has an unfinished collective, so end the job. */
static inline gpushim_status gpushim_gate_create_mpi(const gpushim_gate_options *options,
                                                     MPI_Comm communicator, gpushim_gate **gate) {
    if (!options || !gate)
        return gpushim_gate_create(options, gate); /* It fails, and names the NULL. */
    *gate = NULL;
    gpushim_gate_options own = *options;
    const char *objection = gpushim_mpi_objection(communicator);
    if (objection)
        return gpushim_mpi_refuse(own, GPUSHIM_ERROR_INVALID_ARGUMENT, objection);
    int rank = 0;
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &own.ranks);
    if (options->ranks != 0 && options->ranks != own.ranks) {
        char reason[128];
        (void)snprintf(reason, sizeof reason,
                       "ranks is %d, but the communicator has %d; leave it 0", options->ranks,
                       own.ranks);
        return gpushim_mpi_refuse(own, GPUSHIM_ERROR_INVALID_ARGUMENT, reason);
    }

    struct gpushim_mpi_state *state = (struct gpushim_mpi_state *)malloc(sizeof *state);
    if (!state)
        return gpushim_mpi_refuse(own, GPUSHIM_ERROR_OUT_OF_MEMORY, "host memory ran out");
    const struct gpushim_mpi_state fresh = {communicator, MPI_COMM_NULL, MPI_REQUEST_NULL, 1,
                                            MPI_SUCCESS};
    *state = fresh;
    const gpushim_barrier barrier = {sizeof barrier, state, gpushim_mpi_arrive, gpushim_mpi_wait,
                                     gpushim_mpi_destroy};
    gpushim_status status = gpushim_mpi_run_once(own, rank, barrier);
    if (status == GPUSHIM_OK) {
        state->duplicating = 0;
        MPI_Comm_set_errhandler(state->own, MPI_ERRORS_RETURN);
        status = gpushim_gate_create_over(&own, rank, &barrier, gate);
    }
    if (status != GPUSHIM_OK)
        gpushim_mpi_destroy(state);
    return status;
}

#endif
