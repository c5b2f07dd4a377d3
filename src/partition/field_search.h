/* Finding the stream field, and confirming it on a scratch stream. */
#ifndef SHIM_PARTITION_FIELD_SEARCH_H
#define SHIM_PARTITION_FIELD_SEARCH_H

#include "driver/stream_field.h"
#include "partition/bit_map.h"

/* Tries the table's offsets for this driver, but only where the scratch stream has a blank field
 * and any landmark agrees. That much is safe in a caller's process. */
gpushim_status shim_field_from_table(gpushim_device *device, const struct shim_probe *probe,
                                     const struct shim_shape *shape, struct shim_field *field,
                                     struct shim_bit_map *map);

#endif
