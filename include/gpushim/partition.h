/* Confining work to a set of TPCs.
 *
 * TPC n holds the SMs whose %smid is 2n and 2n+1, or SM n alone where a TPC is one SM. On AMD read
 * CU for both.
 */
#ifndef GPUSHIM_PARTITION_H
#define GPUSHIM_PARTITION_H

#include <gpushim/attributes.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A set of one device's TPCs. It is never empty and never changes. */
typedef struct gpushim_partition gpushim_partition;

/** The caller's word that no kernel with clusters will run on the stream. */
#define GPUSHIM_NO_CLUSTERS 1u

/** How many TPCs the device has, and how many SMs each holds. Either output may be NULL. */
GPUSHIM_API gpushim_status gpushim_device_tpcs(gpushim_device *device, int *tpc_count,
                                               int *sms_per_tpc);

/** Makes a partition from a list such as "0,4-7". Fails with INVALID_ARGUMENT for an empty list or
 * a TPC that does not exist. The caller frees it with gpushim_partition_destroy. */
GPUSHIM_API gpushim_status gpushim_partition_from_list(gpushim_device *device, const char *list,
                                                       gpushim_partition **partition);

/** As gpushim_partition_from_list, from an array of TPC numbers. */
GPUSHIM_API gpushim_status gpushim_partition_from_tpcs(gpushim_device *device, const int *tpcs,
                                                       size_t count, gpushim_partition **partition);

/** Frees a partition. What was confined to it stays confined. NULL is allowed. */
GPUSHIM_API void gpushim_partition_destroy(gpushim_partition *partition);

/** The partition's TPCs as a list such as "0,4-7"; "" for NULL. The partition owns the text. */
GPUSHIM_API const char *gpushim_partition_list(const gpushim_partition *partition);

/** How many TPCs the partition holds; 0 for NULL. */
GPUSHIM_API int gpushim_partition_tpc_count(const gpushim_partition *partition);

/** How many SMs the partition holds, which is what cublasSetSmCountTarget and persistent kernels
 * need to be told; 0 for NULL. */
GPUSHIM_API int gpushim_partition_sm_count(const gpushim_partition *partition);

/** 1 if the SM with this %smid is in the partition, otherwise 0. */
GPUSHIM_API int gpushim_partition_has_sm(const gpushim_partition *partition, int sm);

/** The partition's device; NULL for NULL. */
GPUSHIM_API gpushim_device *gpushim_partition_device(const gpushim_partition *partition);

/** The most blocks that a cluster can have and be sure to fit: the partition's SMs in one GPC, 16
 * at most. It is 0 on a GPU without clusters. The first call for a device may calibrate it. */
GPUSHIM_API gpushim_status gpushim_partition_largest_cluster(const gpushim_partition *partition,
                                                             int *blocks);

/** What a launch needs at once. Zero it, then set `size` to sizeof(gpushim_launch). */
typedef struct gpushim_launch {
    size_t size;
    int cluster_blocks;     /**< Blocks in one cluster; 0 without clusters. */
    int cooperative_blocks; /**< Blocks of a grid that must all run at once; otherwise 0. */
    int blocks_per_sm;      /**< From cudaOccupancyMaxActiveBlocksPerMultiprocessor; 0 means 1. */
} gpushim_launch;

/** Sets `fits` to 1 if the launch is sure to fit the partition, and otherwise to 0. */
GPUSHIM_API gpushim_status gpushim_partition_fits(const gpushim_partition *partition,
                                                  const gpushim_launch *launch, int *fits);

/** Confines a CUDA stream's later launches to a partition, in place of any earlier one. A graph
 * captured on the stream keeps the partition of that moment. `flags` is 0 or GPUSHIM_NO_CLUSTERS.
 *
 * A cluster that fits no GPC of the partition hangs the GPU. So one that cannot hold a cluster of 8
 * fails with UNSUPPORTED, unless the guard is on or `flags` has GPUSHIM_NO_CLUSTERS. Without the
 * guard, do not call this while another thread launches on the same stream.
 *
 * Lift the partition before destroying the stream: the driver hands its object, field and all, to
 * the next new stream. The launch hook and gpushim_stream_destroy do that for you.
 *
 * The first call for a device calibrates it, and fails with UNCONFIRMED if that finds no field.
 * A default stream needs the launch hook (see gpushim/hook.h), and the first call for it waits for
 * its work. Streams of green contexts are refused. A failed call leaves the stream as it was. */
GPUSHIM_API gpushim_status gpushim_stream_set_partition(void *stream,
                                                        const gpushim_partition *partition,
                                                        unsigned flags);

/** Lifts a stream's partition, if it has one. */
GPUSHIM_API gpushim_status gpushim_stream_clear_partition(void *stream);

/** Runs a probe kernel on a CUDA stream and waits for it. `seen[sm]` becomes 1 for each SM that it
 * ran on and 0 for the others; `count` must be at least the device's SM count. An SM that other
 * work keeps full may be missed. */
GPUSHIM_API gpushim_status gpushim_stream_observe(void *stream, unsigned char *seen, size_t count);

#ifdef __cplusplus
}
#endif

#endif
