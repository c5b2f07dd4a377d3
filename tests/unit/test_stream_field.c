#include "cuda_fixture.h"

static void *stream;

static void start(const char *machine, const char *changes) {
    use_machine(machine, "%s", changes);
    select_device(0);
    stream = new_stream();
}

struct driver {
    int version, offset;
    bool jetson;
};

static void confine_change_and_lift(const void *argument) {
    const struct driver *driver = argument;
    char changes[160];
    snprintf(changes, sizeof changes,
             "version=%d,offset=%d,attribute18=%d,attribute120=0,fragile=1%s", driver->version,
             driver->offset, driver->jetson,
             driver->offset == 0x128 ? ",attribute75=6,attribute76=2,attribute16=54" : "");
    start("a100-cuda-11.1", changes);
    bool tx2 = driver->offset == 0x128;
    assert_ok(confine(stream, "0,4-7"));
    assert_runs_on(stream, tx2 ? "0,4-7" : "0-1,8-15");
    assert_ok(confine(stream, "31-32,53"));
    assert_runs_on(stream, tx2 ? "31-32,53" : "62-65,106-107");
    assert_ok(gpushim_stream_clear_partition(stream));
    assert_runs_on(stream, tx2 ? "0-53" : "0-107");
}

TEST(every_offset_of_the_table_confines_changes_and_lifts) {
    static const struct driver drivers[] = {
        {8000, 0xec, 0},   {9000, 0x130, 0},  {9010, 0x130, 0},  {9020, 0x140, 0},
        {10000, 0x244, 0}, {10010, 0x244, 0}, {10020, 0x244, 0}, {11000, 0x274, 0},
        {11010, 0x2c4, 0}, {11020, 0x37c, 0}, {11030, 0x37c, 0}, {11040, 0x37c, 0},
        {11050, 0x37c, 0}, {11060, 0x38c, 0}, {11070, 0x3c4, 0}, {11080, 0x47c, 0},
        {12000, 0x4cc, 0}, {12010, 0x4cc, 0}, {12020, 0x4e4, 0}, {12030, 0x49c, 0},
        {12040, 0x4ac, 0}, {12050, 0x4ec, 0}, {12060, 0x4ec, 0}, {12070, 0x4fc, 0},
        {12080, 0x4fc, 0}, {13000, 0x51c, 0}, {13010, 0x52c, 0}, {13020, 0x604, 0},
        {9000, 0x128, 1},  {10020, 0x24c, 1}, {11040, 0x394, 1}, {12020, 0x50c, 1},
        {12040, 0x4c4, 1}, {12050, 0x50c, 1}, {12060, 0x514, 1}, {13000, 0x53c, 1},
        {13000, 0x54c, 1}};
    for (size_t i = 0; i < COUNT(drivers); i++)
        in_child(confine_change_and_lift, &drivers[i]);
}

static void try_every_size(const void *changes) {
    start("b200-cuda-13.1", changes);
    int count, per_tpc;
    assert_ok(gpushim_device_tpcs(gpu(GPUSHIM_NVIDIA, 0), &count, &per_tpc));
    for (int first = 0; first < count; first++) {
        char list[32];
        snprintf(list, sizeof list, "%d-%d", first, count - 1);
        assert_ok(confine(stream, list));
        unsigned char seen[FAKE_MOST_SMS];
        assert_ok(gpushim_stream_observe(stream, seen, sizeof seen));
        for (int sm = 0; sm < FAKE_MOST_SMS; sm++)
            assert_int_equal(seen[sm], sm >= first * per_tpc && sm < count * per_tpc);
    }
}

TEST(every_size_is_exact_on_gpus_of_any_tpc_count) {
    static const char *const gpus[] = {"attribute16=2",
                                       "attribute16=4",
                                       "attribute16=128",
                                       "attribute16=132",
                                       "attribute16=256",
                                       "reversed=1",
                                       "attribute16=20,attribute75=6,attribute76=1,attribute120=0"};
    for (size_t i = 0; i < COUNT(gpus); i++)
        in_child(try_every_size, gpus[i]);
}

TEST(a_mask_too_short_for_the_gpu_is_refused_unless_it_is_enough) {
    start("h200-cuda-13.0", "version=11080,offset=0x47c");
    assert_fails(confine(stream, "0-9"), GPUSHIM_ERROR_UNSUPPORTED, "off TPC 64");
    assert_runs_on(stream, "0-131");
    assert_ok(confine(stream, "0-9,64-65"));
    assert_runs_on(stream, "0-19,128-131");
}

TEST(a_busy_neighbour_does_not_spoil_the_probe) {
    start("h200-cuda-13.0", "busy_tpc=5");
    assert_ok(confine(stream, "5"));
    assert_runs_on(stream, "10-11");
}

static void expect_refusal(const void *argument) {
    const char *const *row = argument;
    start("h200-cuda-13.0", row[0]);
    unsigned char before[FAKE_STREAM_BYTES];
    memcpy(before, *(void **)stream, sizeof before);
    assert_fails(confine(stream, "0"), GPUSHIM_ERROR_UNCONFIRMED, row[1]);
    assert_memory_equal(before, *(void **)stream, sizeof before);
    assert_int_equal(fake_cuda_live_objects(), 1);
}

