/* The fake libcuda: the way of a launch, from the call through the callbacks to the SMs. */
#include "cuda_model.h"

#include <sched.h>

enum { LARGEST_CLUSTER = 16, FIRST_TO_MERGE_MASKS = 13020, TEST_BLOCKS = 1024 };

static _Thread_local struct shim_set last_sms;

const char *model_list(const struct shim_set *set) {
    static _Thread_local char list[SHIM_SET_LIST_SIZE];
    list[0] = '\0';
    return shim_set_format(set, list, sizeof list);
}

/* What the driver disables by itself: for clusters, for a green context, and for the field. */
static void add_driver_mask(const struct stream *stream, struct work *work) {
    const struct die *die = model_die(work->device);
    struct shim_set by_field;
    bool has_field = model_stream_field(stream, &by_field);
    if (stream->green) {
        work->mask = shim_set_first(die->mask_bits);
        SHIM_FOR_EACH (tpc, &stream->green->tpcs)
            shim_set_remove(&work->mask, die->bit_of[tpc]);
    }
    if (work->cluster > 2 && (!has_field || replay_version() >= FIRST_TO_MERGE_MASKS))
        for (int bit = die->first_single_bit; bit < die->mask_bits; bit++)
            shim_set_add(&work->mask, bit);
    SHIM_FOR_EACH (tpc, &by_field)
        shim_set_add(&work->mask, die->bit_of[tpc]);
    work->masked = has_field || stream->green || work->cluster > 2;
}

static int check_shape(const struct work *work) {
    int device = work->device;
    if (work->blocks == 0)
        return FAKE_INVALID_VALUE;
    if (work->cluster && !model_attribute(device, SHIM_CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH))
        return FAKE_NOT_SUPPORTED;
    const struct die *die = model_die(device);
    unsigned sm_count = (unsigned)(die->tpc_count * die->sms_per_tpc);
    if (work->cluster > LARGEST_CLUSTER || work->cluster > sm_count ||
        (work->cluster && work->blocks % work->cluster))
        return FAKE_INVALID_CLUSTER_SIZE;
    return work->cooperative && work->blocks > sm_count ? FAKE_COOPERATIVE_TOO_LARGE : 0;
}

/* A memset has no kernel. */
static int submit(void *handle, struct work work, const struct kernel *kernel, void **arguments) {
    struct stream *stream = model_stream(handle);
    if (!stream)
        return FAKE_INVALID_CONTEXT;
    work.device = stream->context->device;
    int code = check_shape(&work);
    if (code)
        return code;
    if (stream->capture) {
        if (kernel)
            add_driver_mask(stream, &work);
        int type = kernel ? SHIM_CU_GRAPH_NODE_TYPE_KERNEL : SHIM_CU_GRAPH_NODE_TYPE_MEMSET;
        model_add_node(stream->capture, type)->work = work;
        last_sms = (struct shim_set){{0}};
        return 0;
    }
    model_announce_launch(stream);
    while (atomic_exchange(&stream->busy, true))
        sched_yield();
    unsigned char *qmd = stream->object + QMD_IN_STREAM;
    add_driver_mask(stream, &work);
    model_build_qmd(&work, qmd);
    model_announce_qmd(work.device, qmd);
    last_sms = model_place(&work, qmd);
    stream->busy = false;
    if (kernel && kernel->run)
        kernel->run(&work, &last_sms, arguments);
    return 0;
}

static unsigned volume(const unsigned sides[3]) {
    return sides[0] * sides[1] * sides[2];
}

struct launch_arguments {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void *stream, **arguments, **extra;
};

static int launch_as(const struct launch_arguments *call, bool cooperative) {
    if (!call->function || call->extra || volume(call->block) == 0)
        return FAKE_INVALID_VALUE;
    struct work work = {.blocks = volume(call->grid), .cooperative = cooperative};
    return submit(call->stream, work, call->function, call->arguments);
}

static int launch(void *arguments) {
    return launch_as(arguments, false);
}

static int launch_cooperative(void *arguments) {
    return launch_as(arguments, true);
}

struct launch_ex_arguments {
    const struct shim_launch_config *config;
    void *function, **arguments, **extra;
};

