/* The fake libcuda: modules, and what kernels do. It runs only the library's probes.
 *
 * FAKE_DRIVER: busy_tpc= names a TPC that other work keeps full against a brief probe.
 */
#include "cuda_model.h"

#include <string.h>

enum { CYCLES_THAT_OUTLAST_A_NEIGHBOUR = 100000 };

static void *result_of(void **arguments) {
    return (void *)(uintptr_t) * (uint64_t *)arguments[0];
}

static void mark(const struct work *work, const struct shim_set *sms, void **arguments) {
    unsigned char *seen = result_of(arguments);
    bool brief = *(uint64_t *)arguments[1] < CYCLES_THAT_OUTLAST_A_NEIGHBOUR;
    long busy = brief ? replay_setting("busy_tpc", -1) : -1;
    int per_tpc = model_die(work->device)->sms_per_tpc;
    unsigned blocks = work->blocks;
    SHIM_FOR_EACH (sm, sms)
        if (sm / per_tpc != busy && blocks) {
            seen[sm] = 1;
            blocks--;
        }
}

/* Clusters go to the GPCs in turn, and each takes the next SMs of its GPC. */
static void locate(const struct work *work, const struct shim_set *sms, void **arguments) {
    const struct die *die = model_die(work->device);
    uint16_t *sm_of_block = result_of(arguments);
    struct shim_set members[MOST_GPCS] = {{{0}}};
    SHIM_FOR_EACH (sm, sms)
        shim_set_add(&members[work->cluster ? die->gpc_of[sm / die->sms_per_tpc] : 0], sm);
    int from[MOST_GPCS] = {0};
    unsigned size = work->cluster ? work->cluster : 1;
    for (unsigned block = 0, gpc = 0; block < work->blocks; gpc = (gpc + 1) % MOST_GPCS)
        for (unsigned i = 0; i < size && shim_set_count(&members[gpc]); i++) {
            int sm = shim_set_next(&members[gpc], from[gpc]);
            if (sm < 0)
                sm = shim_set_next(&members[gpc], 0);
            from[gpc] = sm + 1;
            sm_of_block[block++] = (uint16_t)sm;
        }
}

static struct kernel kernels[] = {{"gpushim_mark", mark}, {"gpushim_locate", locate}};

struct module {
    bool has[sizeof kernels / sizeof *kernels];
};

int cuModuleLoadData(void **handle, const void *image) {
    ENTER_IN_CONTEXT();
    if (!strstr(image, ".entry gpushim_mark") && !strstr(image, ".entry gpushim_locate"))
        return FAKE_NOT_SUPPORTED;
    struct module *module = model_allocate(sizeof *module);
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        module->has[i] = strstr(image, kernels[i].name);
    *handle = module;
    return 0;
}

int cuModuleUnload(void *module) {
    model_free(module);
    return 0;
}

int cuModuleGetFunction(void **function, void *handle, const char *name) {
    ENTER_IN_CONTEXT();
    const struct module *module = handle;
    for (size_t i = 0; module && i < sizeof kernels / sizeof *kernels; i++)
        if (module->has[i] && strcmp(name, kernels[i].name) == 0) {
            *function = &kernels[i];
            return 0;
        }
    return FAKE_NOT_FOUND;
}

void *fake_cuda_kernel(void) {
    static struct kernel empty = {"empty", NULL};
    return &empty;
}
