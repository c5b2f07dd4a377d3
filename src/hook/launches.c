#include "hook/launches.h"

#include "hook/graphs.h"

/* Gives the stream's set, or NULL. `merged` says whether the driver has applied the field itself.
 */
static const struct shim_mask *stream_set(struct shim_hook_thread *thread,
                                          const struct shim_hooked_device *device, bool *merged) {
    const struct shim_die *die = device->plan.die;
    void *object = thread->stream_object;
    *merged = false;
    if (die->stream.status || !object)
        return NULL;
    struct shim_slot *slot = shim_slot_lock(object);
    *merged = shim_field_is_enabled(die->field, object);
    struct shim_mask field = shim_field_read(die->field, object);
    shim_slot_unlock(slot);
    if (!*merged && shim_mask_is_zero(field))
        return NULL;
    if (thread->has_cached_field && shim_mask_equal(field, thread->cached_field))
        return &thread->cached_field_set;
    struct shim_mask set = {{0}};
    for (int tpc = 0; tpc < die->shape.tpc_count; tpc++) {
        int bit = die->field_bits.bit_of_tpc[tpc];
        if (bit == SHIM_NO_BIT || !shim_mask_has(&field, bit))
            shim_mask_set(&set, die->hook_bits.bit_of_tpc[tpc]);
    }
    thread->has_cached_field = true;
    thread->cached_field = field;
    thread->cached_field_set = set;
    return &thread->cached_field_set;
}

static void place_launch(struct shim_hook_thread *thread, struct shim_hooked_device *device,
                         void *descriptor) {
    const struct shim_policy *policy = shim_policy_of(thread, device);
    struct shim_mask found = shim_layout_read(device->layout, descriptor), mask;
    struct shim_placement placement = {found, policy->ceiling, policy->process,
                                       shim_layout_needs(device->layout, descriptor)};
    if (!shim_layout_shows_needs(device->layout) && thread->in_kernel_launch)
        placement.needs.cooperative = thread->cooperative_blocks;
    bool merged;
    const struct shim_mask *stream = stream_set(thread, device, &merged);
    if (stream)
        placement.wanted = *stream;
    if (merged)
        placement.own = shim_drivers_part(&device->plan, found, placement.needs);
    if (thread->next_device == device && thread->in_kernel_launch && !thread->next_is_suspended) {
        placement.wanted = thread->next_set;
        thread->next_is_used = true;
    }
    enum shim_widening why = shim_choose_mask(device, &placement, &mask);
    if (!shim_mask_equal(mask, found))
        shim_layout_write(device->layout, descriptor, &mask);
    if (why)
        shim_note_widening(device, &placement, why);
}

void shim_on_descriptor(struct shim_hook_thread *thread,
                        const struct shim_descriptor_record *record) {
    struct shim_hooked_device *device = shim_hooked_device_of(record->context);
    if (!device || !record->descriptor)
        return;
    if (!shim_layout_matches(device->layout, record->descriptor))
        device->counters[SHIM_FOR_LACK_OF_TPCS]++;
    else if (thread->graph)
        shim_graph_place_node(thread, device, record->descriptor);
    else
        place_launch(thread, device, record->descriptor);
}

static int64_t blocks_of(const unsigned grid[3]) {
    return (int64_t)grid[0] * (uint16_t)grid[1] * (uint16_t)grid[2];
}

static int64_t cooperative_blocks(const struct shim_api_record *record) {
    const struct {
        const void *function_or_config;
        unsigned grid[3];
    } *arguments = record->arguments;
    const struct shim_launch_config *config = arguments->function_or_config;
    switch (record->id) {
    case SHIM_API_cuLaunchCooperativeKernel:
    case SHIM_API_cuLaunchCooperativeKernel_ptsz:
        return blocks_of(arguments->grid);
    case SHIM_API_cuLaunchCooperativeKernelMultiDevice:
        return SHIM_UNKNOWN_GRID;
    case SHIM_API_cuLaunchKernelEx:
    case SHIM_API_cuLaunchKernelEx_ptsz:
        for (unsigned i = 0; config && config->attributes && i < config->attribute_count; i++)
            if (config->attributes[i].id == SHIM_CU_LAUNCH_ATTRIBUTE_COOPERATIVE &&
                config->attributes[i].value.cooperative)
                return blocks_of(config->grid);
        return 0;
    default:
        return 0;
    }
}

void shim_on_kernel_launch(struct shim_hook_thread *thread, const struct shim_api_record *record) {
    thread->in_kernel_launch = !record->is_exit;
    if (!record->is_exit) {
        thread->cooperative_blocks = cooperative_blocks(record);
    } else if (thread->next_is_used) {
        /* Not before, since loading the kernel may launch others of the driver's own. */
        thread->next_device = NULL;
        thread->next_is_used = false;
    }
}

/* A capture takes its mask from the field, unseen by the hook, so the driver must now heed it. */
void shim_on_capture_call(struct shim_hook_thread *thread, const struct shim_api_record *record) {
    (void)thread;
    void *stream = *(void **)record->arguments, *context = NULL;
    int capturing = 0;
    if (!record->is_exit || *record->result || shim_is_default_stream(stream) ||
        SHIM_CU_QUIETLY(stream_is_capturing, stream, &capturing) || !capturing ||
        SHIM_CU_QUIETLY(stream_context, stream, &context))
        return;
    const struct shim_hooked_device *device = shim_hooked_device_of(context);
    if (!device || device->plan.die->stream.status)
        return;
    struct shim_field field = device->plan.die->field;
    void *object = shim_stream_object(stream);
    struct shim_slot *slot = shim_slot_lock(object);
    if (!shim_field_is_blank(field, object))
        shim_field_enable(field, object, true);
    shim_slot_unlock(slot);
}