static int launch_ex(void *arguments) {
    const struct launch_ex_arguments *call = arguments;
    if (!call->function || call->extra || volume(call->config->block) == 0)
        return FAKE_INVALID_VALUE;
    struct work work = {.blocks = volume(call->config->grid)};
    for (unsigned i = 0; i < call->config->attribute_count; i++) {
        const struct shim_launch_attribute *attribute = &call->config->attributes[i];
        if (attribute->id == SHIM_CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            work.cooperative = attribute->value.cooperative;
        if (attribute->id == SHIM_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            work.cluster = volume(attribute->value.cluster);
    }
    return submit(call->config->stream, work, call->function, call->arguments);
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra) {
    ENTER_IN_CONTEXT();
    struct launch_arguments call = {function,
                                    {grid_x, grid_y, grid_z},
                                    {block_x, block_y, block_z},
                                    shared_bytes,
                                    stream,
                                    arguments,
                                    extra};
    return model_trace(ID_LAUNCH_KERNEL, launch, &call);
}

int cuLaunchCooperativeKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                              unsigned block_x, unsigned block_y, unsigned block_z,
                              unsigned shared_bytes, void *stream, void **arguments) {
    ENTER_IN_CONTEXT();
    struct launch_arguments call = {function,
                                    {grid_x, grid_y, grid_z},
                                    {block_x, block_y, block_z},
                                    shared_bytes,
                                    stream,
                                    arguments,
                                    NULL};
    return model_trace(ID_LAUNCH_COOPERATIVE_KERNEL, launch_cooperative, &call);
}

int cuLaunchKernelEx(const struct shim_launch_config *config, void *function, void **arguments,
                     void **extra) {
    ENTER_IN_CONTEXT();
    return model_trace(ID_LAUNCH_KERNEL_EX, launch_ex,
                       &(struct launch_ex_arguments){config, function, arguments, extra});
}

int cuMemsetD8Async(uint64_t pointer, unsigned char value, size_t count, void *stream) {
    ENTER_IN_CONTEXT();
    for (size_t i = 0; i < count; i++)
        ((unsigned char *)(uintptr_t)pointer)[i] = value;
    return submit(stream, (struct work){.blocks = 1}, NULL, NULL);
}

static const char *outcome(int code) {
    if (code)
        replay_fatal("a test's own launch was invalid");
    return model_list(&last_sms);
}

static const char *run(int id, int (*body)(void *), void *stream, unsigned blocks) {
    struct launch_arguments call = {.function = fake_cuda_kernel(),
                                    .grid = {blocks, 1, 1},
                                    .block = {1024, 1, 1},
                                    .stream = stream};
    return outcome(model_trace(id, body, &call));
}

static const char *run_ex(void *stream, unsigned blocks, struct shim_launch_attribute attribute) {
    struct shim_launch_config config = {{blocks, 1, 1}, {1024, 1, 1}, 0, stream, &attribute, 1};
    struct launch_ex_arguments call = {.config = &config, .function = fake_cuda_kernel()};
    return outcome(model_trace(ID_LAUNCH_KERNEL_EX, launch_ex, &call));
}

const char *fake_cuda_run(void *stream) {
    return run(ID_LAUNCH_KERNEL, launch, stream, TEST_BLOCKS);
}

const char *fake_cuda_run_cooperative(void *stream, unsigned blocks) {
    return run(ID_LAUNCH_COOPERATIVE_KERNEL, launch_cooperative, stream, blocks);
}

const char *fake_cuda_run_cooperative_ex(void *stream, unsigned blocks) {
    return run_ex(
        stream, blocks,
        (struct shim_launch_attribute){SHIM_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {.cooperative = 1}});
}

const char *fake_cuda_run_cluster(void *stream, unsigned cluster_blocks) {
    return run_ex(stream, cluster_blocks * TEST_BLOCKS,
                  (struct shim_launch_attribute){SHIM_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                 {.cluster = {cluster_blocks, 1, 1}}});
}

const char *fake_cuda_run_memset(void *stream) {
    return outcome(submit(stream, (struct work){.blocks = 1}, NULL, NULL));
}
