/* Checking a tensor map's arguments with no GPU. */
#ifndef GPUSHIM_TENSOR_CHECK_H
#define GPUSHIM_TENSOR_CHECK_H

#include <gpushim/status.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The most dimensions that a tensor map can have. */
#define GPUSHIM_TENSOR_MAX_RANK 5

/** Which of the driver's encoders the arguments are for. */
typedef enum gpushim_tensor_kind {
    GPUSHIM_TENSOR_TILED = 0,
    GPUSHIM_TENSOR_IM2COL = 1,
    GPUSHIM_TENSOR_IM2COL_WIDE = 2
} gpushim_tensor_kind;

/** For `unknown`: arguments that the caller does not know. Rules that need one are passed over. */
#define GPUSHIM_TENSOR_UNKNOWN_TYPE 0x1u
#define GPUSHIM_TENSOR_UNKNOWN_ADDRESS 0x2u
#define GPUSHIM_TENSOR_UNKNOWN_DIMS 0x4u
#define GPUSHIM_TENSOR_UNKNOWN_STRIDES 0x8u
#define GPUSHIM_TENSOR_UNKNOWN_BOX 0x10u /* or the corners, channels and pixels */

/** An encoder's arguments, in the driver's order: the innermost dimension first. The enumerations
 * have the driver's values. Zero it, then set `size` to sizeof(gpushim_tensor_arguments). */
typedef struct gpushim_tensor_arguments {
    size_t size;
    gpushim_tensor_kind kind;
    int compute_capability; /**< 90 for sm_90; 0 to pass over the rules of architectures. */
    unsigned unknown;
    int data_type;
    uint32_t rank;
    uint64_t address;
    uint64_t dims[GPUSHIM_TENSOR_MAX_RANK];
    uint64_t strides[GPUSHIM_TENSOR_MAX_RANK - 1]; /**< In bytes, for dims[1] and on. */
    uint32_t box[GPUSHIM_TENSOR_MAX_RANK];         /**< Tiled only. */
    uint32_t element_strides[GPUSHIM_TENSOR_MAX_RANK];
    int lower_corner[GPUSHIM_TENSOR_MAX_RANK - 2]; /**< Im2col; the wide form has only [0]. */
    int upper_corner[GPUSHIM_TENSOR_MAX_RANK - 2];
    uint32_t channels_per_pixel;
    uint32_t pixels_per_column;
    int wide_mode;
    int interleave;
    int swizzle;
    int l2_promotion;
    int oob_fill;
} gpushim_tensor_arguments;

/** Judges the arguments as the driver would, without one. Fails with INVALID_ARGUMENT, or with
 * UNSUPPORTED where the architecture is the cause. The message has a line for each broken rule: the
 * argument, its value, the rule and a remedy. gpushim_last_driver_code is then the driver's code.
 */
GPUSHIM_API gpushim_status gpushim_tensor_check(const gpushim_tensor_arguments *arguments);

#ifdef __cplusplus
}
#endif

#endif
