/* The fake HIP runtime. As before HIP 7, every call overwrites the thread's last error. */
#include "fake_hip.h"
#include "replay.h"

#include <stdio.h>
#include <stdlib.h>

const char replay_vendor[] = "amd";

struct stream {
    int device;
};

static _Thread_local int last_error, current_device;

#define ENTER(detail)                               \
    do {                                            \
        last_error = replay_call(__func__, detail); \
        if (last_error)                             \
            return last_error;                      \
    } while (0)

int fake_hip_calls(const char *function) {
    return replay_calls(function);
}

int hipPeekAtLastError(void) {
    return last_error;
}

int hipGetLastError(void) {
    int error = last_error;
    last_error = 0;
    return error;
}

int hipRuntimeGetVersion(int *version) {
    ENTER(-1);
    *version = replay_version();
    return 0;
}

int hipGetDeviceCount(int *count) {
    ENTER(-1);
    *count = replay_device_count();
    return last_error = *count ? 0 : FAKE_NO_DEVICE;
}

int hipDeviceGetAttribute(int *value, int number, int device) {
    ENTER(number);
    return last_error = replay_attribute(device, number, value);
}

int hipSetDevice(int device) {
    ENTER(-1);
    if (device < 0 || device >= replay_device_count())
        return last_error = FAKE_INVALID_DEVICE;
    current_device = device;
    return 0;
}

int hipGetDevice(int *device) {
    ENTER(-1);
    *device = current_device;
    return 0;
}

int hipDeviceGetName(char *name, int size, int device) {
    ENTER(-1);
    snprintf(name, (size_t)size, "%s", replay_device_text(device, "name"));
    return 0;
}

int hipDeviceTotalMem(size_t *bytes, int device) {
    ENTER(-1);
    *bytes = (size_t)replay_device_number(device, "memory_bytes");
    return 0;
}

int hipGetDeviceProperties(void *properties, int device) {
    ENTER(-1);
    snprintf((char *)properties + SHIM_HIP_ARCHITECTURE_OFFSET_R0000, 256, "%s",
             replay_device_text(device, "architecture"));
    return 0;
}

int hipStreamCreate(void **handle) {
    ENTER(-1);
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        replay_fatal("out of memory");
    stream->device = current_device;
    *handle = stream;
    return 0;
}

int hipStreamDestroy(void *stream) {
    free(stream);
    return last_error = 0;
}

int hipGetStreamDeviceId(void *stream) {
    last_error = replay_call(__func__, -1);
    return last_error ? -1 : ((struct stream *)stream)->device;
}
