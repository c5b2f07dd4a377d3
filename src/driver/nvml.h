/* The version of NVIDIA's kernel driver, which need not match libcuda's. */
#ifndef SHIM_DRIVER_NVML_H
#define SHIM_DRIVER_NVML_H

/* From NVML, or from /proc where NVML is missing or broken; "" if neither tells. It is static. */
const char *shim_kernel_driver_version(void);

#endif
