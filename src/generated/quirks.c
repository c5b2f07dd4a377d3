/* Made by tools/generate.py from data/quirks. Do not edit. */
// clang-format off
#include "quirks/registry.h"

const struct gpushim_quirk shim_quirks[] = {
    {0, {
        "hip-optin-shared-memory-query",
        "bug",
        "amd",
        "HIP declares the opt-in shared-memory attribute and rejects it",
        "hipDeviceGetAttribute(hipDeviceAttributeSharedMemPerBlockOptin) fails with hipErrorInvalidValue, and a later hipGetLastError reports it.",
        "HIP runtime (from 5, last seen in 5)",
        "On that error, clear it and use the ordinary limit for a block.",
        "The opt-in attribute falls back to the ordinary limit, and leaves no HIP error behind.",
        "Eigen, contrib/Eigen/src/Tensor/TensorDeviceGpu.h",
    }, (const struct shim_case[]){
        {(const struct shim_condition[]){
            {SHIM_FACT_HIP_RUNTIME, "from 5, last seen in 5", NULL, "5", "5", NULL},
        }, 1},
    }, 1, false},
    {1, {
        "memory-pool-query-unsupported",
        "bug",
        "nvidia",
        "Asking whether memory pools exist is itself an error",
        "cudaDeviceGetAttribute(cudaDevAttrMemoryPoolsSupported) fails with \"invalid value\" when a newer CUDA 11 runtime runs on an older driver.",
        "driver API (before 11.2)",
        "On such a driver, answer false without asking.",
        "The memory-pool attribute answers 0 without asking the driver.",
        "Eigen, contrib/Eigen/src/Tensor/TensorDeviceGpu.h",
    }, (const struct shim_case[]){
        {(const struct shim_condition[]){
            {SHIM_FACT_DRIVER_API, "before 11.2", NULL, NULL, NULL, "11.2"},
        }, 1},
    }, 1, false},
    {2, {
        "nanosleep-needs-sm70",
        "feature",
        "nvidia",
        "There is no sleep instruction before sm_70",
        "A kernel that calls __nanosleep does not build for this GPU.",
        "architecture (before sm_70)",
        "Call it only where __CUDA_ARCH__ is 700 or more, and watch the clock elsewhere.",
        "gpushim_nanosleep in gpushim/device.h watches the clock on these targets.",
        "https://github.com/NVIDIA/cutlass/pull/2558\nPTX ISA manual, nanosleep",
    }, (const struct shim_case[]){
        {(const struct shim_condition[]){
            {SHIM_FACT_ARCHITECTURE, "before sm_70", NULL, NULL, NULL, "sm_70"},
        }, 1},
    }, 1, false},
    {3, {
        "nccl-launch-deadlock",
        "bug",
        "nvidia",
        "A rank in a synchronising driver call deadlocks with a peer's NCCL kernel",
        "A job hangs: one rank's kernel spins on the GPU for its peers, while a peer waits for that kernel inside cudaFree or a lazy kernel load.",
        "driver API (last seen in 13.2)",
        "Load kernels first, and have all ranks meet at a barrier before they launch.",
        "gpushim_gate is that barrier.",
        "https://github.com/nv-legate/legate/pull/246\nexamples/launch_gate.cu shows the stall on an H200",
    }, (const struct shim_case[]){
        {(const struct shim_condition[]){
            {SHIM_FACT_DRIVER_API, "last seen in 13.2", NULL, NULL, "13.2", NULL},
        }, 1},
    }, 1, false},
    {4, {
        "tma-small-tensor-overfetch",
        "bug",
        "nvidia",
        "Tensor maps of small tensors let Blackwell fetch past their end",
        "Sporadic illegal memory accesses (Xid 13) in kernels that use TMA on a tensor that spans under 128 KiB and is not dense.",
        "architecture (from sm_100, last seen in sm_121) and driver API (last seen in 13.3)",
        "After encoding, clear bit 21 of the descriptor's second 64-bit word.",
        "The gpushim_tensor_map functions clear that bit for every tensor that spans under 128 KiB.",
        "https://github.com/triton-lang/triton/issues/10442\nhttps://github.com/triton-lang/triton/pull/11011",
    }, (const struct shim_case[]){
        {(const struct shim_condition[]){
            {SHIM_FACT_ARCHITECTURE, "from sm_100, last seen in sm_121", NULL, "sm_100", "sm_121", NULL},
            {SHIM_FACT_DRIVER_API, "last seen in 13.3", NULL, NULL, "13.3", NULL},
        }, 2},
    }, 1, false},
};
const size_t shim_quirk_count = 5;
_Static_assert(5 <= SHIM_MOST_QUIRKS, "raise SHIM_MOST_QUIRKS");
