/* The fake HIP runtime as tests see it. */
#ifndef FAKE_HIP_H
#define FAKE_HIP_H

#include "driver/hip_api.h"

#define X(member, name, since, need, parameters) int name parameters;
SHIM_HIP_FUNCTIONS(X)
#undef X

/* Functions that the library does not call, but its callers do. */
int hipStreamCreate(void **handle);

int fake_hip_calls(const char *function);

/* How many streams exist now. */
int fake_hip_live_streams(void);

/* The CUs that a launch on the stream runs on, as a list such as "0-3,8". The text is this
 * thread's, until its next call. */
const char *fake_hip_run(void *stream);

#endif
