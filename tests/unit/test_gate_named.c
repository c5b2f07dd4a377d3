#include "gate_fixture.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A process that has joined, and perhaps arrived, and is stopped. */
static pid_t start_rank(int ranks, int rank, bool arrives) {
    pid_t child = fork_rank();
    if (child == 0) {
        gpushim_gate *gate = join(ranks, rank, 0);
        if (arrives)
            assert_ok(gpushim_gate_arrive(gate, rank));
        raise(SIGSTOP);
        gpushim_gate_destroy(gate);
        _exit(0);
    }
    require(WIFSTOPPED(status_of(child)));
    return child;
}

static void let_leave(pid_t child) {
    kill(child, SIGCONT);
    require(status_of(child) == 0);
}

TEST(the_file_is_private_and_the_last_to_leave_removes_it) {
    umask(0);
    gpushim_gate *gate = join(2, 0, PATIENT_MS);
    pid_t peer = start_rank(2, 1, true);
    struct stat facts;
    require(stat(gate_path, &facts) == 0);
    assert_int_equal(facts.st_mode & ALLPERMS, 0600);
    assert_ok(gpushim_gate_pass(gate, 0));
    gpushim_gate_destroy(gate);
    assert_true(gate_file_exists());
    let_leave(peer);
    assert_false(gate_file_exists());
}

TEST(a_dead_rank_is_named_without_a_timeout) {
    gpushim_gate *gate = join(4, 0, GPUSHIM_GATE_FOREVER);
    pid_t slow = start_rank(4, 1, false);
    kill_rank(start_rank(4, 3, false));
    assert_fails(gpushim_gate_pass(gate, 0), GPUSHIM_ERROR_PEER_LOST,
                 "failed in phase 0: ranks 1, 2 and 3 did not arrive (rank 3's process has exited; "
                 "rank 2 has not joined)");
    let_leave(slow);
    gpushim_gate_destroy(gate);
    assert_false(gate_file_exists());
}

TEST(a_rank_that_is_slow_or_has_not_joined_is_named_at_the_timeout) {
    gpushim_gate *gate = join(3, 0, 250);
    pid_t slow = start_rank(3, 1, false);
    assert_fails(gpushim_gate_pass(gate, 0), GPUSHIM_ERROR_TIMEOUT,
                 "0.25 s in phase 0: ranks 1 and 2 did not arrive (rank 2 has not joined)");
    let_leave(slow);
    gpushim_gate_destroy(gate);
}

TEST(a_rank_that_leaves_fails_only_the_phases_it_missed) {
    gpushim_gate *gate = join(3, 0, 1);
    let_leave(start_rank(3, 1, true));
    assert_fails(gpushim_gate_pass(gate, 0), GPUSHIM_ERROR_TIMEOUT, "rank 2 did not arrive");
    let_leave(start_rank(3, 2, true));
    assert_ok(gpushim_gate_wait(gate, 0));
    assert_fails(gpushim_gate_pass(gate, 0), GPUSHIM_ERROR_PEER_LOST,
                 "phase 1: ranks 1 and 2 did not arrive (ranks 1 and 2 have left the gate)");
    gpushim_gate_destroy(gate);
}

TEST(a_forked_child_neither_keeps_its_parent_alive_nor_acts_for_it) {
    gpushim_gate *gate = join(2, 0, PATIENT_MS);
    int lifeline[2];
    require(pipe(lifeline) == 0);
    pid_t parent = fork_rank();
    if (parent == 0) {
        assert_fails(gpushim_gate_arrive(gate, 0), GPUSHIM_ERROR_INVALID_ARGUMENT, "forked");
        gpushim_gate *own = join(2, 1, 1);
        gpushim_gate_destroy(gate);
        assert_ok(gpushim_gate_arrive(own, 1));
        close(lifeline[1]);
        char byte;
        if (fork() == 0)
            _exit((int)read(lifeline[0], &byte, 1));
        raise(SIGSTOP);
    }
    require(WIFSTOPPED(status_of(parent)));
    gpushim_gate_options options = gate_options(2, 0);
    gpushim_gate *second;
    assert_fails(gpushim_gate_open(&options, 1, &second), GPUSHIM_ERROR_CONFLICT, "taken");
    assert_ok(gpushim_gate_pass(gate, 0));
    kill_rank(parent);
    assert_fails(gpushim_gate_pass(gate, 0), GPUSHIM_ERROR_PEER_LOST, "rank 1's process");
    gpushim_gate_destroy(gate);
}

