/* Drop-ins for the driver's cuTensorMap functions, with the Blackwell over-fetch bug mended.
 *
 * They take the arguments and return the codes of their namesakes, and leave the cause in
 * gpushim_last_error when they fail. With no driver they return CUDA_ERROR_NOT_INITIALIZED, with
 * the stub CUDA_ERROR_STUB_LIBRARY, and with a driver that lacks the function
 * CUDA_ERROR_NOT_SUPPORTED.
 *
 * This header includes <cuda.h> where the compiler finds it, so that the types are the driver's
 * own. Without it, or with GPUSHIM_NO_CUDA_H defined, the enumerations are plain ints.
 */
#ifndef GPUSHIM_TENSOR_MAP_H
#define GPUSHIM_TENSOR_MAP_H

#include <gpushim/status.h>

#include <stdint.h>

#if !defined(GPUSHIM_NO_CUDA_H) && defined(__has_include)
#if __has_include(<cuda.h>)
#include <cuda.h>
#endif
#endif

#if !defined(GPUSHIM_NO_CUDA_H) && defined(CUDA_VERSION) && CUDA_VERSION >= 12000
#define GPUSHIM_CU(type) type
#else
#define GPUSHIM_CU(type) int
#endif

#if !defined(GPUSHIM_NO_CUDA_H) && defined(CUDA_VERSION) && CUDA_VERSION >= 12080
#define GPUSHIM_CU_12_8(type) type
#else
#define GPUSHIM_CU_12_8(type) int
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** CUtensorMap: 128 bytes, aligned to 64 or more. */
typedef struct CUtensorMap_st gpushim_tensor_map;

/** CUresult: 0 is success. */
typedef GPUSHIM_CU(CUresult) gpushim_cu_result;

/** cuTensorMapEncodeTiled. Unless every GPU is unaffected by tma-small-tensor-overfetch, it clears
 * the over-fetch bit for a tensor that spans under 128 KiB. It changes no other bit. */
GPUSHIM_API gpushim_cu_result gpushim_tensor_map_encode_tiled(
    gpushim_tensor_map *map, GPUSHIM_CU(CUtensorMapDataType) data_type, uint32_t rank,
    void *address, const uint64_t *dims, const uint64_t *strides, const uint32_t *box,
    const uint32_t *element_strides, GPUSHIM_CU(CUtensorMapInterleave) interleave,
    GPUSHIM_CU(CUtensorMapSwizzle) swizzle, GPUSHIM_CU(CUtensorMapL2promotion) l2_promotion,
    GPUSHIM_CU(CUtensorMapFloatOOBfill) oob_fill);

/** cuTensorMapEncodeIm2col, with the same workaround. */
GPUSHIM_API gpushim_cu_result gpushim_tensor_map_encode_im2col(
    gpushim_tensor_map *map, GPUSHIM_CU(CUtensorMapDataType) data_type, uint32_t rank,
    void *address, const uint64_t *dims, const uint64_t *strides, const int *lower_corner,
    const int *upper_corner, uint32_t channels_per_pixel, uint32_t pixels_per_column,
    const uint32_t *element_strides, GPUSHIM_CU(CUtensorMapInterleave) interleave,
    GPUSHIM_CU(CUtensorMapSwizzle) swizzle, GPUSHIM_CU(CUtensorMapL2promotion) l2_promotion,
    GPUSHIM_CU(CUtensorMapFloatOOBfill) oob_fill);

/** cuTensorMapEncodeIm2colWide, with the same workaround. */
GPUSHIM_API gpushim_cu_result gpushim_tensor_map_encode_im2col_wide(
    gpushim_tensor_map *map, GPUSHIM_CU(CUtensorMapDataType) data_type, uint32_t rank,
    void *address, const uint64_t *dims, const uint64_t *strides, int lower_corner_width,
    int upper_corner_width, uint32_t channels_per_pixel, uint32_t pixels_per_column,
    const uint32_t *element_strides, GPUSHIM_CU(CUtensorMapInterleave) interleave,
    GPUSHIM_CU_12_8(CUtensorMapIm2ColWideMode) mode, GPUSHIM_CU(CUtensorMapSwizzle) swizzle,
    GPUSHIM_CU(CUtensorMapL2promotion) l2_promotion, GPUSHIM_CU(CUtensorMapFloatOOBfill) oob_fill);

/** cuTensorMapReplaceAddress. While the workaround is on, a clear over-fetch bit stays clear. */
GPUSHIM_API gpushim_cu_result gpushim_tensor_map_replace_address(gpushim_tensor_map *map,
                                                                 void *address);

#ifdef __cplusplus
}
#endif

#endif
