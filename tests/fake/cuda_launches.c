/* The fake libcuda: modules, and which SMs a launch lands on. It runs only the library's probes.
 *
 * FAKE_DRIVER: busy_tpc= names a TPC that other work keeps full against a brief probe.
 */
#include "cuda_model.h"

#include <string.h>

enum { CYCLES_THAT_OUTLAST_A_NEIGHBOUR = 100000 };

static char mark_kernel;

int cuModuleLoadData(void **module, const void *image) {
    ENTER_IN_CONTEXT();
    if (!strstr(image, ".entry gpushim_mark"))
        return FAKE_NOT_SUPPORTED;
    *module = model_allocate(1);
    return 0;
}

int cuModuleUnload(void *module) {
    model_free(module);
    return 0;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    ENTER_IN_CONTEXT();
    *function = &mark_kernel;
    return module && strcmp(name, "gpushim_mark") == 0 ? 0 : FAKE_NOT_FOUND;
}

static struct shim_set sms_for(const struct stream *stream) {
    int device = stream->context->device, per_tpc = model_sms_per_tpc(device);
    struct shim_set disabled, sms = {{0}};
    model_stream_field(stream, &disabled);
    for (int sm = model_tpc_count(device) * per_tpc - 1; sm >= 0; sm--)
        if (!shim_set_has(&disabled, sm / per_tpc))
            shim_set_add(&sms, sm);
    if (shim_set_count(&sms) == 0)
        replay_fatal("a launch had no SM, which hangs a real GPU");
    return sms;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *handle, void **arguments, void **extra) {
    ENTER_IN_CONTEXT();
    if (function != &mark_kernel || shared_bytes || extra || block_x * block_y * block_z == 0)
        return FAKE_INVALID_VALUE;
    const struct stream *stream = model_stream(handle);
    unsigned char *seen = (unsigned char *)(uintptr_t) * (uint64_t *)arguments[0];
    bool brief = *(uint64_t *)arguments[1] < CYCLES_THAT_OUTLAST_A_NEIGHBOUR;
    long busy = brief ? replay_setting("busy_tpc", -1) : -1;
    int per_tpc = model_sms_per_tpc(stream->context->device);
    unsigned blocks = grid_x * grid_y * grid_z;
    struct shim_set sms = sms_for(stream);
    SHIM_FOR_EACH (sm, &sms)
        if (sm / per_tpc != busy && blocks) {
            seen[sm] = 1;
            blocks--;
        }
    return 0;
}

const char *fake_cuda_run(void *stream) {
    static _Thread_local char list[SHIM_SET_LIST_SIZE];
    struct shim_set sms = sms_for(model_stream(stream));
    return shim_set_format(&sms, list, sizeof list);
}
