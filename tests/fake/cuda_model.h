/* The inside of the fake libcuda. */
#ifndef FAKE_CUDA_MODEL_H
#define FAKE_CUDA_MODEL_H

#include "fake_cuda.h"
#include "replay.h"

#include "base/set.h"

#include <stdatomic.h>

enum {
    FAKE_NOT_INITIALIZED = 3,
    FAKE_INVALID_CONTEXT = 201,
    FAKE_NOT_FOUND = 500,
    FAKE_NOT_SUPPORTED = 801,
    FAKE_MOST_DEVICES = 8
};

/* Starts every function: counts the call, and returns any injected error. */
#define ENTER_WITH(detail)                            \
    do {                                              \
        int injected = replay_call(__func__, detail); \
        if (injected)                                 \
            return injected;                          \
    } while (0)
#define ENTER() ENTER_WITH(-1)

#define ENTER_IN_CONTEXT()        \
    ENTER();                      \
    if (!model_current_context()) \
    return FAKE_INVALID_CONTEXT

struct context {
    int device;
    atomic_int references;
};

struct stream {
    unsigned char *object; /* first, as in the real driver */
    struct context *context;
};

FAKE_INTERNAL struct context *model_current_context(void);
FAKE_INTERNAL int model_attribute(int device, int number);
FAKE_INTERNAL int model_sms_per_tpc(int device);
FAKE_INTERNAL int model_tpc_count(int device);

/* Counted, so that tests can find leaks of the library's making. */
FAKE_INTERNAL void *model_allocate(size_t size);
FAKE_INTERNAL void model_free(void *object);
FAKE_INTERNAL void model_count_objects(int change);

/* The stream behind any handle, default ones included; NULL if there is no context for those. */
FAKE_INTERNAL struct stream *model_stream(void *handle);

/* The TPCs that the stream's field disables. False if the field is not in use. */
FAKE_INTERNAL bool model_stream_field(const struct stream *stream, struct shim_set *disabled);

#endif
