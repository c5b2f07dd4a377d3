/* What has been measured about one GPU under this driver. */
#ifndef SHIM_PARTITION_DIE_H
#define SHIM_PARTITION_DIE_H

#include "driver/stream_field.h"
#include "partition/bit_map.h"

struct shim_die {
    struct shim_shape shape;
    struct shim_field field;
    struct shim_bit_map field_bits;
};

/* Measures it at first use. The result lasts as long as the process. */
gpushim_status shim_die_of(gpushim_device *device, const struct shim_die **die);

#endif
