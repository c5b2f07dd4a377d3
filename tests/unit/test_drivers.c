#include "harness.h"

#include <dlfcn.h>

static gpushim_status count_gpus(void) {
    int count = -1;
    gpushim_status status = gpushim_device_count(GPUSHIM_NVIDIA, &count);
    assert_int_equal(count, status ? 0 : 1);
    return status;
}

static int encode(void) {
    _Alignas(128) char map[128];
    static const uint64_t dims[] = {16};
    static const uint32_t box[] = {16}, steps[] = {1};
    return gpushim_tensor_map_encode_tiled((void *)map, 0, 1, NULL, dims, NULL, box, steps, 0, 0, 0,
                                           0);
}

static void use_cuda(const char *folder, const char *machine, const char *changes) {
    char path[64];
    snprintf(path, sizeof path, "%s/libcuda.so.1", folder);
    use_machine(machine, "%s", changes);
    load_fake(path);
    load_fake("cuda/libnvidia-ml.so.1");
}

TEST(no_driver_is_named_with_the_remedy) {
    if (dlopen("libcuda.so.1", RTLD_LAZY))
        skip_because("this machine has an NVIDIA driver");
    assert_fails(count_gpus(), GPUSHIM_ERROR_NO_DRIVER, "libcuda.so.1");
    assert_contains(gpushim_last_error(), "install it");
    assert_int_equal(encode(), 3);
}

TEST(the_stub_is_named_by_its_path) {
    use_cuda("cuda", "b200-cuda-13.1", "");
    inject("*=34");
    assert_fails(count_gpus(), GPUSHIM_ERROR_STUB_DRIVER, "fake/cuda/libcuda.so.1 is the CUDA");
    assert_int_equal(gpushim_last_driver_code(), 34);
    assert_int_equal(encode(), 34);
}

TEST(a_stub_that_tells_its_version_is_caught_at_init) {
    use_cuda("cuda", "b200-cuda-13.1", "");
    inject("cuInit=34");
    assert_fails(count_gpus(), GPUSHIM_ERROR_STUB_DRIVER, "stub");
}

TEST(a_driver_before_get_proc_address_works_and_names_what_it_lacks) {
    use_cuda("cuda-old", "a100-cuda-11.1", "");
    assert_ok(count_gpus());
    assert_fails(encode(), 801,
                 "(CUDA 11.1) has no cuTensorMapEncodeTiled, which came with CUDA 12.0");
}

TEST(a_driver_without_a_required_function_is_too_old) {
    use_cuda("cuda-2", "a100-cuda-11.1", "");
    assert_fails(count_gpus(), GPUSHIM_ERROR_DRIVER_TOO_OLD, "no cuDriverGetVersion");
}

TEST(zero_devices_names_the_variable_that_hides_them) {
    use_cuda("cuda", "b200-cuda-13.1", "devices=0");
    assert_fails(count_gpus(), GPUSHIM_ERROR_NO_DEVICE, "nvidia-smi");
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
    assert_fails(count_gpus(), GPUSHIM_ERROR_NO_DEVICE, "CUDA_VISIBLE_DEVICES is \"-1\"");
}

TEST(a_count_of_zero_after_a_good_init_is_no_device) {
    use_cuda("cuda", "b200-cuda-13.1", "devices=0,starts_empty=1");
    assert_fails(count_gpus(), GPUSHIM_ERROR_NO_DEVICE, "sees no GPU");
}

TEST(a_failing_init_gives_its_cause_and_is_tried_again) {
    use_cuda("cuda", "b200-cuda-13.1", "");
    inject("cuInit=803");
    assert_fails(count_gpus(), GPUSHIM_ERROR_DRIVER, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH (803)");
    assert_contains(gpushim_last_error(), "does not match the kernel driver");
    gpushim_driver_info info = {.size = sizeof info};
    assert_ok(gpushim_driver_describe(GPUSHIM_NVIDIA, &info));
    assert_string_equal(info.version, "13.1");
    assert_contains(info.kernel_version, "590.");
    inject("cuInit=804");
    assert_fails(count_gpus(), GPUSHIM_ERROR_DRIVER, "forward-compatibility");
    inject("");
    assert_ok(count_gpus());
}

TEST(a_broken_nvml_costs_only_the_kernel_version) {
    use_cuda("cuda", "b200-cuda-13.1", "");
    inject("nvmlInit_v2=18");
    gpushim_driver_info info = {.size = sizeof info};
    assert_ok(gpushim_driver_describe(GPUSHIM_NVIDIA, &info));
    assert_int_equal(info.version_number, 13010);
    assert_string_equal(gpushim_last_error(), "");
}

TEST(bad_arguments_are_named) {
    gpushim_driver_info info = {0};
    assert_fails(gpushim_driver_describe(GPUSHIM_NVIDIA, &info), GPUSHIM_ERROR_INVALID_ARGUMENT,
                 "size is 0");
    int count;
    assert_fails(gpushim_device_count((gpushim_vendor)7, &count), GPUSHIM_ERROR_INVALID_ARGUMENT,
                 "7 is not a vendor");
    use_cuda("cuda", "b200-cuda-13.1", "");
    gpushim_device *device;
    assert_fails(gpushim_device_get(GPUSHIM_NVIDIA, 1, &device), GPUSHIM_ERROR_INVALID_ARGUMENT,
                 "GPU 1 does not exist");
}

static void fail_elsewhere(int index) {
    assert_string_equal(gpushim_last_error(), "");
    assert_null(gpushim_quirk_find(index ? "one" : "zero"));
    assert_contains(gpushim_last_error(), index ? "one" : "zero");
}

TEST(each_thread_has_its_own_last_error) {
    assert_null(gpushim_quirk_find("mine"));
    in_threads(2, fail_elsewhere);
    assert_contains(gpushim_last_error(), "mine");
}

TEST(cuda_8_partitions_a_stream_without_cu_stream_get_ctx) {
    use_cuda("cuda-8", "a100-cuda-11.1", "version=8000,offset=0xec");
    void *library = load_fake("cuda-8/libcuda.so.1"), *context, *stream;
    int (*retain)(void **, int), (*make_current)(void *), (*create)(void **, unsigned);
    const char *(*run)(void *);
    *(void **)&retain = dlsym(library, "cuDevicePrimaryCtxRetain");
    *(void **)&make_current = dlsym(library, "cuCtxSetCurrent");
    *(void **)&create = dlsym(library, "cuStreamCreate");
    *(void **)&run = dlsym(library, "fake_cuda_run");
    gpushim_partition *partition;
    assert_ok(gpushim_partition_from_list(gpu(GPUSHIM_NVIDIA, 0), "3", &partition));
    require(!retain(&context, 0) && !make_current(context) && !create(&stream, 0));
    assert_ok(gpushim_stream_set_partition(stream, partition, 0));
    assert_string_equal(run(stream), "6-7");
    gpushim_partition_destroy(partition);
}
