#include "cuda_fixture.h"

static int attribute(gpushim_attribute which) {
    int value = -1;
    assert_ok(gpushim_device_attribute(gpu(GPUSHIM_NVIDIA, 0), which, &value));
    return value;
}

static gpushim_status ask(gpushim_attribute which) {
    int value;
    return gpushim_device_attribute(gpu(GPUSHIM_NVIDIA, 0), which, &value);
}

TEST(attributes_are_the_drivers) {
    use_machine("h200-cuda-13.0", "");
    static const int expected[] = {132, 32, 9, 0, 1024, 2048, 49152, 232448, 233472, 1, 1, 1, 1, 0};
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_int_equal(attribute((gpushim_attribute)i), expected[i]);
    assert_null(gpushim_attribute_name((gpushim_attribute)COUNT(expected)));
    assert_string_equal(gpushim_device_architecture(gpu(GPUSHIM_NVIDIA, 0)), "sm_90");
    assert_contains(gpushim_device_name(gpu(GPUSHIM_NVIDIA, 0)), "H200");
}

TEST(the_driver_is_asked_once_for_each_device) {
    use_machine("b200-cuda-13.1", "devices=2,gpu1.attribute16=20,attribute38=-5");
    gpushim_device *second = gpu(GPUSHIM_NVIDIA, 1);
    int before = fake_cuda_calls("cuDeviceGetAttribute"), value;
    for (int i = 0; i < 3; i++) {
        assert_int_equal(attribute(GPUSHIM_ATTRIBUTE_SM_COUNT), 148);
        assert_ok(gpushim_device_vendor_attribute(second, 16, &value));
        assert_int_equal(value, 20);
        assert_ok(gpushim_device_vendor_attribute(second, 38, &value));
        assert_int_equal(value, -5);
    }
    assert_int_equal(fake_cuda_calls("cuDeviceGetAttribute") - before, 3);
}

TEST(the_compute_mode_is_not_cached) {
    for (int mode = 0, value; mode < 2; mode++) {
        use_machine("b200-cuda-13.1", "attribute20=%d", mode);
        assert_ok(gpushim_device_vendor_attribute(gpu(GPUSHIM_NVIDIA, 0), 20, &value));
        assert_int_equal(value, mode);
    }
}

TEST(before_11_2_memory_pools_are_false_without_asking) {
    use_machine("a100-cuda-11.1", "");
    inject("cuDeviceGetAttribute@115=999");
    assert_int_equal(attribute(GPUSHIM_ATTRIBUTE_MEMORY_POOLS), 0);
    assert_int_equal(attribute(GPUSHIM_ATTRIBUTE_CLUSTER_LAUNCH), 0);
    assert_int_equal(attribute(GPUSHIM_ATTRIBUTE_TENSOR_MAPS), 0);
}

TEST(from_11_2_a_failing_pool_query_is_a_failure) {
    use_machine("a100-cuda-11.1", "version=11020");
    assert_fails(ask(GPUSHIM_ATTRIBUTE_MEMORY_POOLS), GPUSHIM_ERROR_DRIVER, "attribute 115");
    use_machine("a100-cuda-11.1", "version=11020,attribute115=1");
    assert_int_equal(attribute(GPUSHIM_ATTRIBUTE_MEMORY_POOLS), 1);
}

TEST(an_override_forces_the_pool_fallback) {
    use_machine("b200-cuda-13.1", "");
    setenv("GPUSHIM_QUIRKS", "memory-pool-query-unsupported=on", 1);
    assert_int_equal(attribute(GPUSHIM_ATTRIBUTE_MEMORY_POOLS), 0);
}

TEST(other_failures_are_reported_and_not_remembered) {
    use_machine("b200-cuda-13.1", "");
    inject("cuDeviceGetAttribute@16=1,cuDeviceGetAttribute@97=1");
    assert_fails(ask(GPUSHIM_ATTRIBUTE_SM_COUNT), GPUSHIM_ERROR_DRIVER, "INVALID_VALUE");
    assert_fails(ask(GPUSHIM_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK_OPTIN), GPUSHIM_ERROR_DRIVER, "97");
    assert_fails(ask((gpushim_attribute)99), GPUSHIM_ERROR_INVALID_ARGUMENT, "99");
    inject("");
    assert_int_equal(attribute(GPUSHIM_ATTRIBUTE_SM_COUNT), 148);
}

TEST(a_stream_gives_its_own_device_and_leaves_the_current_one) {
    use_machine("b200-cuda-13.1", "devices=2");
    select_device(1);
    void *stream = new_stream(), *mine = select_device(0), *current;
    gpushim_device *device;
    assert_ok(gpushim_device_of_stream(GPUSHIM_NVIDIA, stream, &device));
    assert_int_equal(gpushim_device_ordinal(device), 1);
    cuCtxGetCurrent(&current);
    assert_ptr_equal(current, mine);
    assert_ok(gpushim_device_of_stream(GPUSHIM_NVIDIA, NULL, &device));
    assert_int_equal(gpushim_device_ordinal(device), 0);
    cuCtxSetCurrent(NULL);
    assert_fails(gpushim_device_of_stream(GPUSHIM_NVIDIA, NULL, &device), GPUSHIM_ERROR_DRIVER,
                 "cudaSetDevice");
    cuStreamDestroy_v2(stream);
}

static void query_everything(int thread) {
    (void)thread;
    for (int i = 0; gpushim_attribute_name((gpushim_attribute)i); i++)
        assert_ok(ask((gpushim_attribute)i));
    for (size_t i = 0; gpushim_quirk_at(i); i++) {
        gpushim_verdict verdict;
        const char *reason;
        assert_ok(
            gpushim_device_verdict(gpu(GPUSHIM_NVIDIA, 0), gpushim_quirk_at(i), &verdict, &reason));
        assert_true(*reason);
    }
}

TEST(racing_first_queries_agree_and_create_no_context) {
    use_machine("b200-cuda-13.1", "");
    in_threads(8, query_everything);
    assert_int_equal(fake_cuda_calls("cuInit"), 1);
    assert_int_equal(fake_cuda_calls("cuDevicePrimaryCtxRetain"), 0);
    int calls = fake_cuda_calls("*");
    query_everything(0);
    assert_int_equal(fake_cuda_calls("*"), calls);
}

TEST(gathering_makes_a_context_only_when_allowed_and_gives_it_back) {
    use_machine("b200-cuda-13.1", "");
    const gpushim_quirk *quirk = gpushim_quirk_find("tma-small-tensor-overfetch");
    gpushim_facts *facts;
    assert_ok(gpushim_facts_create(&facts));
    assert_ok(gpushim_facts_gather(facts, gpu(GPUSHIM_NVIDIA, 0), 0));
    assert_string_equal(gpushim_facts_get(facts, "driver_api"), "13.1");
    assert_int_equal(gpushim_facts_probe(facts, quirk), GPUSHIM_PROBE_NOT_RUN);
    assert_ok(gpushim_facts_gather(facts, gpu(GPUSHIM_NVIDIA, 0), GPUSHIM_GATHER_WITH_CONTEXT));
    assert_int_equal(gpushim_facts_probe(facts, quirk), GPUSHIM_PROBE_FOUND_BUG);
    assert_int_equal(fake_cuda_context_references(0), 0);
    gpushim_facts_destroy(facts);
}
