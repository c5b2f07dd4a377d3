/* Rank 1 runs the real code under ptrace, and is killed after 0 steps, then 1, and so on to the
 * end. A step is what others can see: a store to the gate's memory, or a system call. */
#include "gate_fixture.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/ptrace.h>

enum { VICTIM = 1, FILE_BYTES = 2048, CANNOT_TRACE = 77 };

static void stop_for_tracer(void) {
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        _exit(CANNOT_TRACE);
    raise(SIGSTOP);
}

static void await_victim(pid_t victim) {
    int status = status_of(victim);
    if (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_TRACE) {
        unlink(gate_path);
        skip_because("ptrace is not allowed here");
    }
    require(WIFSTOPPED(status));
}

/* False once the victim has reached its end, where it stops itself again. */
static bool advance(pid_t victim, bool to_system_call) {
    require(ptrace(to_system_call ? PTRACE_SYSCALL : PTRACE_SINGLESTEP, victim, NULL, NULL) == 0);
    int status = status_of(victim);
    require(WIFSTOPPED(status) && (WSTOPSIG(status) == SIGTRAP || WSTOPSIG(status) == SIGSTOP));
    return WSTOPSIG(status) == SIGTRAP;
}

static bool advance_to_store(pid_t victim, int file) {
    char before[FILE_BYTES] = "", after[FILE_BYTES] = "";
    require(pread(file, before, sizeof before, 0) > 0);
    do {
        if (!advance(victim, false))
            return false;
        require(pread(file, after, sizeof after, 0) > 0);
    } while (memcmp(before, after, sizeof before) == 0);
    return true;
}

static void require_a_clean_next_job(void) {
    gpushim_gate *first = join(2, VICTIM, 1);
    assert_fails(gpushim_gate_pass(first, VICTIM), GPUSHIM_ERROR_TIMEOUT, "rank 0 has not joined");
    gpushim_gate *second = join(2, 0, 1);
    assert_ok(gpushim_gate_pass(second, 0));
    assert_ok(gpushim_gate_wait(first, VICTIM));
    gpushim_gate_destroy(first);
    gpushim_gate_destroy(second);
    assert_false(gate_file_exists());
}

static gpushim_gate *survivor;
static gpushim_status survivor_status;

static void *wait_as_survivor(void *unused) {
    survivor_status = gpushim_gate_wait(survivor, 0);
    return unused;
}

/* Kills the victim inside phase 1, in which rank 0 sleeps. Rank 2 arrives before the victim or only
 * after its death. Returns whether there are more steps. */
static bool kill_in_a_phase(int steps, bool victim_is_last) {
    survivor = join(3, 0, PATIENT_MS);
    gpushim_gate *third = join(3, 2, 1);
    assert_ok(gpushim_gate_arrive(survivor, 0));
    assert_ok(gpushim_gate_arrive(third, 2));
    pid_t victim = fork_rank();
    if (victim == 0) {
        gpushim_gate *gate = join(3, VICTIM, 300);
        assert_ok(gpushim_gate_pass(gate, VICTIM));
        stop_for_tracer();
        require((gpushim_gate_pass(gate, VICTIM) == GPUSHIM_OK) == victim_is_last);
        raise(SIGSTOP);
    }
    await_victim(victim);
    assert_ok(gpushim_gate_wait(survivor, 0));
    assert_ok(gpushim_gate_wait(third, 2));
    assert_ok(gpushim_gate_arrive(survivor, 0));
    pthread_t sleeper;
    if (victim_is_last) {
        assert_ok(gpushim_gate_arrive(third, 2));
        require(pthread_create(&sleeper, NULL, wait_as_survivor, NULL) == 0);
        usleep(10000);
    }
    int file = open(gate_path, O_RDONLY); /* closing it drops our locks, so that comes last */
    require(file >= 0);
    bool more = true;
    for (int step = 0; step < steps && more; step++)
        more = advance_to_store(victim, file);
    kill_rank(victim);

    if (!victim_is_last)
        assert_ok(gpushim_gate_arrive(third, 2));
    gpushim_status status = gpushim_gate_wait(third, 2);
    if (victim_is_last)
        pthread_join(sleeper, NULL);
    else
        wait_as_survivor(NULL);
    assert_int_equal(survivor_status, status);
    require(status == GPUSHIM_OK || status == GPUSHIM_ERROR_PEER_LOST);
    if (steps == 0 || !victim_is_last || !more) /* the sleeper's stores can count as steps */
        assert_int_equal(status, steps ? GPUSHIM_OK : GPUSHIM_ERROR_PEER_LOST);
    if (status == GPUSHIM_OK) {
        assert_ok(gpushim_gate_arrive(survivor, 0));
        assert_fails(gpushim_gate_pass(third, 2), GPUSHIM_ERROR_PEER_LOST,
                     "phase 2: rank 1 did not arrive (rank 1's process has exited)");
    }
    gpushim_gate_destroy(survivor);
    gpushim_gate_destroy(third);
    close(file);
    require_a_clean_next_job();
    return more;
}

static void kill_at_every_store(bool victim_is_last) {
    int steps = 0;
    while (kill_in_a_phase(steps, victim_is_last))
        steps++;
    printf("killed at %d points\n", steps + 1);
    require(steps >= 4);
}

TEST(the_last_to_arrive_may_die_after_any_store) {
    kill_at_every_store(true);
}

TEST(a_waiter_may_die_after_any_store) {
    kill_at_every_store(false);
}

/* Kills the victim somewhere between opening and destroying. Rank 0, if there, never arrives
 * before that. Returns whether there are more steps. */
static bool kill_in_a_life(int steps, bool alone) {
    gpushim_gate *gate = alone ? NULL : join(3, 0, 1);
    pid_t victim = fork_rank();
    if (victim == 0) {
        stop_for_tracer();
        gpushim_gate *own = join(3, VICTIM, 1);
        assert_ok(gpushim_gate_arrive(own, VICTIM));
        gpushim_gate_destroy(own);
        raise(SIGSTOP);
    }
    await_victim(victim);
    bool more = true;
    for (int step = 0; step < steps && more; step++)
        more = advance(victim, true);
    kill_rank(victim);
    if (gate) {
        gpushim_status status = gpushim_gate_pass(gate, 0);
        require(status == GPUSHIM_ERROR_TIMEOUT || status == GPUSHIM_ERROR_PEER_LOST);
        bool arrived = strstr(gpushim_last_error(), ": rank 2 did not arrive");
        gpushim_gate *third = join(3, 2, 1);
        assert_int_equal(gpushim_gate_pass(third, 2), arrived ? GPUSHIM_OK : status);
        assert_int_equal(gpushim_gate_wait(gate, 0), arrived ? GPUSHIM_OK : status);
        require(more ? steps > 0 || !arrived : arrived);
        gpushim_gate_destroy(third);
        gpushim_gate_destroy(gate);
    }
    require_a_clean_next_job();
    return more;
}

TEST(a_rank_may_die_around_any_system_call_of_joining_and_leaving) {
    for (int alone = 0; alone < 2; alone++) {
        int steps = 0;
        while (kill_in_a_life(steps, alone))
            steps++;
        printf("killed at %d points\n", steps + 1);
        require(steps >= 20);
    }
}
