// Times gpushim against a baseline, in alternating rounds of one run. A missed target is printed
// and does not change the exit status, which says only whether the measurement could be made.
#ifndef GPUSHIM_BENCH_BENCH_H
#define GPUSHIM_BENCH_BENCH_H

#include "check.h"

#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <vector>

#define CHECK_DRIVER(call) check_driver((call), #call)

inline void check_driver(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS)
        return;
    const char *text = nullptr;
    const bool known = cuGetErrorString(result, &text) == CUDA_SUCCESS;
    stop(result == CUDA_ERROR_NOT_SUPPORTED, call, known ? text : "unknown error");
}

/** Makes the optimiser believe that a value is read. */
template <typename Value> inline void keep(const Value &value) {
    asm volatile("" : : "m"(value) : "memory");
}

/** The mean time of `call(index)`, in nanoseconds, over `calls` calls in a row. */
template <typename Call> double nanoseconds_per_call(int calls, Call call) {
    const auto start = std::chrono::steady_clock::now();
    for (int index = 0; index < calls; index++)
        call(index);
    const auto end = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::nano>(end - start).count() / calls;
}

inline double median(std::vector<double> samples) {
    const auto middle = samples.begin() + (samples.end() - samples.begin()) / 2;
    std::nth_element(samples.begin(), middle, samples.end());
    return *middle;
}

/** Nanoseconds for one operation. */
struct Medians {
    double ours;
    double baseline;
};

/** `ours` and `baseline` each take one sample and return it. They take turns to go first, and a
 * tenth as many rounds again are run beforehand to warm up. */
template <typename Ours, typename Baseline>
Medians compare(int rounds, Ours ours, Baseline baseline) {
    std::vector<double> our_samples;
    std::vector<double> baseline_samples;
    for (int round = -rounds / 10; round < rounds; round++) {
        if (round == 0) {
            our_samples.clear();
            baseline_samples.clear();
        }
        if (round % 2 == 0) {
            our_samples.push_back(ours());
            baseline_samples.push_back(baseline());
        } else {
            baseline_samples.push_back(baseline());
            our_samples.push_back(ours());
        }
    }
    return {median(our_samples), median(baseline_samples)};
}

inline void print_medians(const char *ours, const char *baseline, Medians medians) {
    printf("%s: %.2f ns; %s: %.2f ns; ", ours, medians.ours, baseline, medians.baseline);
}

/** Reports against a target of costing at most `limit` times the baseline. */
inline void report_overhead(const char *ours, const char *baseline, Medians medians, double limit) {
    const double ratio = medians.ours / medians.baseline;
    print_medians(ours, baseline, medians);
    printf("ratio %.3f, target at most %.2f: %s\n", ratio, limit,
           ratio <= limit ? "met" : "missed");
}

/** Reports against a target of being at least `goal` times as fast as the baseline. */
inline void report_speedup(const char *ours, const char *baseline, Medians medians, double goal) {
    const double ratio = medians.baseline / medians.ours;
    print_medians(ours, baseline, medians);
    printf("%.2f times faster, target at least %g: %s\n", ratio, goal,
           ratio >= goal ? "met" : "missed");
}

/** The lower and the upper half of a GPU's TPCs. */
struct Halves {
    gpushim_partition *half[2] = {};

    explicit Halves(gpushim_device *device) {
        int tpc_count = 0;
        CHECK(gpushim_device_tpcs(device, &tpc_count, nullptr));
        if (tpc_count < 2)
            stop(true, "halving the GPU", "that needs at least 2 TPCs");
        half[0] = make_partition(device, 0, tpc_count / 2 - 1);
        half[1] = make_partition(device, tpc_count / 2, tpc_count - 1);
    }
    ~Halves() {
        gpushim_partition_destroy(half[0]);
        gpushim_partition_destroy(half[1]);
    }
    Halves(const Halves &) = delete;
    Halves &operator=(const Halves &) = delete;
};

/** Stops unless the stream runs on exactly the partition: a no-op would be fast too. */
inline void require_confined(gpushim_device *device, cudaStream_t stream,
                             const gpushim_partition *partition) {
    int sm_count = 0;
    CHECK(gpushim_device_attribute(device, GPUSHIM_ATTRIBUTE_SM_COUNT, &sm_count));
    std::vector<unsigned char> seen(sm_count);
    CHECK(gpushim_stream_observe(stream, seen.data(), seen.size()));
    for (int sm = 0; sm < sm_count; sm++)
        if (seen[sm] != gpushim_partition_has_sm(partition, sm))
            stop(false, gpushim_partition_list(partition),
                 "the stream did not run on exactly these TPCs; measure on an idle GPU");
}

#endif
