/* The fake NVML: the kernel driver's version. */
#include "replay.h"

#include <stdio.h>

const char replay_vendor[] = "nvidia";

enum { DRIVER_NOT_LOADED = 9 };

int nvmlInit_v2(void) {
    return replay_driver_text("kernel_version") ? replay_call(__func__, -1) : DRIVER_NOT_LOADED;
}

int nvmlSystemGetDriverVersion(char *version, unsigned size) {
    snprintf(version, size, "%s", replay_driver_text("kernel_version"));
    return replay_call(__func__, -1);
}

int nvmlShutdown(void) {
    return 0;
}
