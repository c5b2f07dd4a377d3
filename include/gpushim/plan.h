/* Choosing TPCs: partitions by count, share or GPC, and disjoint splits of a GPU.
 *
 * These calls may calibrate the device (see gpushim/topology.h). The caller frees each partition
 * with gpushim_partition_destroy. The same request on the same GPU gives the same sets.
 */
#ifndef GPUSHIM_PLAN_H
#define GPUSHIM_PLAN_H

#include <gpushim/partition.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Where a partition's TPCs should lie. It has no effect where GPCs are unknown. */
typedef enum gpushim_placement {
    GPUSHIM_PACKED = 0, /**< In few GPCs: the largest clusters, and the least sharing. */
    GPUSHIM_SPREAD = 1  /**< Over many GPCs, for bandwidth: 8 SMs at a time. */
} gpushim_placement;

/** A split of a GPU. Zero it, then set `size` to sizeof(gpushim_plan), `count`, and one of
 * `tpc_counts` and `shares`. What is not asked for stays free. */
typedef struct gpushim_plan {
    size_t size;
    size_t count;                    /**< How many partitions. */
    const int *tpc_counts;           /**< The TPCs of each; or NULL. */
    const double *shares;            /**< The fraction of each, at most 1 in all; or NULL. */
    const gpushim_partition *within; /**< What to split; NULL for all that the process may use. */
    gpushim_placement placement;
    unsigned flags; /**< 0, or GPUSHIM_NO_CLUSTERS to place TPC by TPC, with no promise about
                       clusters. */
} gpushim_plan;

/** Makes `plan->count` disjoint partitions. Shares round to whole TPCs, one at least. Where GPCs
 * are known, each partition of 8 SMs or more can hold a cluster of 8; where the GPCs cannot give
 * that to all, the call fails with UNSUPPORTED. After a failure every entry of `partitions` is
 * NULL. */
GPUSHIM_API gpushim_status gpushim_partition_split(gpushim_device *device, const gpushim_plan *plan,
                                                   gpushim_partition **partitions);

/** One packed partition of so many TPCs. Two such calls overlap: use a split for disjoint ones. */
GPUSHIM_API gpushim_status gpushim_partition_from_count(gpushim_device *device, int tpc_count,
                                                        gpushim_partition **partition);

/** One packed partition of a fraction, above 0 and up to 1, of what the process may use. */
GPUSHIM_API gpushim_status gpushim_partition_from_share(gpushim_device *device, double share,
                                                        gpushim_partition **partition);

/** All TPCs of the GPCs in a list such as "0,2-3". Fails with UNSUPPORTED if GPCs are unknown. */
GPUSHIM_API gpushim_status gpushim_partition_from_gpcs(gpushim_device *device, const char *list,
                                                       gpushim_partition **partition);

#ifdef __cplusplus
}
#endif

#endif
