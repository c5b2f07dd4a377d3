#include "hook/state.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_LINES = 100 };

struct shim_hook shim_hook;
_Thread_local struct shim_hook_thread shim_hook_thread;

struct shim_hooked_device *shim_hooked_device_of(void *context) {
    struct shim_hooked_device *only = shim_hook.only_device;
    if (only)
        return only;
    void *current = NULL;
    int handle = -1;
    shim_cuda.context_current(&current);
    if (current == context) {
        shim_cuda.context_device(&handle);
    } else if (shim_cuda.context_push(context) == 0) {
        shim_cuda.context_device(&handle);
        shim_cuda.context_pop(&current);
    }
    return handle >= 0 && handle < SHIM_MOST_HOOKED_DEVICES ? shim_hook.devices[handle] : NULL;
}

const struct shim_policy *shim_policy_of(struct shim_hook_thread *thread,
                                         struct shim_hooked_device *device) {
    uint64_t generation = shim_hook.generation;
    if (thread->cached_device == device && thread->cached_generation == generation)
        return &thread->policy;
    pthread_mutex_lock(&device->lock);
    thread->policy = device->policy;
    pthread_mutex_unlock(&device->lock);
    thread->cached_device = device;
    thread->cached_generation = generation;
    return &thread->policy;
}

enum shim_widening shim_choose_mask(const struct shim_hooked_device *device,
                                    const struct shim_placement *placement,
                                    struct shim_mask *mask) {
    enum shim_widening why = shim_guard_place(&device->plan, placement, mask);
    if (atomic_load_explicit(&shim_hook.log_only, memory_order_relaxed))
        *mask = placement->own;
    return why;
}

void shim_note_widening(struct shim_hooked_device *device, const struct shim_placement *placement,
                        enum shim_widening why) {
    uint64_t earlier = device->counters[why]++;
    if (earlier >= MOST_LINES)
        return;
    char launch[80] = "a launch that the driver keeps elsewhere", list[SHIM_SET_LIST_SIZE];
    if (why == SHIM_FOR_CLUSTER)
        snprintf(launch, sizeof launch, "a cluster of %d", placement->needs.cluster);
    else if (placement->needs.cooperative == SHIM_UNKNOWN_GRID)
        snprintf(launch, sizeof launch, "a cooperative launch");
    else if (why == SHIM_FOR_COOPERATIVE)
        snprintf(launch, sizeof launch, "a cooperative grid of %" PRId64 " blocks",
                 placement->needs.cooperative);
    struct shim_set tpcs =
        shim_floorplan_tpcs(&device->plan, shim_mask_and(placement->wanted, placement->ceiling));
    shim_set_format(&tpcs, list, sizeof list);
    const char *ending = earlier + 1 == MOST_LINES ? "; more like it are only counted" : "";
    if (shim_hook.log_only)
        fprintf(stderr, "gpushim: %s would not be kept to TPCs %s%s\n", launch, list, ending);
    else
        shim_log("%s runs on more than TPCs %s%s", launch, list, ending);
}
