#include "cuda_fixture.h"

#include "device/device.h"

/* The fake's first GPC, which is also its first co-scheduled group. */
#define FIRST_GPC "0,8,16,24"
#define FIRST_GPC_SMS "0-1,16-17,32-33,48-49"
#define NO_FIELD "offset=0x900,landmark=0"

static gpushim_stream *stream;

static gpushim_status create(const char *list, gpushim_backend backend, unsigned flags) {
    gpushim_partition *partition = tpcs(list);
    const gpushim_stream_options options = {sizeof options, backend, -1, flags};
    gpushim_status status = gpushim_stream_create(partition, &options, &stream);
    gpushim_partition_destroy(partition);
    return status;
}

static gpushim_status create_green(const char *list, unsigned flags) {
    return create(list, GPUSHIM_BACKEND_GREEN_CONTEXT, flags);
}

static void assert_nothing_left(void) {
    void *current = &current;
    assert_int_equal(cuCtxGetCurrent(&current), 0);
    assert_null(current);
    assert_int_equal(fake_cuda_live_objects(), 0);
    assert_int_equal(fake_cuda_context_references(0), 0);
}

static void check_and_destroy(gpushim_backend backend, const char *list, const char *sms) {
    assert_int_equal(gpushim_stream_backend(stream), backend);
    assert_string_equal(gpushim_partition_list(gpushim_stream_partition(stream)), list);
    assert_int_equal(fake_cuda_context_references(0), 1);
    assert_runs_on(gpushim_stream_handle(stream), sms);
    gpushim_stream_destroy(stream);
    assert_nothing_left();
}

TEST(the_default_is_the_field_and_needs_no_context_of_the_callers) {
    use_machine("h200-cuda-13.0", "");
    gpushim_partition *partition = tpcs("0,3,8,16,24");
    assert_ok(gpushim_stream_create(partition, NULL, &stream));
    gpushim_partition_destroy(partition);
    check_and_destroy(GPUSHIM_BACKEND_STREAM_FIELD, "0,3,8,16,24", "0-1,6-7,16-17,32-33,48-49");
    assert_string_equal(gpushim_last_error(), "");
}

TEST(a_partition_too_scattered_for_clusters_is_refused_without_a_fallback) {
    use_machine("h200-cuda-13.0", "");
    assert_fails(create("0-3", GPUSHIM_BACKEND_AUTO, 0), GPUSHIM_ERROR_UNSUPPORTED, "cluster");
    assert_null(stream);
    assert_int_equal(fake_cuda_calls("cuGreenCtxCreate"), 0);
    assert_ok(create("0-3", GPUSHIM_BACKEND_AUTO, GPUSHIM_NO_CLUSTERS));
    check_and_destroy(GPUSHIM_BACKEND_STREAM_FIELD, "0-3", "0-7");
}

TEST(without_a_field_only_auto_falls_back_and_leaves_no_message) {
    use_machine("h200-cuda-13.0", NO_FIELD);
    assert_ok(create(FIRST_GPC, GPUSHIM_BACKEND_AUTO, 0));
    check_and_destroy(GPUSHIM_BACKEND_GREEN_CONTEXT, FIRST_GPC, FIRST_GPC_SMS);
    assert_string_equal(gpushim_last_error(), "");
    assert_int_equal(create(FIRST_GPC, GPUSHIM_BACKEND_STREAM_FIELD, 0), GPUSHIM_ERROR_UNCONFIRMED);
    assert_nothing_left();
}

TEST(when_both_fail_the_message_gives_both_causes) {
    use_machine("h200-cuda-13.0", NO_FIELD);
    assert_int_not_equal(create(FIRST_GPC, GPUSHIM_BACKEND_STREAM_FIELD, 0), GPUSHIM_OK);
    char first_cause[200];
    snprintf(first_cause, sizeof first_cause, "%.199s", gpushim_last_error());
    inject("cuGreenCtxCreate=2");
    assert_fails(create(FIRST_GPC, GPUSHIM_BACKEND_AUTO, 0), GPUSHIM_ERROR_DRIVER,
                 "Green context: cuGreenCtxCreate");
    assert_contains(gpushim_last_error(), first_cause);
    assert_int_equal(gpushim_last_driver_code(), 2);
}

TEST(a_green_context_reports_the_whole_groups_that_it_got) {
    use_machine("h200-cuda-13.0", "");
    assert_ok(create_green("0-2,8,16,24", 0));
    assert_string_equal(fake_cuda_run_cluster(gpushim_stream_handle(stream), 8), FIRST_GPC_SMS);
    check_and_destroy(GPUSHIM_BACKEND_GREEN_CONTEXT, FIRST_GPC, FIRST_GPC_SMS);
    assert_ok(create_green("0-65", 0));
    check_and_destroy(GPUSHIM_BACKEND_GREEN_CONTEXT, "0-65", "0-131");
    assert_ok(create_green("1-2,64", GPUSHIM_NO_CLUSTERS));
    check_and_destroy(GPUSHIM_BACKEND_GREEN_CONTEXT, "1-2,64", "2-5,128-129");
    assert_int_equal(fake_cuda_calls("cuDevSmResourceSplitByCount"), 2);
}

TEST(a_green_context_never_calibrates) {
    use_machine("h200-cuda-13.0", "");
    assert_ok(create_green(FIRST_GPC, 0));
    gpushim_stream_destroy(stream);
    assert_null(gpu(GPUSHIM_NVIDIA, 0)->die);
    assert_int_equal(fake_cuda_calls("cuGetExportTable"), 0);
}

