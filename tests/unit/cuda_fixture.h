/* Set-up that the tests on the fake libcuda share. */
#ifndef TEST_CUDA_FIXTURE_H
#define TEST_CUDA_FIXTURE_H

#include "fake_cuda.h"
#include "harness.h"

/* Without the helper, only the table finds the stream field, and on aarch64 its rows are all for
 * integrated GPUs. This ends a list of changes to CUDA 13.0, whose earlier entries win. */
#ifdef __aarch64__
#define IN_THE_TABLE "attribute18=1,offset=0x53c"
#else
#define IN_THE_TABLE "offset=0x51c"
#endif

/* Makes the device's primary context current, as cudaSetDevice does. */
static inline void *select_device(int ordinal) {
    void *context;
    require(cuInit(0) == 0 && cuDevicePrimaryCtxRetain(&context, ordinal) == 0);
    cuCtxSetCurrent(context);
    return context;
}

static inline void *new_stream(void) {
    void *stream;
    require(cuStreamCreate(&stream, 0) == 0);
    return stream;
}

/* The first GPC of the fake's die of 66 TPCs: just enough for a cluster of 8. */
#define FIRST_GPC "0,8,16,24"
#define FIRST_GPC_SMS "0-1,16-17,32-33,48-49"

/* A stream of a green context on FIRST_GPC. One context serves the whole test. */
static inline void *new_green_stream(void) {
    static void *green;
    struct shim_device_resource all, group;
    unsigned count = 1;
    void *description, *stream;
    require(green || (!cuDeviceGetDevResource(0, &all, SHIM_CU_DEV_RESOURCE_TYPE_SM) &&
                      !cuDevSmResourceSplitByCount(&group, &count, &all, NULL, 0, 8) &&
                      !cuDevResourceGenerateDesc(&description, &group, 1) &&
                      !cuGreenCtxCreate(&green, description, 0, SHIM_CU_GREEN_CTX_DEFAULT_STREAM)));
    require(cuGreenCtxStreamCreate(&stream, green, SHIM_CU_STREAM_NON_BLOCKING, 0) == 0);
    return stream;
}

static inline gpushim_partition *tpcs(const char *list) {
    gpushim_partition *partition;
    assert_ok(gpushim_partition_from_list(gpu(GPUSHIM_NVIDIA, 0), list, &partition));
    return partition;
}

static inline gpushim_status confine_with(void *stream, const char *list, unsigned flags) {
    gpushim_partition *partition = tpcs(list);
    gpushim_status status = gpushim_stream_set_partition(stream, partition, flags);
    gpushim_partition_destroy(partition);
    return status;
}

static inline gpushim_status confine(void *stream, const char *list) {
    return confine_with(stream, list, GPUSHIM_NO_CLUSTERS);
}

#define assert_runs_on(stream, sms) assert_string_equal(fake_cuda_run(stream), sms)

#endif
