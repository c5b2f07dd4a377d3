#include "cuda_fixture.h"

#include <unistd.h>

static gpushim_gate *gate;

static gpushim_status create(int ranks, gpushim_gate_mode mode, int64_t timeout_ms) {
    gpushim_gate_destroy(gate);
    gpushim_gate_options options = {.size = sizeof options,
                                    .name = "allreduce",
                                    .ranks = ranks,
                                    .mode = mode,
                                    .timeout_ms = timeout_ms};
    return gpushim_gate_create(&options, &gate);
}

enum { PHASES = 5000, MOST_RANKS = 8 };

/* Plain memory, so that ThreadSanitizer sees any rank that passes early. */
static int notes[2][MOST_RANKS], rank_count;

static void exchange_notes(int rank) {
    for (int phase = 1; phase <= PHASES; phase++) {
        notes[phase % 2][rank] = phase;
        if (phase % 500 == rank)
            usleep(2000);
        assert_ok(gpushim_gate_pass(gate, rank));
        for (int peer = 0; peer < rank_count; peer++)
            require(notes[phase % 2][peer] == phase);
    }
}

TEST(no_rank_passes_before_all_have_arrived) {
    for (rank_count = 1; rank_count <= MOST_RANKS; rank_count *= 2) {
        assert_ok(create(rank_count, GPUSHIM_GATE_DEFAULT, GPUSHIM_GATE_FOREVER));
        in_threads(rank_count, exchange_notes);
    }
    assert_int_equal(fake_cuda_calls("*"), 0);
}

TEST(arriving_does_not_block_and_a_rank_may_run_one_phase_ahead) {
    assert_ok(create(2, GPUSHIM_GATE_ON, 1));
    assert_ok(gpushim_gate_arrive(gate, 0));
    assert_ok(gpushim_gate_pass(gate, 1));
    assert_fails(gpushim_gate_pass(gate, 1), GPUSHIM_ERROR_TIMEOUT, "phase 1: rank 0 did not");
    assert_ok(gpushim_gate_wait(gate, 0));
    assert_ok(gpushim_gate_pass(gate, 0));
    assert_ok(gpushim_gate_wait(gate, 1));
}

TEST(a_timeout_names_who_is_missing_and_the_gate_goes_on) {
    assert_ok(create(6, GPUSHIM_GATE_ON, 20));
    for (int rank = 0; rank < 5; rank += rank == 2 ? 2 : 1)
        assert_ok(gpushim_gate_arrive(gate, rank));
    assert_int_equal(gpushim_gate_wait(gate, 0), GPUSHIM_ERROR_TIMEOUT);
    assert_string_equal(gpushim_last_error(), "gate \"allreduce\" timed out after 0.02 s in phase "
                                              "0: ranks 3 and 5 did not arrive");
    assert_ok(gpushim_gate_arrive(gate, 3));
    assert_ok(gpushim_gate_pass(gate, 5));
    assert_ok(gpushim_gate_wait(gate, 0));
    assert_ok(create(100, GPUSHIM_GATE_ON, 1));
    assert_fails(gpushim_gate_pass(gate, 0), GPUSHIM_ERROR_TIMEOUT, "15, 16 and 83 more did not");
}

TEST(calls_out_of_turn_are_refused) {
    assert_ok(create(2, GPUSHIM_GATE_ON, 0));
    assert_fails(gpushim_gate_wait(gate, 0), GPUSHIM_ERROR_INVALID_ARGUMENT, "has not arrived");
    assert_ok(gpushim_gate_arrive(gate, 0));
    assert_fails(gpushim_gate_arrive(gate, 0), GPUSHIM_ERROR_INVALID_ARGUMENT, "already arrived");
    assert_fails(gpushim_gate_arrive(gate, 2), GPUSHIM_ERROR_INVALID_ARGUMENT, "no rank 2");
    assert_fails(create(0, GPUSHIM_GATE_ON, 0), GPUSHIM_ERROR_INVALID_ARGUMENT, "ranks is 0");
    assert_fails(create(1, GPUSHIM_GATE_ON, -2), GPUSHIM_ERROR_INVALID_ARGUMENT,
                 "timeout_ms is -2");
}

TEST(options_from_a_newer_header_work_while_the_new_members_are_zero) {
    struct {
        gpushim_gate_options known;
        int64_t later;
    } newer = {{.size = sizeof newer, .ranks = 1}, 1};
    assert_fails(gpushim_gate_create(&newer.known, &gate), GPUSHIM_ERROR_UNSUPPORTED, "upgrade");
    newer.later = 0;
    assert_ok(gpushim_gate_create(&newer.known, &gate));
}

TEST(the_variable_sets_only_the_default_mode) {
    setenv("GPUSHIM_GATE", "off", 1);
    assert_ok(create(2, GPUSHIM_GATE_DEFAULT, 0));
    assert_false(gpushim_gate_is_on(gate));
    assert_ok(gpushim_gate_pass(gate, 0));
    assert_ok(create(2, GPUSHIM_GATE_ON, 0));
    assert_true(gpushim_gate_is_on(gate));
    setenv("GPUSHIM_GATE", "no", 1);
    assert_fails(create(2, GPUSHIM_GATE_DEFAULT, 0), GPUSHIM_ERROR_INVALID_ARGUMENT,
                 "on, auto or off");
}

TEST(auto_is_on_for_an_unknown_verdict) {
    use_machine("b200-cuda-13.1", "version=14000");
    assert_ok(create(2, GPUSHIM_GATE_AUTO, 0));
    assert_true(gpushim_gate_is_on(gate));
}

TEST(auto_is_off_for_an_unaffected_machine) {
    use_machine("b200-cuda-13.1", "");
    setenv("GPUSHIM_QUIRKS", "nccl-launch-deadlock=off", 1);
    assert_ok(create(2, GPUSHIM_GATE_AUTO, 0));
    assert_false(gpushim_gate_is_on(gate));
}
