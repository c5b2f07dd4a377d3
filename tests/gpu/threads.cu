// Threads that change partitions and launch never run outside a set that they asked for.
#include "rig.h"

#include <atomic>
#include <chrono>
#include <thread>

using Clock = std::chrono::steady_clock;

constexpr int thread_count = 8;
constexpr int batch = 8; // Launches in flight, so that a partition changes under queued work.

enum Way { OWN_STREAM, NEXT_LAUNCH, SHARED_STREAM, NEXT_ON_SHARED_STREAM, PROCESS };

struct Shared {
    const Rig &rig;
    cudaStream_t stream = make_stream();
    std::vector<Set> sets = {}; // All that any thread asks for on the shared stream.
    std::atomic<long> launches = 0;
    std::atomic<long> strays = 0;
};

struct Racer {
    Shared &shared;
    int number;
    Random random = Random(number);
    cudaStream_t own = make_stream();
    cudaStream_t plain = make_stream();
    Marks marks[batch] = {};

    cudaStream_t ask(Way way, const Set &set) {
        if (way == OWN_STREAM)
            confine(own, set);
        else if (way == SHARED_STREAM)
            confine(shared.stream, shared.sets[random() % shared.sets.size()]);
        else if (way == PROCESS)
            REQUIRE(gpushim_process_set_partition(set.get()));
        else
            REQUIRE(gpushim_next_launch_set_partition(set.get()));
        if (way == PROCESS)
            return plain;
        return way == OWN_STREAM || way == NEXT_LAUNCH ? own : shared.stream;
    }

    // Another thread may rebind the shared stream first, but a blend of two sets is never right.
    void judge(Way way, const Sms &seen, const Set &asked) const {
        const auto holds = [&](const Set &set) { return is_inside(seen, set.sms); };
        shared.launches++;
        if (way == SHARED_STREAM ? std::any_of(shared.sets.begin(), shared.sets.end(), holds)
                                 : holds(asked))
            return;
        if (shared.strays++ < 5)
            printf("thread %d, way %d: ran on SMs %s; its own set was %s\n", number, way,
                   describe(seen).c_str(), describe(asked.sms).c_str());
    }

    void run_batch(bool hooked) {
        // Only thread 0 changes the process's partition, so it knows what to expect.
        const unsigned way_count = !hooked ? 1 : number == 0 ? PROCESS + 1 : PROCESS;
        Way ways[batch];
        Set sets[batch];
        for (int index = 0; index < batch; index++) {
            ways[index] = static_cast<Way>(random() % way_count);
            sets[index] = shared.rig.random_set(random);
            cudaStream_t stream = ask(ways[index], sets[index]);
            mark_sms<<<2 * shared.rig.topology.sm_count, 128, 0, stream>>>(marks[index].seen, 2000);
            CHECK_CUDA(cudaGetLastError());
        }
        for (cudaStream_t stream : {own, plain, shared.stream})
            CHECK_CUDA(cudaStreamSynchronize(stream));
        for (int index = 0; index < batch; index++)
            judge(ways[index], marks[index].take(), sets[index]);
    }
};

static void race(Shared &shared, bool hooked, double seconds) {
    const auto end = Clock::now() + std::chrono::duration<double>(seconds);
    std::vector<std::thread> threads;
    shared.launches = 0;
    threads.reserve(thread_count);
    for (int number = 0; number < thread_count; number++) {
        threads.emplace_back([&, number] {
            CHECK_CUDA(cudaSetDevice(0));
            Racer racer = {shared, number};
            do
                racer.run_batch(hooked);
            while (Clock::now() < end && shared.strays == 0);
            CHECK_CUDA(cudaStreamDestroy(racer.own));
            CHECK_CUDA(cudaStreamDestroy(racer.plain));
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    const std::string claim = std::to_string(shared.launches) + " launches of " +
                              std::to_string(thread_count) + " threads kept to their sets, " +
                              (hooked ? "hooked" : "with no hook");
    expect(shared.strays == 0, claim);
    passed(claim);
}

int main(int argc, char **argv) {
    char *rest = nullptr;
    const double seconds = argc > 1 ? strtod(argv[1], &rest) : 30;
    if (argc > 2 || (rest && *rest) || !(seconds > 0 && seconds <= 3600)) {
        (void)fprintf(stderr, "usage: %s [SECONDS, above 0 and up to 3600; default 30]\n", argv[0]);
        return STATUS_BAD_CALL;
    }
    const Rig rig;
    Shared shared = {rig};
    race(shared, false, seconds / 2);

    rig.hook();
    Random random(thread_count);
    for (int index = 0; index < thread_count; index++)
        shared.sets.push_back(rig.random_set(random, rig.topology.tpc_count / 3));
    race(shared, true, seconds / 2);
}
