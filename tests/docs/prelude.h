/* What the manual's fragments take for granted. */
#include <gpushim/gpushim.h>

#include <stdio.h>

extern gpushim_device *device, *gpu;
extern gpushim_partition *parts[2];
extern gpushim_gate *gate;
extern const char *job_id;
extern void *pointer;
extern int rank;

int fail(const char *message);
void launch_collective(void);
void load_kernels_and_free_buffers(void);

#ifdef WITH_CUDA
#include <cublas_v2.h>
#include <cuda_runtime.h>

extern cudaStream_t stream;
extern cudaEvent_t start, stop;
extern cublasHandle_t handle;
#else
extern void *stream;
#endif

#ifdef __CUDACC__
#include <gpushim/device.h>

extern int blocks, threads;
__global__ void work();
#endif
