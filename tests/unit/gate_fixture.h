/* A named gate that no other test shares. */
#ifndef TEST_GATE_FIXTURE_H
#define TEST_GATE_FIXTURE_H

#include "harness.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* For waits that should never time out. */
enum { PATIENT_MS = 120000 };

static char gate_name[64], gate_path[128];

static inline gpushim_gate_options gate_options(int ranks, int64_t timeout_ms) {
    if (!*gate_name) {
        snprintf(gate_name, sizeof gate_name, "test-%d", (int)getpid());
        snprintf(gate_path, sizeof gate_path, "/dev/shm/gpushim-gate-%u-%s", geteuid(), gate_name);
    }
    return (gpushim_gate_options){.size = sizeof(gpushim_gate_options),
                                  .name = gate_name,
                                  .ranks = ranks,
                                  .timeout_ms = timeout_ms};
}

static inline gpushim_gate *join(int ranks, int rank, int64_t timeout_ms) {
    gpushim_gate_options options = gate_options(ranks, timeout_ms);
    gpushim_gate *gate;
    assert_ok(gpushim_gate_open(&options, rank, &gate));
    return gate;
}

static inline bool gate_file_exists(void) {
    return access(gate_path, F_OK) == 0;
}

/* The child has the same gate name, and does not outlive a failed test. */
static inline pid_t fork_rank(void) {
    gate_options(1, 0);
    pid_t child = fork();
    require(child >= 0);
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

static inline int status_of(pid_t child) {
    int status;
    require(waitpid(child, &status, WUNTRACED) == child);
    return status;
}

static inline void kill_rank(pid_t child) {
    kill(child, SIGKILL);
    require(WIFSIGNALED(status_of(child)));
}

#endif
