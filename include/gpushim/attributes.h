/* Drivers, devices and their cached attributes, for CUDA and HIP.
 *
 * These calls load and initialise the driver. They create no context, and leave the current
 * context and device as they found them.
 */
#ifndef GPUSHIM_ATTRIBUTES_H
#define GPUSHIM_ATTRIBUTES_H

#include <gpushim/status.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Whose driver to ask. */
typedef enum gpushim_vendor {
    GPUSHIM_NVIDIA = 0, /**< CUDA, through libcuda. */
    GPUSHIM_AMD = 1     /**< HIP, through libamdhip64. */
} gpushim_vendor;

/** One GPU. The library owns it, and it lasts as long as the process. */
typedef struct gpushim_device gpushim_device;

/** The attributes that mean the same for both vendors. Sizes are in bytes; flags are 0 or 1. */
typedef enum gpushim_attribute {
    GPUSHIM_ATTRIBUTE_SM_COUNT = 0, /**< SMs, or CUs on AMD. */
    GPUSHIM_ATTRIBUTE_WARP_SIZE = 1,
    GPUSHIM_ATTRIBUTE_COMPUTE_MAJOR = 2,
    GPUSHIM_ATTRIBUTE_COMPUTE_MINOR = 3,
    GPUSHIM_ATTRIBUTE_THREADS_PER_BLOCK = 4,
    GPUSHIM_ATTRIBUTE_THREADS_PER_SM = 5,
    GPUSHIM_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK = 6,
    GPUSHIM_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK_OPTIN = 7, /**< The plain limit if HIP rejects it. */
    GPUSHIM_ATTRIBUTE_SHARED_MEMORY_PER_SM = 8,
    GPUSHIM_ATTRIBUTE_MEMORY_POOLS = 9, /**< 0 on CUDA drivers before 11.2. */
    GPUSHIM_ATTRIBUTE_CLUSTER_LAUNCH = 10,
    GPUSHIM_ATTRIBUTE_COOPERATIVE_LAUNCH = 11,
    GPUSHIM_ATTRIBUTE_TENSOR_MAPS = 12,
    GPUSHIM_ATTRIBUTE_INTEGRATED = 13
} gpushim_attribute;

/** A loaded driver. Set `size` to sizeof(gpushim_driver_info) before the call. */
typedef struct gpushim_driver_info {
    size_t size;
    const char *library;     /**< The file that was loaded. The library owns the text. */
    int version_number;      /**< As cuDriverGetVersion or hipRuntimeGetVersion gives it. */
    char version[32];        /**< The same, dotted: "13.1", "6.3.42134". */
    char kernel_version[32]; /**< NVIDIA's kernel driver: "580.65.06"; "" where unknown. */
} gpushim_driver_info;

/** Describes the driver without initialising it, so it also works where cuInit fails.
 * Fails with NO_DRIVER, STUB_DRIVER or DRIVER_TOO_OLD, and then still fills in what it learned. */
GPUSHIM_API gpushim_status gpushim_driver_describe(gpushim_vendor vendor,
                                                   gpushim_driver_info *info);

/** Counts the vendor's visible GPUs. Fails, with a count of 0, with NO_DRIVER, STUB_DRIVER,
 * DRIVER_TOO_OLD, NO_DEVICE, or DRIVER when the driver cannot start. */
GPUSHIM_API gpushim_status gpushim_device_count(gpushim_vendor vendor, int *count);

/** Finds a GPU by the vendor's ordinal. Fails as gpushim_device_count does, or with
 * INVALID_ARGUMENT when there is no such ordinal. */
GPUSHIM_API gpushim_status gpushim_device_get(gpushim_vendor vendor, int ordinal,
                                              gpushim_device **device);

/** Finds the GPU that owns a CUstream, cudaStream_t or hipStream_t, whichever device is current.
 * A default stream belongs to the calling thread's device; on CUDA that needs a current context. */
GPUSHIM_API gpushim_status gpushim_device_of_stream(gpushim_vendor vendor, void *stream,
                                                    gpushim_device **device);

/** The device's vendor. `device` must not be NULL, here and in the next four functions. */
GPUSHIM_API gpushim_vendor gpushim_device_vendor(const gpushim_device *device);

/** The device's ordinal among its vendor's. */
GPUSHIM_API int gpushim_device_ordinal(const gpushim_device *device);

/** The product name, such as "NVIDIA H100 80GB HBM3". The device owns the text. */
GPUSHIM_API const char *gpushim_device_name(const gpushim_device *device);

/** The compiler target, such as "sm_90" or "gfx90a:sramecc+:xnack-". The device owns the text. */
GPUSHIM_API const char *gpushim_device_architecture(const gpushim_device *device);

/** The device's memory in bytes, or 0 if the driver does not say. */
GPUSHIM_API uint64_t gpushim_device_memory(const gpushim_device *device);

/** Reads an attribute. The driver is asked once; a failure is reported and is not remembered. */
GPUSHIM_API gpushim_status gpushim_device_attribute(gpushim_device *device,
                                                    gpushim_attribute attribute, int *value);

/** Reads any attribute by its CUdevice_attribute, cudaDeviceAttr or hipDeviceAttribute_t number,
 * with the same cache and fallbacks. The compute mode and the watchdog flag can change while a
 * program runs, so CUDA is asked for those each time. */
GPUSHIM_API gpushim_status gpushim_device_vendor_attribute(gpushim_device *device, int number,
                                                           int *value);

/** An attribute's key in `gpushim doctor --json`, or NULL past the last one. The text is static. */
GPUSHIM_API const char *gpushim_attribute_name(gpushim_attribute attribute);

#ifdef __cplusplus
}
#endif

#endif
