/* The inside of a partition. */
#ifndef SHIM_PARTITION_PARTITION_H
#define SHIM_PARTITION_PARTITION_H

#include <gpushim/partition.h>

#include "base/once.h"
#include "partition/die.h"

struct gpushim_partition {
    gpushim_device *device;
    struct shim_shape shape;
    struct shim_set tpcs;
    /* Worked out at first use, so that making a partition needs no probe. */
    struct shim_once prepared;
    const struct shim_die *die;
    struct shim_mask field_mask;
    char list[];
};

/* `tpcs` must be a non-empty set of TPCs that exist. */
gpushim_status shim_partition_create(gpushim_device *device, const struct shim_shape *shape,
                                     const struct shim_set *tpcs, gpushim_partition **partition);

/* Fills in the members after `prepared`. */
gpushim_status shim_partition_prepare(const gpushim_partition *partition);

#endif
