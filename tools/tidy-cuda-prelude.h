/* What nvcc declares in every file, as far as clang-tidy needs it. Add a built-in on first use. */
#pragma clang system_header

#undef __CUDA_ARCH__
#define __CUDA_ARCH__ 900
#define __CUDACC__

/* The guards of the toolkit's device headers, which leaves its host API and its keywords. */
#define __COMMON_FUNCTIONS_H__
#define __DEVICE_FUNCTIONS_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__
#define __CUDA_DEVICE_RUNTIME_API_H__

#include <cuda_runtime.h>

/* The number types, read as a host compiler reads them: their device halves need more built-ins. */
#ifdef TIDY_NUMBER_TYPES
#undef __CUDACC__
#undef __CUDA_ARCH__
#include <cuComplex.h>
#include <cuda_fp8.h>
#define __CUDA_ARCH__ 900
#define __CUDACC__
#endif

#undef __noinline__ /* libstdc++ uses it as an attribute's name */
#undef __grid_constant__
#define __grid_constant__

extern const __device__ uint3 threadIdx, blockIdx, blockDim, gridDim;
extern const __device__ int warpSize;

__device__ void __threadfence();
__device__ void __threadfence_system();
__device__ size_t __cvta_generic_to_shared(const void *pointer);
__device__ long long clock64();
__device__ unsigned min(unsigned first, unsigned second);
__device__ unsigned max(unsigned first, unsigned second);
template <typename Word, typename Value> __device__ Word atomicAdd(Word *word, Value value);
template <typename Word, typename Value> __device__ Word atomicOr(Word *word, Value value);
template <typename Word, typename Value> __device__ Word atomicExch(Word *word, Value value);

/* clang turns <<<...>>> into one of these, by the toolkit that it detects. */
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0,
                                                void *stream = 0);
