// A cached attribute and a cached verdict, against asking the CUDA runtime for an attribute.
#include "bench.h"

constexpr int rounds = 500;
constexpr int batch = 10'000;

int main() {
    gpushim_device *device = use_first_gpu();
    const gpushim_quirk *quirk = gpushim_quirk_find("tma-small-tensor-overfetch");
    int our_sm_count = 0;
    int runtime_sm_count = 0;
    gpushim_verdict verdict = GPUSHIM_UNKNOWN;

    const auto time_attribute = [&] {
        return nanoseconds_per_call(batch, [&](int) {
            CHECK(gpushim_device_attribute(device, GPUSHIM_ATTRIBUTE_SM_COUNT, &our_sm_count));
            keep(our_sm_count);
        });
    };
    const auto time_verdict = [&] {
        return nanoseconds_per_call(batch, [&](int) {
            CHECK(gpushim_device_verdict(device, quirk, &verdict, nullptr));
            keep(verdict);
        });
    };
    const auto time_runtime = [&] {
        return nanoseconds_per_call(batch, [&](int) {
            CHECK_CUDA(
                cudaDeviceGetAttribute(&runtime_sm_count, cudaDevAttrMultiProcessorCount, 0));
            keep(runtime_sm_count);
        });
    };

    const Medians attribute = compare(rounds, time_attribute, time_runtime);
    if (our_sm_count != runtime_sm_count)
        stop(false, "the SM count", "gpushim and the CUDA runtime disagree");
    report_speedup("gpushim_device_attribute", "cudaDeviceGetAttribute", attribute, 5);
    report_speedup("gpushim_device_verdict", "cudaDeviceGetAttribute",
                   compare(rounds, time_verdict, time_runtime), 5);

    const Medians both = compare(rounds, time_verdict, time_attribute);
    print_medians("gpushim_device_verdict", "gpushim_device_attribute", both);
    printf("ratio %.3f\n", both.ours / both.baseline);
}
