/* The gate's options, checks and messages. */
#include <gpushim/gate.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/text.h"
#include "device/device.h"
#include "gate/barrier.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NAME_SIZE = 64, MOST_RANKS = 65536, DEFAULT_TIMEOUT_MS = 30000, MOST_RANKS_NAMED = 16 };

struct gpushim_gate {
    struct shim_barrier *barrier;
    int ranks;
    bool on, spin;
    int64_t timeout_ns;
    char name[NAME_SIZE];
};

static gpushim_status check_options(const gpushim_gate_options *options) {
    if (options->ranks < 1 || options->ranks > MOST_RANKS)
        return shim_fail(GPUSHIM_ERROR_INVALID_ARGUMENT, "ranks is %d; a gate takes from 1 to %d",
                         options->ranks, MOST_RANKS);
    if (options->timeout_ms < GPUSHIM_GATE_FOREVER)
        return shim_fail(GPUSHIM_ERROR_INVALID_ARGUMENT,
                         "timeout_ms is %" PRId64
                         "; use milliseconds, 0 for the default, or GPUSHIM_GATE_FOREVER",
                         options->timeout_ms);
    if (options->name && strlen(options->name) >= NAME_SIZE)
        return shim_fail(GPUSHIM_ERROR_INVALID_ARGUMENT,
                         "the gate's name \"%.80s\" has %zu bytes; shorten it to %d", options->name,
                         strlen(options->name), NAME_SIZE - 1);
    if ((unsigned)options->mode > GPUSHIM_GATE_OFF)
        return shim_fail(GPUSHIM_ERROR_INVALID_ARGUMENT, "mode is %d; use a gpushim_gate_mode",
                         (int)options->mode);
    return GPUSHIM_OK;
}

static gpushim_status decide(gpushim_gate_mode mode, bool *on) {
    const char *setting = mode == GPUSHIM_GATE_DEFAULT ? getenv("GPUSHIM_GATE") : NULL;
    if (setting && strcasecmp(setting, "off") == 0)
        mode = GPUSHIM_GATE_OFF;
    else if (setting && strcasecmp(setting, "auto") == 0)
        mode = GPUSHIM_GATE_AUTO;
    else if (setting && *setting && strcasecmp(setting, "on") != 0)
        return shim_fail(GPUSHIM_ERROR_INVALID_ARGUMENT,
                         "GPUSHIM_GATE is \"%.80s\"; set it to on, auto or off", setting);
    *on = mode == GPUSHIM_GATE_AUTO ? shim_any_gpu_may_have("nccl-launch-deadlock")
                                    : mode != GPUSHIM_GATE_OFF;
    return GPUSHIM_OK;
}

static int64_t timeout_in_ns(int64_t timeout_ms) {
    if (timeout_ms == GPUSHIM_GATE_FOREVER || timeout_ms > INT64_MAX / SHIM_NS_PER_MS)
        return INT64_MAX;
    return (timeout_ms ? timeout_ms : DEFAULT_TIMEOUT_MS) * SHIM_NS_PER_MS;
}

static bool has_a_core_each(int ranks) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) >= ranks;
}

gpushim_status gpushim_gate_create(const gpushim_gate_options *options, gpushim_gate **gate) {
    if (!gate)
        return shim_fail_null("gate");
    *gate = NULL;
    gpushim_gate_options given;
    bool on = true;
    gpushim_status status = shim_options_read("gpushim_gate_options", options,
                                              SHIM_SIZE_THROUGH(gpushim_gate_options, timeout_ms),
                                              &given, sizeof given);
    if (!status)
        status = check_options(&given);
    if (!status)
        status = decide(given.mode, &on);
    if (status)
        return status;
    size_t size = shim_barrier_size(given.ranks);
    gpushim_gate *made = malloc(sizeof *made);
    struct shim_barrier *barrier = aligned_alloc(SHIM_CACHE_LINE, size);
    if (!made || !barrier) {
        free(made);
        free(barrier);
        return shim_fail_memory();
    }
    memset(barrier, 0, size);
    *made = (gpushim_gate){.barrier = barrier,
                           .ranks = given.ranks,
                           .on = on,
                           .spin = has_a_core_each(given.ranks),
                           .timeout_ns = timeout_in_ns(given.timeout_ms)};
    snprintf(made->name, sizeof made->name, "%s", given.name ? given.name : "unnamed");
    *gate = made;
    return GPUSHIM_OK;
}

