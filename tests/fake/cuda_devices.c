/* The fake libcuda: start-up, devices, contexts and memory. */
#include "cuda_model.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

const char replay_vendor[] = "nvidia";

enum { DEEPEST_STACK = 16 };

static atomic_bool initialised;
static atomic_int live_objects;
static struct context primaries[FAKE_MOST_DEVICES] = {{0, 0}, {1, 0}, {2, 0}, {3, 0},
                                                      {4, 0}, {5, 0}, {6, 0}, {7, 0}};
static _Thread_local struct context *stack[DEEPEST_STACK];
static _Thread_local int top;

void *model_allocate(size_t size) {
    void *object = calloc(1, size);
    if (!object)
        replay_fatal("out of memory");
    live_objects++;
    return object;
}

void model_count_objects(int change) {
    live_objects += change;
}

void model_free(void *object) {
    live_objects -= object != NULL;
    free(object);
}

struct context *model_current_context(void) {
    return stack[top];
}

struct context *model_primary(int device) {
    return &primaries[device];
}

unsigned long long model_new_id(void) {
    static atomic_ullong last;
    return ++last;
}

int model_attribute(int device, int number) {
    int value = 0;
    replay_attribute(device, number, &value);
    return value;
}

int model_sms_per_tpc(int device) {
    int capability =
        model_attribute(device, SHIM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
        model_attribute(device, SHIM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    return capability == 60 || capability >= 70 ? 2 : 1;
}

int model_tpc_count(int device) {
    return model_attribute(device, SHIM_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) /
           model_sms_per_tpc(device);
}

int fake_cuda_calls(const char *function) {
    return replay_calls(function);
}

int fake_cuda_live_objects(void) {
    return live_objects;
}

int fake_cuda_context_references(int device) {
    return primaries[device].references;
}

/* Like the driver, it passes over a library that it cannot load, and ignores the result. */
static void inject(void) {
    static atomic_flag has_run = ATOMIC_FLAG_INIT;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (!path || !*path || atomic_flag_test_and_set(&has_run))
        return;
    void *library = dlopen(path, RTLD_NOW);
    void *entry = library ? dlsym(library, "InitializeInjection") : NULL;
    if (entry)
        ((int (*)(void))(uintptr_t)entry)();
}

int cuInit(unsigned flags) {
    ENTER();
    if (flags || replay_start_code())
        return flags ? FAKE_INVALID_VALUE : replay_start_code();
    inject();
    initialised = replay_device_count() > 0 || replay_setting("starts_empty", 0);
    return initialised ? 0 : FAKE_NO_DEVICE;
}

int cuDriverGetVersion(int *version) {
    ENTER();
    *version = replay_version();
    return 0;
}

int cuGetErrorName(int code, const char **name) {
    *name = NULL;
#define X(constant, value)                      \
    if (code == (value) && #constant[2] == 'D') \
        *name = #constant;
    SHIM_CUDA_CONSTANTS(X)
#undef X
    return *name ? 0 : FAKE_INVALID_VALUE;
}

int cuDeviceGetCount(int *count) {
    ENTER();
    *count = replay_device_count();
    return initialised ? 0 : FAKE_NOT_INITIALIZED;
}

int cuDeviceGet(int *device, int ordinal) {
    ENTER();
    *device = ordinal;
    return ordinal >= 0 && ordinal < replay_device_count() ? 0 : FAKE_INVALID_DEVICE;
}

struct attribute_arguments {
    int *value, number, device;
};

static int get_attribute(void *arguments) {
    const struct attribute_arguments *call = arguments;
    return initialised ? replay_attribute(call->device, call->number, call->value)
                       : FAKE_NOT_INITIALIZED;
}

int cuDeviceGetAttribute(int *value, int number, int device) {
    ENTER_WITH(number);
    return model_trace(ID_DEVICE_GET_ATTRIBUTE, get_attribute,
                       &(struct attribute_arguments){value, number, device});
}

int cuDeviceGetName(char *name, int size, int device) {
    ENTER();
    snprintf(name, (size_t)size, "%s", replay_device_text(device, "name"));
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    ENTER();
    *bytes = (size_t)replay_device_number(device, "memory_bytes");
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    ENTER();
    primaries[device].references++;
    *context = &primaries[device];
    return 0;
}

int cuDevicePrimaryCtxRelease(int device) {
    if (primaries[device].references-- <= 0)
        replay_fatal("a primary context was released more often than retained");
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    return cuDevicePrimaryCtxRelease(device);
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
    *flags = 0;
    *active = primaries[device].references > 0;
    return 0;
}

int cuCtxPushCurrent_v2(void *context) {
    ENTER();
    if (top + 1 == DEEPEST_STACK)
        replay_fatal("contexts are pushed and not popped");
    stack[++top] = context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context) {
    if (top == 0)
        replay_fatal("the caller's own context was popped");
    *context = stack[top--];
    return 0;
}

int cuCtxSetCurrent(void *context) {
    stack[top] = context;
    return 0;
}

int cuCtxGetCurrent(void **context) {
    ENTER();
    *context = stack[top];
    return 0;
}

int cuCtxGetDevice(int *device) {
    ENTER_IN_CONTEXT();
    *device = stack[top]->device;
    return 0;
}

int cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
    ENTER_IN_CONTEXT();
    (void)flags;
    *pointer = model_allocate(size);
    return 0;
}

int cuMemFreeHost(void *pointer) {
    model_free(pointer);
    return 0;
}

int cuMemHostGetDevicePointer_v2(uint64_t *on_device, void *pointer, unsigned flags) {
    ENTER_IN_CONTEXT();
    *on_device = (uintptr_t)pointer;
    return flags ? FAKE_INVALID_VALUE : 0;
}

int cuMemAlloc_v2(uint64_t *pointer, size_t size) {
    ENTER_IN_CONTEXT();
    *pointer = (uintptr_t)model_allocate(size);
    return 0;
}

int cuMemFree_v2(uint64_t pointer) {
    return cuMemFreeHost((void *)(uintptr_t)pointer);
}
