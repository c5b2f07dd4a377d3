/* The fake HIP runtime. As before HIP 7, every call overwrites the thread's last error.
 *
 * FAKE_DRIVER: granted_cus= is the most CUs that a masked stream gets.
 */
#include "fake_hip.h"
#include "replay.h"

#include "base/set.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

const char replay_vendor[] = "amd";

struct stream {
    int device;
    struct shim_set cus;
};

static atomic_int live_streams;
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

static struct shim_set all_cus(void) {
    int count = 0;
    replay_attribute(current_device, SHIM_hipDeviceAttributeMultiprocessorCount, &count);
    return shim_set_first(count);
}

static void *new_stream(struct shim_set cus) {
    struct stream *stream = malloc(sizeof *stream);
    if (!stream)
        replay_fatal("out of memory");
    *stream = (struct stream){current_device, cus};
    live_streams++;
    return stream;
}

int hipStreamCreate(void **handle) {
    ENTER(-1);
    *handle = new_stream(all_cus());
    return 0;
}

int hipExtStreamCreateWithCUMask(void **handle, uint32_t words, const uint32_t *mask) {
    ENTER(-1);
    if (!words || !mask)
        return last_error = FAKE_INVALID_VALUE;
    struct shim_set all = all_cus(), cus = {{0}};
    long left = replay_setting("granted_cus", SHIM_SET_CAPACITY);
    SHIM_FOR_EACH (cu, &all)
        if ((uint32_t)cu / 32 < words && mask[cu / 32] >> cu % 32 & 1 && left-- > 0)
            shim_set_add(&cus, cu);
    /* The runtime takes an empty mask for no mask. */
    *handle = new_stream(shim_set_count(&cus) ? cus : all);
    return 0;
}

int hipExtStreamGetCUMask(void *handle, uint32_t words, uint32_t *mask) {
    ENTER(-1);
    const struct stream *stream = handle;
    if (shim_set_next(&stream->cus, (int)words * 32) >= 0)
        return last_error = FAKE_INVALID_VALUE;
    for (uint32_t i = 0; i < words; i++)
        mask[i] = 0;
    SHIM_FOR_EACH (cu, &stream->cus)
        mask[cu / 32] |= 1U << cu % 32;
    return 0;
}

int hipStreamSynchronize(void *stream) {
    ENTER(-1);
    return last_error = stream ? 0 : FAKE_INVALID_VALUE;
}

int hipStreamDestroy(void *stream) {
    live_streams--;
    free(stream);
    return last_error = 0;
}

int fake_hip_live_streams(void) {
    return live_streams;
}

const char *fake_hip_run(void *stream) {
    static _Thread_local char list[SHIM_SET_LIST_SIZE];
    return shim_set_format(&((struct stream *)stream)->cus, list, sizeof list);
}

int hipGetStreamDeviceId(void *stream) {
    last_error = replay_call(__func__, -1);
    return last_error ? -1 : ((struct stream *)stream)->device;
}
