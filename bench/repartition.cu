// Moving a stream to other SMs, against the driver's public way: a new green context and stream.
#include "bench.h"

#if CUDA_VERSION >= 12050
constexpr int rounds = 100;
constexpr int batch = 20'000;

// Tearing the context down is not counted.
static double time_green_context(CUdevice device, const CUdevResource &all_sms, unsigned sm_count) {
    CUgreenCtx context = nullptr;
    CUstream stream = nullptr;
    const double nanoseconds = nanoseconds_per_call(1, [&](int) {
        CUdevResource group = {};
        CUdevResource remainder = {};
        unsigned groups = 1;
        CUdevResourceDesc descriptor = nullptr;
        CHECK_DRIVER(
            cuDevSmResourceSplitByCount(&group, &groups, &all_sms, &remainder, 0, sm_count));
        CHECK_DRIVER(cuDevResourceGenerateDesc(&descriptor, &group, 1));
        CHECK_DRIVER(cuGreenCtxCreate(&context, descriptor, device, CU_GREEN_CTX_DEFAULT_STREAM));
        CHECK_DRIVER(cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0));
    });
    CHECK_DRIVER(cuStreamDestroy(stream));
    CHECK_DRIVER(cuGreenCtxDestroy(context));
    return nanoseconds;
}

int main() {
    gpushim_device *device = use_first_gpu();
    const Halves halves(device);
    cudaStream_t stream = make_stream();
    const auto repartition = [&](int index) {
        CHECK(gpushim_stream_set_partition(stream, halves.half[index % 2], GPUSHIM_NO_CLUSTERS));
    };
    repartition(0);
    require_confined(device, stream, halves.half[0]);

    CUdevice driver_device = 0;
    CUdevResource all_sms = {};
    CHECK_DRIVER(cuDeviceGet(&driver_device, gpushim_device_ordinal(device)));
    CHECK_DRIVER(cuDeviceGetDevResource(driver_device, &all_sms, CU_DEV_RESOURCE_TYPE_SM));
    const unsigned sm_count = gpushim_partition_sm_count(halves.half[0]);

    const Medians medians = compare(
        rounds, [&] { return nanoseconds_per_call(batch, repartition); },
        [&] { return time_green_context(driver_device, all_sms, sm_count); });
    require_confined(device, stream, halves.half[(batch - 1) % 2]);
    report_speedup("gpushim_stream_set_partition", "green context and stream", medians, 50'000);

    CHECK_CUDA(cudaStreamDestroy(stream));
}
#else
int main() {
    stop(true, "repartition", "the baseline needs CUDA 12.5: rebuild with a newer toolkit");
}
#endif
