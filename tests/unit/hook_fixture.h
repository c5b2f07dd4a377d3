/* Set-up that the tests of calibration, the hook, the guard and graphs share. */
#ifndef TEST_HOOK_FIXTURE_H
#define TEST_HOOK_FIXTURE_H

#include "cuda_fixture.h"

#define ALL_SMS "0-131"
#define LEGACY_STREAM ((void *)1)
#define PER_THREAD_STREAM ((void *)2)

/* Starts an H200 with these changes, and gives a stream on it. */
static inline void *start_h200(const char *changes) {
    static void *stream; /* static, so that a leak checker still sees it at exit */
    use_machine("h200-cuda-13.0", "%s", changes);
    select_device(0);
    return stream = new_stream();
}

static inline gpushim_status with_tpcs(gpushim_status (*set)(const gpushim_partition *),
                                       const char *list) {
    gpushim_partition *partition = tpcs(list);
    gpushim_status status = set(partition);
    gpushim_partition_destroy(partition);
    return status;
}

static inline gpushim_status confine_process(const char *list) {
    return with_tpcs(gpushim_process_set_partition, list);
}

static inline gpushim_status confine_next(const char *list) {
    return with_tpcs(gpushim_next_launch_set_partition, list);
}

static inline void lift_process(void) {
    assert_ok(gpushim_process_clear_partition(gpu(GPUSHIM_NVIDIA, 0)));
}

static inline void install_hook(void) {
    assert_ok(gpushim_guard_enable(gpu(GPUSHIM_NVIDIA, 0), GPUSHIM_GUARD_ON));
}

static inline gpushim_guard_report guard_report(void) {
    gpushim_guard_report report = {.size = sizeof report};
    assert_ok(gpushim_guard_read(gpu(GPUSHIM_NVIDIA, 0), &report));
    return report;
}

static inline gpushim_topology topology_of(int ordinal) {
    gpushim_topology topology = {.size = sizeof topology};
    assert_ok(gpushim_device_topology(gpu(GPUSHIM_NVIDIA, ordinal), &topology));
    return topology;
}

/* A set of TPCs, and its SMs as the fake lists them. */
struct choice {
    char tpcs[1024], sms[1024];
};

static inline unsigned next_random(uint64_t *seed) {
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(*seed >> 33);
}

static inline void append_range(char list[1024], int first, int last) {
    size_t used = strlen(list);
    snprintf(list + used, 1024 - used, first == last ? "%s%d" : "%s%d-%d", used ? "," : "", first,
             last);
}

/* Never empty, and of any density. */
static inline struct choice random_choice(uint64_t *seed) {
    int count, per_tpc;
    assert_ok(gpushim_device_tpcs(gpu(GPUSHIM_NVIDIA, 0), &count, &per_tpc));
    unsigned percent = next_random(seed) % 101;
    int certain = (int)(next_random(seed) % (unsigned)count);
    struct choice choice = {"", ""};
    for (int tpc = 0, first = 0; tpc <= count; tpc++) {
        if (tpc < count && (tpc == certain || next_random(seed) % 100 < percent))
            continue;
        if (first < tpc) {
            append_range(choice.tpcs, first, tpc - 1);
            append_range(choice.sms, first * per_tpc, tpc * per_tpc - 1);
        }
        first = tpc + 1;
    }
    return choice;
}

#endif
