// Child processes, for what one process cannot do twice: calibrate, or be without the hook. The
// parent must never call CUDA, which does not survive a fork.
#ifndef GPUSHIM_BENCH_PROCESSES_H
#define GPUSHIM_BENCH_PROCESSES_H

#include "check.h"

#include <cerrno>
#include <filesystem>
#include <string>

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

template <typename Body> pid_t start_child(Body body) {
    (void)fflush(nullptr);
    const pid_t child = fork();
    if (child < 0)
        stop(false, "fork", strerror(errno));
    if (child == 0)
        exit(body());
    return child;
}

inline int wait_for_child(pid_t child) {
    int status = 0;
    if (waitpid(child, &status, 0) != child)
        stop(false, "waitpid", strerror(errno));
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    (void)fprintf(stderr, "failed: a child process ended by signal %d\n", WTERMSIG(status));
    return EXIT_FAILURE;
}

/** Runs `body` in a process of its own, and returns its exit status. */
template <typename Body> int run_in_child(Body body) {
    return wait_for_child(start_child(body));
}

/** Runs `body(folder)` in a child whose GPUSHIM_CACHE is a new folder, which is then removed. */
template <typename Body> int with_fresh_cache(Body body) {
    std::string folder = std::filesystem::temp_directory_path() / "gpushim-cache-XXXXXX";
    if (!mkdtemp(folder.data()))
        stop(false, folder.c_str(), strerror(errno));
    const int status = run_in_child([&] {
        setenv("GPUSHIM_CACHE", folder.c_str(), 1);
        return body(folder);
    });
    std::filesystem::remove_all(folder);
    return status;
}

struct Request {
    int task = 0;
    int value = 0;
};

/** A worker's end of its connection. */
struct Channel {
    int descriptor;

    /** Answers each request with the number that `answer` returns, until the parent hangs up. */
    template <typename Answer> void serve(Answer answer) const {
        Request request;
        while (recv(descriptor, &request, sizeof request, MSG_WAITALL) == sizeof request) {
            const double reply = answer(request);
            (void)fflush(stdout);
            if (send(descriptor, &reply, sizeof reply, MSG_NOSIGNAL) != sizeof reply)
                return;
        }
    }
};

/** A child that takes one sample at a time. If it stops, so does the parent, with its status. */
class Worker {
  public:
    template <typename Body> explicit Worker(Body body) {
        int ends[2] = {};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
            stop(false, "socketpair", strerror(errno));
        child = start_child([&] {
            close(ends[0]);
            body(Channel{ends[1]});
            return EXIT_SUCCESS;
        });
        close(ends[1]);
        descriptor = ends[0];
    }
    ~Worker() {
        shutdown(descriptor, SHUT_RDWR); // Later workers hold copies, so closing is not enough.
        close(descriptor);
        wait_for_child(child);
    }
    Worker(const Worker &) = delete;
    Worker &operator=(const Worker &) = delete;

    double ask(Request request) const {
        double reply = 0;
        if (send(descriptor, &request, sizeof request, MSG_NOSIGNAL) != sizeof request ||
            recv(descriptor, &reply, sizeof reply, MSG_WAITALL) != sizeof reply)
            exit(wait_for_child(child) == STATUS_SKIPPED ? STATUS_SKIPPED : EXIT_FAILURE);
        return reply;
    }

  private:
    pid_t child;
    int descriptor;
};

#endif