void gpushim_gate_destroy(gpushim_gate *gate) {
    if (gate)
        free(gate->barrier);
    free(gate);
}

int gpushim_gate_is_on(const gpushim_gate *gate) {
    return gate && gate->on;
}

static gpushim_status check_turn(const gpushim_gate *gate, int rank, bool must_have_arrived) {
    if (!gate)
        return shim_fail(GPUSHIM_ERROR_INVALID_ARGUMENT, "the gate is NULL; create it first");
    if (rank < 0 || rank >= gate->ranks)
        return shim_fail(GPUSHIM_ERROR_INVALID_ARGUMENT,
                         "gate \"%s\" has no rank %d; choose from 0 to %d", gate->name, rank,
                         gate->ranks - 1);
    const struct shim_barrier_rank *own = &gate->barrier->ranks[rank];
    bool arrived = atomic_load_explicit(&own->arrivals, memory_order_relaxed) != own->departures;
    if (!gate->on || arrived == must_have_arrived)
        return GPUSHIM_OK;
    return shim_fail(GPUSHIM_ERROR_INVALID_ARGUMENT,
                     "rank %d of gate \"%s\" %s in phase %" PRIu64 "; call %s first", rank,
                     gate->name, arrived ? "has already arrived" : "has not arrived",
                     own->departures, arrived ? "gpushim_gate_wait" : "gpushim_gate_arrive");
}

static gpushim_status fail_timeout(const gpushim_gate *gate, uint64_t phase) {
    int missing[MOST_RANKS_NAMED], count = 0;
    for (int rank = 0; rank < gate->ranks; rank++)
        if (gate->barrier->ranks[rank].arrivals <= phase && count++ < MOST_RANKS_NAMED)
            missing[count - 1] = rank;
    char who[256] = "";
    for (int i = 0; i < count && i < MOST_RANKS_NAMED; i++) {
        if (i > 0)
            shim_append(who, sizeof who, i == count - 1 ? " and " : ", ");
        shim_append(who, sizeof who, "%d", missing[i]);
    }
    if (count > MOST_RANKS_NAMED)
        shim_append(who, sizeof who, " and %d more", count - MOST_RANKS_NAMED);
    shim_set_error(0, "gate \"%s\" timed out after %g s in phase %" PRIu64, gate->name,
                   (double)gate->timeout_ns / SHIM_NS_PER_S, phase);
    if (count == 0)
        return shim_fail(GPUSHIM_ERROR_TIMEOUT, "%s, just as the last rank arrived; wait again",
                         gpushim_last_error());
    return shim_fail(GPUSHIM_ERROR_TIMEOUT, "%s: rank%s %s did not arrive", gpushim_last_error(),
                     count > 1 ? "s" : "", who);
}

gpushim_status gpushim_gate_arrive(gpushim_gate *gate, int rank) {
    gpushim_status status = check_turn(gate, rank, false);
    if (!status && gate->on)
        shim_barrier_arrive(gate->barrier, gate->ranks, rank);
    return status;
}

gpushim_status gpushim_gate_wait(gpushim_gate *gate, int rank) {
    gpushim_status status = check_turn(gate, rank, true);
    if (status || !gate->on || shim_barrier_wait(gate->barrier, rank, gate->spin, gate->timeout_ns))
        return status;
    return fail_timeout(gate, gate->barrier->ranks[rank].departures);
}

gpushim_status gpushim_gate_pass(gpushim_gate *gate, int rank) {
    gpushim_status status = gpushim_gate_arrive(gate, rank);
    return status ? status : gpushim_gate_wait(gate, rank);
}
