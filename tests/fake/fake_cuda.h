/* The fake libcuda as tests see it: the driver's functions, and a view of what they did. */
#ifndef FAKE_CUDA_H
#define FAKE_CUDA_H

#include "driver/cuda_api.h"

#define X(member, name, since, need, parameters) int name parameters;
SHIM_CUDA_FUNCTIONS(X)
#undef X

/* Functions that the library does not call, but its callers do. */
int cuCtxSetCurrent(void *context);
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active);
int cuLaunchCooperativeKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                              unsigned block_x, unsigned block_y, unsigned block_z,
                              unsigned shared_bytes, void *stream, void **arguments);
int cuMemsetD8Async(uint64_t pointer, unsigned char value, size_t count, void *stream);
int cuEventCreate(void **event, unsigned flags);
int cuEventRecord(void *event, void *handle);
int cuEventDestroy_v2(void *event);
int cuStreamWaitEvent(void *stream, void *event, unsigned flags);
int cuStreamBeginCapture_v2(void *stream, int mode);
int cuStreamEndCapture(void *stream, void **graph);
int cuGraphAddChildGraphNode(void **handle, void *graph, void *const *dependencies, size_t count,
                             void *child);
int cuGraphInstantiate_v2(void **executable, void *graph, void **bad_node, char *log, size_t size);
int cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags);
int cuGraphUpload(void *executable, void *stream);
int cuGraphLaunch(void *executable, void *stream);
int cuGraphExecDestroy(void *executable);

enum { FAKE_MOST_SMS = 512, FAKE_STREAM_BYTES = 0x3000 };

/* How often a function was called; "*" counts all. */
int fake_cuda_calls(const char *function);

/* Streams, modules, allocations and the like that exist now. */
int fake_cuda_live_objects(void);

/* How many times the device's primary context is retained. */
int fake_cuda_context_references(int device);

/* Each of these launches, and gives the SMs that the work ran on as a list such as "0-3,8-9"; ""
 * if it was captured. The text is this thread's, until its next launch. A launch that would hang a
 * GPU aborts. They fire callbacks, but are not counted as calls and take no injected error. */
const char *fake_cuda_run(void *stream);
const char *fake_cuda_run_cluster(void *stream, unsigned cluster_blocks);
const char *fake_cuda_run_cooperative(void *stream, unsigned blocks);    /* an SM holds one block */
const char *fake_cuda_run_cooperative_ex(void *stream, unsigned blocks); /* by cuLaunchKernelEx */
const char *fake_cuda_run_memset(void *stream);
const char *fake_cuda_run_graph(void *handle, void *stream); /* all its nodes together */

/* Where an executable's nth kernel or memset ran at its last launch; "" if it was disabled. */
const char *fake_cuda_node_sms(void *executable, int index);

/* A kernel that does nothing, for the driver's own launch functions. */
void *fake_cuda_kernel(void);

/* Appends a conditional node to a graph. */
void fake_cuda_add_conditional(void *graph);

/* The truth about the die. GPCs are numbered by their first TPC. */
int fake_cuda_gpc_of(int device, int tpc);
int fake_cuda_bit_of(int device, int tpc);

/* Takes the subscriber slot as a profiler does, and gives the driver's code. */
int fake_cuda_attach_profiler(void);

#endif
