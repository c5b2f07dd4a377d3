/* Tiled tensor maps from a shape, strides and a tile in the order that array libraries use. */
#ifndef GPUSHIM_TENSOR_ARRAY_H
#define GPUSHIM_TENSOR_ARRAY_H

#include <gpushim/status.h>
#include <gpushim/tensor_check.h>
#include <gpushim/tensor_map.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** For `swizzle`: the one whose span is a row of the tile (32, 64 or 128 bytes), or else none. */
#define GPUSHIM_TENSOR_SWIZZLE_AUTO (-1)

/** An array and the tile that one copy moves, the outermost dimension first. The enumerations have
 * the driver's values. Zero it, then set `size` to sizeof(gpushim_tensor_array). */
typedef struct gpushim_tensor_array {
    size_t size;
    const void *data; /**< The first element. It is never read. */
    int data_type;
    int rank; /**< The length of the next three. */
    const int64_t *shape;
    const int64_t *strides; /**< In elements; NULL for a dense array. */
    const int64_t *tile;
    int swizzle;
    int l2_promotion;
    int oob_fill;
    int compute_capability; /**< 90 for sm_90; 0 to pass over the rules of architectures. */
} gpushim_tensor_array;

/** Fills `arguments`, whose `size` the caller has set, and checks them with no GPU. Dimensions are
 * reversed and never merged or dropped, so a kernel's first coordinate is the array's last index.
 * The stride of a dimension of extent 1 is ignored, and a valid one takes its place. Fails as
 * gpushim_tensor_check does, in the array's own indexes, and for an empty array or null data. */
GPUSHIM_API gpushim_status gpushim_tensor_array_arguments(const gpushim_tensor_array *array,
                                                          gpushim_tensor_arguments *arguments);

/** Does the same, then calls gpushim_tensor_map_encode_tiled. `arguments` may be NULL; it tells
 * which swizzle was chosen. If the driver refuses, gpushim_last_driver_code has its code. */
GPUSHIM_API gpushim_status gpushim_tensor_array_encode(const gpushim_tensor_array *array,
                                                       gpushim_tensor_map *map,
                                                       gpushim_tensor_arguments *arguments);

#ifdef __cplusplus
}
#endif

#endif
