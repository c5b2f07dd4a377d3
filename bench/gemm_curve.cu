// cuBLAS throughput against partition size, beside green contexts of the same size in a process of
// their own. With --csv FILE it also writes the table for tools/plot_benchmarks.py.
#include "bench.h"
#include "gemm.h"
#include "processes.h"

#include <cmath>

constexpr int side = 4096;
constexpr int rounds = 9;
constexpr int sm_step = 8;
constexpr double target_ratio = 0.98;

enum Task { PACKED, SPREAD, GREEN, COUNT_SMS };

// More products on more SMs, so that every sample takes about as long.
static double teraflops(const Gemm &gemm, cudaStream_t stream, int sms) {
    const int products = std::max(3, sms / 3);
    gemm.aim(stream, sms);
    gemm.launch();
    CHECK_CUDA(cudaStreamSynchronize(stream));
    const double nanoseconds = nanoseconds_per_call(1, [&](int) {
        for (int product = 0; product < products; product++)
            gemm.launch();
        CHECK_CUDA(cudaStreamSynchronize(stream));
    });
    return 2.0 * side * side * side * products / nanoseconds / 1000;
}

static void serve_partitions(const Channel &channel) {
    gpushim_device *device = use_first_gpu();
    CHECK(gpushim_guard_enable(device, GPUSHIM_GUARD_ON));
    const Gemm gemm(side, side, side);
    cudaStream_t stream = make_stream();
    channel.serve([&](Request request) -> double {
        if (request.task == COUNT_SMS) {
            int sm_count = 0;
            CHECK(gpushim_device_attribute(device, GPUSHIM_ATTRIBUTE_SM_COUNT, &sm_count));
            return sm_count;
        }
        gpushim_partition *partition = plan_sms(
            device, request.value, request.task == PACKED ? GPUSHIM_PACKED : GPUSHIM_SPREAD);
        CHECK(gpushim_stream_set_partition(stream, partition, 0));
        require_confined(device, stream, partition);
        gpushim_partition_destroy(partition);

        gpushim_guard_report before = {};
        before.size = sizeof before;
        gpushim_guard_report after = before;
        CHECK(gpushim_guard_read(device, &before));
        const double speed = teraflops(gemm, stream, request.value);
        CHECK(gpushim_guard_read(device, &after));
        // A product that the guard widened says nothing about a partition of this size.
        const bool confined = after.clusters_widened == before.clusters_widened &&
                              after.cooperative_widened == before.cooperative_widened &&
                              after.unconfined == before.unconfined;
        return confined ? speed : NAN;
    });
}

// Null if the driver cannot make a green context of exactly this size.
static CUstream make_green_stream(unsigned sms, CUgreenCtx *context) {
    CUdevice device = 0;
    CUdevResource all = {}, group = {}, remainder = {};
    unsigned groups = 1;
    CHECK_DRIVER(cuDeviceGet(&device, 0));
    CHECK_DRIVER(cuDeviceGetDevResource(device, &all, CU_DEV_RESOURCE_TYPE_SM));
    if (cuDevSmResourceSplitByCount(&group, &groups, &all, &remainder, 0, sms) != CUDA_SUCCESS ||
        groups != 1 || group.sm.smCount != sms)
        return nullptr;
    CUdevResourceDesc descriptor = nullptr;
    CUstream stream = nullptr;
    CHECK_DRIVER(cuDevResourceGenerateDesc(&descriptor, &group, 1));
    CHECK_DRIVER(cuGreenCtxCreate(context, descriptor, device, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK_DRIVER(cuGreenCtxStreamCreate(&stream, *context, CU_STREAM_NON_BLOCKING, 0));
    return stream;
}

// The green contexts last until the process ends, since cuBLAS may still refer to their streams.
static void serve_green_contexts(const Channel &channel) {
    use_first_gpu(false);
    const Gemm gemm(side, side, side);
    CUstream stream = nullptr;
    int sms = 0;
    channel.serve([&](Request request) -> double {
        if (request.value != sms) {
            CUgreenCtx context = nullptr;
            sms = request.value;
            stream = make_green_stream(sms, &context);
        }
        return stream ? teraflops(gemm, stream, sms) : NAN;
    });
}

struct Point {
    int sms;
    double speed[COUNT_SMS]; // NaN where it could not be measured.
};

// The three take turns to go first, so that heat affects them alike.
static Point measure(const Worker &ours, const Worker &green, int sms) {
    std::vector<double> samples[COUNT_SMS];
    for (int round = 0; round < rounds; round++) {
        for (int turn = 0; turn < COUNT_SMS; turn++) {
            const int task = (round + turn) % COUNT_SMS;
            samples[task].push_back((task == GREEN ? green : ours).ask({task, sms}));
        }
    }
    Point point = {sms, {}};
    for (int task = 0; task < COUNT_SMS; task++) {
        const bool gap = std::any_of(samples[task].begin(), samples[task].end(),
                                     [](double sample) { return std::isnan(sample); });
        point.speed[task] = gap ? NAN : median(samples[task]);
    }
    return point;
}

static void report(const char *name, Task task, const std::vector<Point> &points) {
    std::vector<double> ratios;
    for (const Point &point : points)
        if (const double ratio = point.speed[task] / point.speed[GREEN]; !std::isnan(ratio))
            ratios.push_back(ratio);
    if (ratios.empty())
        stop(true, name, "no size could be measured both ways");
    const double least = *std::min_element(ratios.begin(), ratios.end());
    printf("%s / green over %zu of %zu sizes: median %.3f, least %.3f, target at least %.2f: %s\n",
           name, ratios.size(), points.size(), median(ratios), least, target_ratio,
           least >= target_ratio ? "met" : "missed");
}

static int write_csv(const char *path, const std::vector<Point> &points) {
    gpushim_device *device = nullptr;
    CHECK(gpushim_device_get(GPUSHIM_NVIDIA, 0, &device));
    FILE *file = open_csv(path, "gpu,sms,packed_tflops,spread_tflops,green_tflops");
    for (const Point &point : points)
        (void)fprintf(file, "\"%s\",%d,%.1f,%.1f,%.1f\n", gpushim_device_name(device), point.sms,
                      point.speed[PACKED], point.speed[SPREAD], point.speed[GREEN]);
    close_csv(file, path);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    const char *csv = csv_argument(argc, argv);
    const Worker ours(serve_partitions);
    const int sm_count = static_cast<int>(ours.ask({COUNT_SMS}));
    const Worker green(serve_green_contexts);

    printf("bf16 %d^3 in TFLOP/s; nan: the guard widened it, or no green context has that size\n",
           side);
    printf("%4s %8s %8s %8s %13s %13s\n", "SMs", "packed", "spread", "green", "packed/green",
           "spread/green");
    std::vector<Point> points;
    for (int sms = sm_count / sm_step * sm_step; sms > 0; sms -= sm_step) {
        points.push_back(measure(ours, green, sms));
        const double *speed = points.back().speed;
        printf("%4d %8.1f %8.1f %8.1f %13.3f %13.3f\n", sms, speed[PACKED], speed[SPREAD],
               speed[GREEN], speed[PACKED] / speed[GREEN], speed[SPREAD] / speed[GREEN]);
        (void)fflush(stdout);
    }
    const int status = csv ? run_in_child([&] { return write_csv(csv, points); }) : EXIT_SUCCESS;
    report("packed", PACKED, points);
    report("spread", SPREAD, points);
    return status;
}
