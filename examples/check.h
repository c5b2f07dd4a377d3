/* Error handling for the examples and benchmarks. They exit with 0 when what they show held, 1 when
 * it did not, and 77 when this machine cannot show it. */
#ifndef GPUSHIM_EXAMPLES_CHECK_H
#define GPUSHIM_EXAMPLES_CHECK_H

#include <gpushim/gpushim.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STATUS_BAD_CALL = 2, STATUS_SKIPPED = 77 };

#define CHECK(call) check_gpushim((call), #call)
#define CHECK_CUDA(call) check_cuda((call), #call)

static inline void stop(bool skipped, const char *what, const char *why) {
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s: %s: %s\n", skipped ? "skipped" : "failed", what, why);
    exit(skipped ? STATUS_SKIPPED : EXIT_FAILURE);
}

static inline bool means_no_gpu(gpushim_status status) {
    return status == GPUSHIM_ERROR_NO_DRIVER || status == GPUSHIM_ERROR_STUB_DRIVER ||
           status == GPUSHIM_ERROR_DRIVER_TOO_OLD || status == GPUSHIM_ERROR_NO_DEVICE;
}

static inline void check_gpushim(gpushim_status status, const char *call) {
    if (status != GPUSHIM_OK)
        stop(means_no_gpu(status) || status == GPUSHIM_ERROR_UNSUPPORTED, call,
             gpushim_last_error());
}

/** Prints whether a claim held, and returns the exit status for it. */
static inline int conclude(bool held, const char *claim) {
    printf("%s: %s\n", held ? "held" : "DID NOT HOLD", claim);
    return held ? EXIT_SUCCESS : EXIT_FAILURE;
}

/** The FILE of `--csv FILE`, or NULL if there are no arguments. Anything else is a bad call. */
static inline const char *csv_argument(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "--csv") == 0)
        return argv[2];
    if (argc == 1)
        return NULL;
    (void)fprintf(stderr, "usage: %s [--csv FILE]\n", argv[0]);
    exit(STATUS_BAD_CALL);
}

static inline FILE *open_csv(const char *path, const char *header) {
    FILE *file = fopen(path, "w");
    if (!file || fprintf(file, "%s\n", header) < 0)
        stop(false, path, "it cannot be written: name a file in a folder that you can write to");
    return file;
}

static inline void close_csv(FILE *file, const char *path) {
    if (fclose(file) != 0)
        stop(false, path, "it was not written in full: check that the disk has room");
}

#ifdef __CUDACC__
static inline void check_cuda(cudaError_t error, const char *call) {
    if (error != cudaSuccess)
        stop(error == cudaErrorInsufficientDriver || error == cudaErrorNoKernelImageForDevice ||
                 error == cudaErrorUnsupportedPtxVersion,
             call, cudaGetErrorString(error));
}

/** Makes the first NVIDIA GPU current and returns it. */
static inline gpushim_device *use_first_gpu(bool announce = true) {
    gpushim_device *device = nullptr;
    CHECK(gpushim_device_get(GPUSHIM_NVIDIA, 0, &device));
    CHECK_CUDA(cudaSetDevice(0));
    CHECK_CUDA(cudaFree(nullptr)); // Before CUDA 12, cudaSetDevice makes no context.

    gpushim_driver_info driver = {};
    driver.size = sizeof driver;
    CHECK(gpushim_driver_describe(GPUSHIM_NVIDIA, &driver));
    if (announce)
        printf("%s, driver %s\n", gpushim_device_name(device), driver.version);
    return device;
}

static inline cudaStream_t make_stream(int priority = 0) {
    cudaStream_t stream = nullptr;
    CHECK_CUDA(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority));
    return stream;
}

/** The TPCs from `first` to `last`, both included. The caller destroys the partition. */
static inline gpushim_partition *make_partition(gpushim_device *device, int first, int last) {
    char list[32];
    (void)snprintf(list, sizeof list, "%d-%d", first, last);
    gpushim_partition *partition = nullptr;
    CHECK(gpushim_partition_from_list(device, list, &partition));
    return partition;
}
#endif

#endif
