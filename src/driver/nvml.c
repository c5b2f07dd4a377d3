#include "driver/nvml.h"

#include "base/error.h"
#include "base/once.h"
#include "base/version.h"
#include "driver/library.h"

#include <stdio.h>
#include <string.h>

/* NVML_INIT_FLAG_NO_GPUS | NVML_INIT_FLAG_NO_ATTACH: the version needs no GPU woken. */
enum { INIT_WITHOUT_GPUS = 3 };

/* NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE */
static char version[80];

struct nvml {
    int (*init)(void);
    int (*init_with_flags)(unsigned);
    int (*driver_version)(char *, unsigned);
    int (*shutdown)(void);
};

static bool ask_nvml(void) {
    static const char *const names[] = {"libnvidia-ml.so.1", NULL};
    static const struct shim_symbol symbols[] = {
        {"nvmlInit_v2", 5, SHIM_REQUIRED, offsetof(struct nvml, init)},
        {"nvmlInitWithFlags", 9, SHIM_OPTIONAL, offsetof(struct nvml, init_with_flags)},
        {"nvmlSystemGetDriverVersion", 1, SHIM_REQUIRED, offsetof(struct nvml, driver_version)},
        {"nvmlShutdown", 1, SHIM_REQUIRED, offsetof(struct nvml, shutdown)},
    };
    static struct shim_library library;
    struct nvml nvml;
    if (shim_library_open(&library, names) ||
        shim_library_bind(&library, symbols, SHIM_COUNT(symbols), &nvml))
        return false;
    if (nvml.init_with_flags ? nvml.init_with_flags(INIT_WITHOUT_GPUS) : nvml.init())
        return false;
    int code = nvml.driver_version(version, sizeof version - 1);
    nvml.shutdown();
    return code == 0;
}

/* The first line names the module in one of several ways; the version is its first dotted word. */
static bool ask_proc(void) {
    FILE *file = fopen("/proc/driver/nvidia/version", "re");
    if (!file)
        return false;
    struct shim_version parsed;
    bool found = false;
    while (!found && fscanf(file, "%79s", version) == 1 && strcmp(version, "GCC") != 0)
        found = shim_version_parse(version, &parsed) && parsed.count > 1;
    fclose(file);
    return found;
}

static gpushim_status find(void *unused) {
    (void)unused;
    struct shim_error saved;
    shim_error_save(&saved);
    if (!ask_nvml() && !ask_proc())
        version[0] = '\0';
    shim_error_restore(&saved);
    return GPUSHIM_OK;
}

const char *shim_kernel_driver_version(void) {
    static struct shim_once once;
    shim_once(&once, find, NULL);
    return version;
}
