/* Portable waits for kernels. It needs no library, and compiles in nvcc, NVRTC and hipcc.
 *
 * Every wait here ends by the clock, so none can hang a GPU.
 */
#ifndef GPUSHIM_DEVICE_H
#define GPUSHIM_DEVICE_H

#if !defined(__CUDACC__) && !defined(__HIPCC__)
#error "gpushim/device.h is for nvcc, NVRTC and hipcc; host code includes gpushim/gpushim.h"
#endif

#if defined(__HIPCC__) && !defined(__CUDACC__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

/* AMD's real-time counter ticks at 27 MHz on gfx900, at 25 MHz on gfx906 to gfx90a, and at 100 MHz
 * from gfx940 and gfx10 on (LLVM's libc/src/time/gpu/time_utils.h). For a GPU that differs, define
 * this to 1000000 / hipDeviceAttributeWallClockRate. */
#ifndef GPUSHIM_AMD_NS_PER_TICK
#if defined(__gfx900__)
#define GPUSHIM_AMD_NS_PER_TICK 37
#elif defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__)
#define GPUSHIM_AMD_NS_PER_TICK 40
#else
#define GPUSHIM_AMD_NS_PER_TICK 10
#endif
#endif

/** The longest single sleep, in nanoseconds. It is the limit of NVIDIA's instruction. */
#define GPUSHIM_LONGEST_SLEEP_NS 1000000u

/** Nanoseconds on a clock that all SMs share. It may advance in steps of a microsecond or so. */
__device__ inline unsigned long long gpushim_clock_ns() {
    unsigned long long now = 0;
#if defined(__CUDA_ARCH__)
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
#elif defined(__GFX11__) || defined(__GFX12__)
    now =
        __builtin_amdgcn_s_sendmsg_rtnl(0x83 /* MSG_RTN_GET_REALTIME */) * GPUSHIM_AMD_NS_PER_TICK;
#elif defined(__HIP_DEVICE_COMPILE__)
    now = __builtin_amdgcn_s_memrealtime() * GPUSHIM_AMD_NS_PER_TICK;
#endif
    return now;
}

/** The SM that the calling thread runs on (%smid). On AMD it is HIP's __smid, which has gaps. */
__device__ inline unsigned gpushim_sm_id() {
    unsigned id = 0;
#if defined(__CUDA_ARCH__)
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
#elif defined(__HIP_DEVICE_COMPILE__)
    id = __smid();
#endif
    return id;
}

/** Pauses the calling thread for about `ns` nanoseconds: from 0 to twice that, and about 1 ms at
 * most. From sm_70 on it is the sleep instruction; before, it watches the clock. */
__device__ inline void gpushim_nanosleep(unsigned ns) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
    asm volatile("nanosleep.u32 %0;" : : "r"(ns));
#else
    const unsigned long long start = gpushim_clock_ns();
    const unsigned pause = ns < GPUSHIM_LONGEST_SLEEP_NS ? ns : GPUSHIM_LONGEST_SLEEP_NS;
    while (gpushim_clock_ns() - start < pause) {
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__CUDA_ARCH__)
        __builtin_amdgcn_s_sleep(1);
#endif
    }
#endif
}

/** Polls `ready()` with growing pauses. Returns true once it holds, or false when `timeout_ns`
 * has passed. `ready` must read through volatile or atomic accesses. */
template <typename Predicate>
__device__ inline bool gpushim_spin_until(Predicate ready, unsigned long long timeout_ns) {
    const unsigned longest_pause = 4096;
    const unsigned long long start = gpushim_clock_ns();
    unsigned pause = 32;
    while (!ready()) {
        if (gpushim_clock_ns() - start >= timeout_ns)
            return ready();
        gpushim_nanosleep(pause);
        if (pause < longest_pause)
            pause *= 2;
    }
    return true;
}

/** Waits until `*word` is at least `value`, as gpushim_spin_until does. After true, what the
 * writer stored before its own fence is visible. */
__device__ inline bool gpushim_wait_at_least(const volatile unsigned *word, unsigned value,
                                             unsigned long long timeout_ns) {
    const bool reached = gpushim_spin_until([=] { return *word >= value; }, timeout_ns);
    __threadfence_system();
    return reached;
}

/** How a delay ended. */
enum gpushim_delay_outcome {
    GPUSHIM_DELAY_PENDING = 0,
    GPUSHIM_DELAY_RELEASED = 1,
    GPUSHIM_DELAY_TIMED_OUT = 2
};

/** What the host and gpushim_delay_kernel share. Keep it in mapped, pinned host memory, and zero it
 * before each launch. */
struct gpushim_delay {
    unsigned released; /**< Set by gpushim_delay_release. */
    unsigned outcome;  /**< A gpushim_delay_outcome, once the kernel has ended. */
};

/** Holds its stream until the host releases it or `timeout_ns` passes, and says which. Launch one
 * thread. It is a template so that any number of files can include it. */
template <int Unused = 0>
__global__ void gpushim_delay_kernel(volatile gpushim_delay *delay, unsigned long long timeout_ns) {
    const bool released = gpushim_wait_at_least(&delay->released, 1, timeout_ns);
    delay->outcome = released ? GPUSHIM_DELAY_RELEASED : GPUSHIM_DELAY_TIMED_OUT;
    __threadfence_system();
}

#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
/** Lets a gpushim_delay_kernel end. Call it on the host. */
inline void gpushim_delay_release(volatile gpushim_delay *delay) {
    __atomic_store_n(&delay->released, 1U, __ATOMIC_RELEASE);
}
#endif

#endif
