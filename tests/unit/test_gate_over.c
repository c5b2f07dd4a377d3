#include "harness.h"

#include <semaphore.h>

static gpushim_gate_options options = {
    .size = sizeof options, .name = "job", .ranks = 4, .timeout_ms = 20};
static gpushim_gate *gate;
static int arrivals, waits;
static gpushim_status answer;
static sem_t peers, destroyed;

static gpushim_status arrive(void *context) {
    require(context == &options);
    arrivals++;
    return GPUSHIM_OK;
}

static gpushim_status wait_in_time(void *context, int64_t timeout_ms, char *detail, size_t size) {
    require(context == &options && timeout_ms == 20);
    waits++;
    snprintf(detail, size, "rank 3 did not arrive");
    return answer;
}

static gpushim_status block(void *context, int64_t timeout_ms, char *detail, size_t size) {
    require(context == &options && timeout_ms == GPUSHIM_GATE_FOREVER && size && !*detail);
    sem_wait(&peers);
    waits++;
    return answer;
}

static void destroy(void *context) {
    require(context == &options);
    sem_post(&destroyed);
}

static void create(bool blocking) {
    sem_init(&peers, 0, 0);
    sem_init(&destroyed, 0, 0);
    gpushim_barrier barrier = {sizeof barrier, &options, blocking ? NULL : arrive,
                               blocking ? block : wait_in_time, destroy};
    assert_ok(gpushim_gate_create_over(&options, 1, &barrier, &gate));
}

static gpushim_status wait_patiently(void) {
    gpushim_status status = GPUSHIM_ERROR_TIMEOUT;
    for (int tries = 0; tries < 3000 && status == GPUSHIM_ERROR_TIMEOUT; tries++)
        status = gpushim_gate_wait(gate, 1);
    return status;
}

TEST(a_timeout_keeps_the_arrival_and_an_error_is_final) {
    create(false);
    assert_ok(gpushim_gate_pass(gate, 1));
    answer = GPUSHIM_ERROR_TIMEOUT;
    assert_fails(gpushim_gate_pass(gate, 1), answer, "0.02 s in phase 1: rank 3 did not arrive");
    assert_fails(gpushim_gate_arrive(gate, 1), GPUSHIM_ERROR_INVALID_ARGUMENT, "already arrived");
    answer = GPUSHIM_ERROR_PEER_LOST;
    for (int again = 0; again < 2; again++)
        assert_fails(gpushim_gate_wait(gate, 1), answer, "failed in phase 1: rank 3");
    require(arrivals == 2 && waits == 3);
    gpushim_gate_destroy(gate);
    assert_int_equal(sem_trywait(&destroyed), 0);
}

TEST(a_blocking_barrier_times_out_and_runs_once_a_phase) {
    create(true);
    assert_fails(gpushim_gate_pass(gate, 1), GPUSHIM_ERROR_TIMEOUT, "0.02 s in phase 0");
    sem_post(&peers);
    assert_ok(wait_patiently());
    answer = GPUSHIM_ERROR_SYSTEM;
    assert_ok(gpushim_gate_arrive(gate, 1));
    sem_post(&peers);
    assert_fails(wait_patiently(), answer, "phase 1: its barrier returned system-error");
    assert_int_equal(waits, 2);
    gpushim_gate_destroy(gate);
    assert_int_equal(sem_trywait(&destroyed), 0);
}

TEST(destroying_neither_waits_for_a_blocked_barrier_nor_frees_it_early) {
    create(true);
    assert_int_equal(gpushim_gate_pass(gate, 1), GPUSHIM_ERROR_TIMEOUT);
    gpushim_gate_destroy(gate);
    assert_int_equal(sem_trywait(&destroyed), -1);
    sem_post(&peers);
    sem_wait(&destroyed);
    assert_int_equal(waits, 1);
}

TEST(a_gate_that_is_off_leaves_the_barrier_alone) {
    options.mode = GPUSHIM_GATE_OFF;
    create(false);
    assert_ok(gpushim_gate_pass(gate, 1));
    require(arrivals == 0 && waits == 0);
    gpushim_gate_destroy(gate);
}

TEST(an_incomplete_barrier_is_refused) {
    gpushim_barrier barrier = {.size = sizeof barrier};
    assert_fails(gpushim_gate_create_over(&options, 0, &barrier, &gate),
                 GPUSHIM_ERROR_INVALID_ARGUMENT, "wait is NULL");
    assert_fails(gpushim_gate_create_over(&options, 0, NULL, &gate), GPUSHIM_ERROR_INVALID_ARGUMENT,
                 "gpushim_barrier");
    assert_null(gate);
}
