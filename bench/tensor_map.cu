// Encoding a tensor map, against the driver's own encoder: as this machine's verdict has it, and
// again with the over-fetch workaround forced on.
#include "bench.h"

#if CUDA_VERSION >= 12000
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

constexpr int rounds = 1000;
constexpr int batch = 2000;
constexpr const char *forced_option = "--forced";

// Small and strided, so that an active workaround has all its work to do.
constexpr uint64_t dims[] = {96, 16};
constexpr uint64_t strides[] = {256};
constexpr uint32_t box[] = {64, 8};
constexpr uint32_t element_strides[] = {1, 1};

template <auto encode> static double time_encoder(CUtensorMap *map, void *tensor) {
    return nanoseconds_per_call(batch, [=](int) {
        CHECK_DRIVER(encode(map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, tensor, dims, strides, box,
                            element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE,
                            CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                            CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
        keep(*map);
    });
}

static void measure(bool forced) {
    gpushim_device *device = use_first_gpu();
    int has_tensor_maps = 0;
    CHECK(gpushim_device_attribute(device, GPUSHIM_ATTRIBUTE_TENSOR_MAPS, &has_tensor_maps));
    if (!has_tensor_maps)
        stop(true, "tensor_map", "tensor maps need a GPU of sm_90 or later");
    gpushim_verdict verdict = GPUSHIM_UNKNOWN;
    CHECK(gpushim_device_verdict(device, gpushim_quirk_find("tma-small-tensor-overfetch"), &verdict,
                                 nullptr));
    if (forced && verdict != GPUSHIM_AFFECTED)
        stop(false, forced_option, "it needs GPUSHIM_QUIRKS=tma-small-tensor-overfetch=on");

    void *tensor = nullptr;
    CHECK_CUDA(cudaMalloc(&tensor, dims[1] * strides[0]));
    CUtensorMap map = {};
    const Medians medians = compare(
        rounds, [&] { return time_encoder<gpushim_tensor_map_encode_tiled>(&map, tensor); },
        [&] { return time_encoder<cuTensorMapEncodeTiled>(&map, tensor); });
    report_overhead(verdict == GPUSHIM_UNAFFECTED ? "encode, workaround idle"
                                                  : "encode, workaround active",
                    "cuTensorMapEncodeTiled", medians, 1.10);
    CHECK_CUDA(cudaFree(tensor));
}

// A process keeps its verdicts, so forcing one takes a new process.
static int measure_forced_in_child(char *program) {
    fflush(stdout);
    if (setenv("GPUSHIM_QUIRKS", "tma-small-tensor-overfetch=on", 1) != 0)
        stop(false, "setenv", strerror(errno));
    char *arguments[] = {program, const_cast<char *>(forced_option), nullptr};
    pid_t child = 0;
    if (const int error =
            posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, arguments, environ))
        stop(false, "posix_spawn", strerror(error));
    int status = 0;
    if (waitpid(child, &status, 0) != child)
        stop(false, "waitpid", strerror(errno));
    if (WIFSIGNALED(status))
        stop(false, "the run with the workaround forced on", strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status);
}

int main(int count, char **arguments) {
    const bool forced = count == 2 && strcmp(arguments[1], forced_option) == 0;
    if (count > 1 && !forced)
        stop(false, arguments[1], "this benchmark takes no arguments");
    measure(forced);
    return forced ? EXIT_SUCCESS : measure_forced_in_child(arguments[0]);
}
#else
int main() {
    stop(true, "tensor_map", "tensor maps need CUDA 12.0 or later: rebuild with a newer toolkit");
}
#endif
