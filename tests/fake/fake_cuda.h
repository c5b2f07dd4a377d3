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

enum { FAKE_MOST_SMS = 512, FAKE_STREAM_BYTES = 0x3000 };

/* How often a function was called; "*" counts all. */
int fake_cuda_calls(const char *function);

/* Streams, modules, allocations and the like that exist now. */
int fake_cuda_live_objects(void);

/* How many times the device's primary context is retained. */
int fake_cuda_context_references(int device);

/* Launches an ordinary kernel, and gives the SMs that it ran on as a list such as "0-3,8-9". The
 * text is this thread's, until its next launch. */
const char *fake_cuda_run(void *stream);

#endif
