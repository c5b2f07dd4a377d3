/* The fake HIP runtime as tests see it. */
#ifndef FAKE_HIP_H
#define FAKE_HIP_H

#include "driver/hip_api.h"

#define X(member, name, since, need, parameters) int name parameters;
SHIM_HIP_FUNCTIONS(X)
#undef X

/* Functions that the library does not call, but its callers do. */
int hipSetDevice(int device);
int hipStreamCreate(void **stream);
int hipStreamDestroy(void *stream);

int fake_hip_calls(const char *function);

#endif