TEST(a_gpu_without_clusters_gets_the_finest_groups) {
    use_machine("orin-cuda-12.6", "");
    assert_ok(create_green("1,3", 0));
    check_and_destroy(GPUSHIM_BACKEND_GREEN_CONTEXT, "1,3", "2-3,6-7");
}

TEST(no_group_inside_is_an_error_and_the_remainder_alone_is_no_group) {
    use_machine("h200-cuda-13.0", "");
    assert_fails(create_green("0-7", 0), GPUSHIM_ERROR_UNSUPPORTED,
                 "pass GPUSHIM_NO_CLUSTERS for smaller groups, or use a larger partition");
    assert_fails(create_green("60-65", 0), GPUSHIM_ERROR_UNSUPPORTED, "inside TPCs 60-65");
    assert_nothing_left();
}

TEST(a_busy_sm_is_probed_until_it_is_seen) {
    use_machine("h200-cuda-13.0", "busy_tpc=8");
    assert_fails(create_green("0,16,24", 0), GPUSHIM_ERROR_UNSUPPORTED, "first is TPCs " FIRST_GPC);
}

TEST(a_subscriber_is_a_conflict_before_and_after_the_groups_are_known) {
    use_machine("h200-cuda-13.0", "");
    assert_ok(create_green(FIRST_GPC, 0));
    assert_int_equal(fake_cuda_attach_profiler(), 0);
    check_and_destroy(GPUSHIM_BACKEND_GREEN_CONTEXT, FIRST_GPC, FIRST_GPC_SMS);
    for (unsigned flags = 0; flags <= GPUSHIM_NO_CLUSTERS; flags++)
        assert_fails(create_green(FIRST_GPC, flags), GPUSHIM_ERROR_CONFLICT,
                     "launch hook or a profiler");
    assert_nothing_left();
}

TEST(a_driver_failure_leaks_nothing_and_is_not_remembered) {
    static const char *const functions[] = {
        "cuDeviceGetDevResource", "cuDevSmResourceSplitByCount", "cuDevResourceGenerateDesc",
        "cuGreenCtxCreate",       "cuGreenCtxStreamCreate",      "cuModuleLoadData",
        "cuLaunchKernel"};
    use_machine("h200-cuda-13.0", "");
    for (size_t i = 0; i < COUNT(functions); i++) {
        char failure[64];
        snprintf(failure, sizeof failure, "%s=2", functions[i]);
        inject(failure);
        assert_fails(create_green(FIRST_GPC, 0), GPUSHIM_ERROR_DRIVER, functions[i]);
        assert_nothing_left();
    }
    inject("cuStreamCreateWithPriority=2");
    assert_fails(create(FIRST_GPC, GPUSHIM_BACKEND_STREAM_FIELD, 0), GPUSHIM_ERROR_DRIVER,
                 "cuStreamCreateWithPriority");
    assert_ok(create_green(FIRST_GPC, 0));
    check_and_destroy(GPUSHIM_BACKEND_GREEN_CONTEXT, FIRST_GPC, FIRST_GPC_SMS);
}

static void use_a_green_stream(int index) {
    char list[16], sms[32];
    snprintf(list, sizeof list, "%d", index);
    snprintf(sms, sizeof sms, "%d-%d", 2 * index, 2 * index + 1);
    gpushim_partition *partition = tpcs(list);
    const gpushim_stream_options options = {sizeof options, GPUSHIM_BACKEND_GREEN_CONTEXT, 0,
                                            GPUSHIM_NO_CLUSTERS};
    gpushim_stream *mine;
    assert_ok(gpushim_stream_create(partition, &options, &mine));
    assert_runs_on(gpushim_stream_handle(mine), sms);
    gpushim_stream_destroy(mine);
    gpushim_partition_destroy(partition);
}

TEST(threads_share_one_split) {
    use_machine("h200-cuda-13.0", "");
    in_threads(8, use_a_green_stream);
    assert_int_equal(fake_cuda_calls("cuDevSmResourceSplitByCount"), 1);
    assert_nothing_left();
}

TEST(bad_arguments_are_named_and_null_streams_are_harmless) {
    const gpushim_status invalid = GPUSHIM_ERROR_INVALID_ARGUMENT;
    use_machine("h200-cuda-13.0", "");
    assert_fails(create("0", (gpushim_backend)4, 0), invalid, "backend is 4");
    assert_fails(create_green("0", 2), invalid, "flags is 0x2");
    assert_fails(create("0", GPUSHIM_BACKEND_CU_MASK, 0), GPUSHIM_ERROR_UNSUPPORTED,
                 "cu-mask back end is for AMD GPUs");
    gpushim_partition *partition = tpcs("0");
    assert_fails(gpushim_stream_create(partition, &(gpushim_stream_options){0}, &stream), invalid,
                 "size is 0");
    assert_fails(gpushim_stream_create(partition, NULL, NULL), invalid, "stream is NULL");
    assert_fails(gpushim_stream_create(NULL, NULL, &stream), invalid, "partition is NULL");
    gpushim_partition_destroy(partition);
    gpushim_stream_destroy(NULL);
    assert_null(gpushim_stream_handle(NULL));
    assert_null(gpushim_stream_partition(NULL));
    assert_string_equal(gpushim_backend_name(gpushim_stream_backend(NULL)), "auto");
}