TEST(a_job_that_was_killed_whole_leaves_no_arrivals_and_no_rank_count) {
    pid_t first = start_rank(3, 0, true), second = start_rank(3, 1, true);
    kill_rank(first);
    kill_rank(second);
    assert_true(gate_file_exists());
    gpushim_gate *gate = join(2, 0, 1);
    assert_fails(gpushim_gate_pass(gate, 0), GPUSHIM_ERROR_TIMEOUT, "rank 1 has not joined");
    gpushim_gate_destroy(gate);
    assert_false(gate_file_exists());
}

TEST(a_straggler_of_the_last_job_does_not_disturb_the_next) {
    pid_t straggler = start_rank(2, 1, true);
    gpushim_gate_destroy(join(2, 0, 0));
    gpushim_gate *gate = join(2, 0, 1);
    let_leave(straggler);
    assert_fails(gpushim_gate_pass(gate, 0), GPUSHIM_ERROR_TIMEOUT, "rank 1 has not joined");
    let_leave(start_rank(2, 1, true));
    assert_ok(gpushim_gate_wait(gate, 0));
    gpushim_gate_destroy(gate);
}

TEST(disagreements_are_refused_and_harm_no_one) {
    gpushim_gate *gate = join(2, 0, PATIENT_MS), *other;
    pid_t peer = start_rank(2, 1, true);
    gpushim_gate_options options = gate_options(3, 0);
    assert_fails(gpushim_gate_open(&options, 2, &other), GPUSHIM_ERROR_CONFLICT,
                 "has 2 ranks, but rank 2 asks for 3");
    options.ranks = 2;
    for (int rank = 0; rank < 2; rank++)
        assert_fails(gpushim_gate_open(&options, rank, &other), GPUSHIM_ERROR_CONFLICT, "taken");
    options.mode = GPUSHIM_GATE_OFF;
    assert_fails(gpushim_gate_open(&options, 1, &other), GPUSHIM_ERROR_CONFLICT, "turns it off");
    assert_null(other);
    assert_fails(gpushim_gate_pass(gate, 1), GPUSHIM_ERROR_INVALID_ARGUMENT, "rank 0, not 1");
    let_leave(peer);
    assert_true(gate_file_exists()); /* so the refusals did not drop this process's lock */
    assert_ok(gpushim_gate_pass(gate, 0));
    gpushim_gate_destroy(gate);
}

TEST(bad_names_ranks_and_files_are_refused) {
    gpushim_gate_options options = gate_options(2, 0);
    gpushim_gate *gate;
    assert_fails(gpushim_gate_open(&options, -1, &gate), GPUSHIM_ERROR_INVALID_ARGUMENT, "rank -1");
    int file = open(gate_path, O_RDWR | O_CREAT | O_EXCL, 0600);
    require(file >= 0 && fchmod(file, 0660) == 0 && close(file) == 0);
    assert_fails(gpushim_gate_open(&options, 0, &gate), GPUSHIM_ERROR_CONFLICT, "mode 0660");
    require(unlink(gate_path) == 0 && symlink("absent", gate_path) == 0);
    assert_fails(gpushim_gate_open(&options, 0, &gate), GPUSHIM_ERROR_CONFLICT, "is a link");
    require(unlink(gate_path) == 0);
    options.name = "job/7";
    assert_fails(gpushim_gate_open(&options, 0, &gate), GPUSHIM_ERROR_INVALID_ARGUMENT, "offset 3");
    options.name = NULL;
    assert_fails(gpushim_gate_open(&options, 0, &gate), GPUSHIM_ERROR_INVALID_ARGUMENT, "no name");
}

TEST(ranks_can_reopen_one_name_as_fast_as_they_like) {
    pid_t children[4];
    for (int rank = 0; rank < 4; rank++) {
        children[rank] = fork_rank();
        for (int job = 0; job < 200 && children[rank] == 0; job++) {
            gpushim_gate *gate = join(4, rank, PATIENT_MS);
            assert_ok(gpushim_gate_pass(gate, rank));
            gpushim_gate_destroy(gate);
        }
        if (children[rank] == 0)
            _exit(0);
    }
    for (int rank = 0; rank < 4; rank++)
        assert_int_equal(status_of(children[rank]), 0);
    assert_false(gate_file_exists());
}