TEST(an_unconfirmed_driver_gets_an_error_and_an_untouched_stream) {
    setenv("GPUSHIM_HELPER", "/nonexistent", 1);
    static const char *const rows[][2] = {
        {"version=14000,fragile=1", "no offset for CUDA 14.0"},
        {"offset=0x600,fragile=1," IN_THE_TABLE, "lacks the landmark"},
        {"version=12060,offset=0x600,attribute18=1", "failed the probe"},
#ifdef __aarch64__
        {"fragile=1", "no offset for CUDA 13.0 on aarch64"},
#else
        {"offset=0x600,dirty=0x520,decoy=0x51c,fragile=1", "not blank"},
        {"version=12080,offset=0x600", "failed the probe"},
        {"version=12080,offset=0x4f8", "failed the probe"},
        {"version=12080,offset=0x4fc,flagged=0", "failed the probe"},
#endif
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        in_child(expect_refusal, rows[i]);
}

TEST(the_probe_leaves_nothing_behind_and_runs_once) {
    setenv("GPUSHIM_HELPER", "/nonexistent", 1);
    start("h200-cuda-13.0", IN_THE_TABLE);
    void *other = new_stream(), *current;
    cuCtxSetCurrent(NULL);
    assert_ok(confine(stream, "0"));
    assert_string_equal(gpushim_last_error(), "");
    cuCtxGetCurrent(&current);
    assert_null(current);
    assert_int_equal(fake_cuda_live_objects(), 2);
    assert_int_equal(fake_cuda_context_references(0), 1);
    assert_runs_on(other, "0-131");
    int calls = fake_cuda_calls("cuLaunchKernel");
    assert_ok(confine(other, "1"));
    assert_int_equal(fake_cuda_calls("cuLaunchKernel"), calls);
    cuStreamDestroy_v2(other);
}

TEST(changing_a_partition_calls_no_driver) {
    start("h200-cuda-13.0", "");
    gpushim_partition *both[] = {tpcs("0-3"), tpcs("40")};
    for (int round = 0, calls = 0; round < 4; round++) {
        assert_ok(gpushim_stream_set_partition(stream, both[round % 2], GPUSHIM_NO_CLUSTERS));
        assert_true(round < 2 || fake_cuda_calls("*") == calls);
        calls = fake_cuda_calls("*");
    }
    assert_runs_on(stream, "80-81");
    gpushim_partition_destroy(both[0]);
    gpushim_partition_destroy(both[1]);
}

TEST(another_gpus_stream_at_an_old_address_is_checked_again) {
    start("h200-cuda-13.0", "devices=2");
    gpushim_partition *partition = tpcs("0");
    assert_ok(gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS));
    cuStreamDestroy_v2(stream);
    select_device(1);
    assert_ptr_equal(new_stream(), stream);
    assert_runs_on(stream, "0-131");
    assert_fails(gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS),
                 GPUSHIM_ERROR_INVALID_ARGUMENT, "stream belongs to GPU 1");
    gpushim_partition_destroy(partition);
}

TEST(green_streams_are_refused) {
    start("h200-cuda-13.0", "");
    void *green = new_green_stream();
    assert_fails(confine(green, "0"), GPUSHIM_ERROR_UNSUPPORTED, "green context");
    assert_runs_on(green, FIRST_GPC_SMS);
    cuStreamDestroy_v2(green);
}

static void fail_one_call(const void *nth) {
    start("h200-cuda-13.0", "attribute16=8," IN_THE_TABLE);
    gpushim_partition *partition = tpcs("1");
    char failure[32];
    snprintf(failure, sizeof failure, "*#%d=2", fake_cuda_calls("*") + *(const int *)nth);
    inject(failure);
    if (gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS))
        assert_runs_on(stream, "0-7");
    inject("");
    assert_int_equal(fake_cuda_live_objects(), 1);
    assert_int_equal(fake_cuda_context_references(0), 1);
    assert_ok(gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS));
    assert_runs_on(stream, "2-3");
    gpushim_partition_destroy(partition);
}

TEST(a_failed_driver_call_leaks_nothing_and_the_next_try_works) {
    setenv("GPUSHIM_HELPER", "/nonexistent", 1);
    for (int nth = 1; nth <= 20; nth++)
        in_child(fail_one_call, &nth);
}

static void rebind_shared_stream(int thread) {
    for (int i = 0; i < 200; i++)
        assert_ok(confine(stream, thread % 2 ? "0" : "65"));
}

TEST(threads_that_confine_one_stream_leave_one_of_their_sets) {
    start("h200-cuda-13.0", "");
    in_threads(8, rebind_shared_stream);
    const char *sms = fake_cuda_run(stream);
    assert_true(strcmp(sms, "0-1") == 0 || strcmp(sms, "130-131") == 0);
}

TEST(observing_refuses_a_short_array_and_a_capture) {
    start("h200-cuda-13.0", "");
    void *graph;
    require(cuStreamBeginCapture_v2(stream, 0) == 0);
    unsigned char seen[132];
    assert_fails(gpushim_stream_observe(stream, seen, 64), GPUSHIM_ERROR_INVALID_ARGUMENT,
                 "132 SMs");
    assert_fails(gpushim_stream_observe(stream, seen, 132), GPUSHIM_ERROR_UNSUPPORTED, "capturing");
    require(cuStreamEndCapture(stream, &graph) == 0);
    cuGraphDestroy(graph);
}
