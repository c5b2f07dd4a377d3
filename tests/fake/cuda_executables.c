/* The fake libcuda: instantiated graphs. Each node's QMD is built once, and the subscriber hears of
 * it again only after the node was switched off and on. */
#include "cuda_model.h"

struct step {
    unsigned long long node;
    struct work work;
    bool enabled, announced;
    struct shim_set sms;
    _Alignas(16) unsigned char qmd[QMD_BYTES];
};

struct executable {
    struct step own; /* the one QMD that belongs to no node */
    int count;
    struct step steps[];
};

static void set_up(struct step *step, unsigned long long node, struct work work) {
    *step = (struct step){.node = node, .work = work, .enabled = true};
    model_build_qmd(&work, step->qmd);
}

/* Counts the steps from `count` on, and fills them in if there are any. */
// NOLINTNEXTLINE(misc-no-recursion): graphs nest
static int flatten(const struct graph *graph, struct step *steps, int count) {
    for (const struct node *node = graph->first; node; node = node->next) {
        if (node->child)
            count = flatten(node->child, steps, count);
        if (node->child || node->type == SHIM_CU_GRAPH_NODE_TYPE_CONDITIONAL)
            continue;
        if (steps)
            set_up(&steps[count], node->id, node->work);
        count++;
    }
    return count;
}

struct instantiate_arguments {
    void **executable, *graph;
    union {
        unsigned long long flags;
        void **bad_node;
    };
    char *log;
    size_t log_size;
};

static int instantiate(void *arguments) {
    const struct instantiate_arguments *call = arguments;
    if (!call->graph)
        return FAKE_INVALID_VALUE;
    size_t count = (size_t)flatten(call->graph, NULL, 0);
    struct executable *executable =
        model_allocate(sizeof *executable + count * sizeof(struct step));
    executable->count = flatten(call->graph, executable->steps, 0);
    int device = count ? executable->steps[0].work.device : model_current_context()->device;
    set_up(&executable->own, 0, (struct work){.device = device, .blocks = 1});
    *call->executable = executable;
    return 0;
}

int cuGraphInstantiate_v2(void **executable, void *graph, void **bad_node, char *log, size_t size) {
    ENTER_IN_CONTEXT();
    struct instantiate_arguments call = {executable, graph, {.bad_node = bad_node}, log, size};
    return model_trace(ID_GRAPH_INSTANTIATE, instantiate, &call);
}

int cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags) {
    ENTER_IN_CONTEXT();
    struct instantiate_arguments call = {executable, graph, {.flags = flags}, NULL, 0};
    return model_trace(ID_GRAPH_INSTANTIATE_WITH_FLAGS, instantiate, &call);
}

static int destroy_executable(void *arguments) {
    model_free(*(void **)arguments);
    return 0;
}

int cuGraphExecDestroy(void *executable) {
    return model_trace(ID_GRAPH_EXEC_DESTROY, destroy_executable, (void *)&executable);
}

static struct step *find_step(struct executable *executable, const struct node *node) {
    if (!node->id)
        replay_fatal("a node of a destroyed graph was used");
    for (int i = 0; i < executable->count; i++)
        if (executable->steps[i].node == node->id)
            return &executable->steps[i];
    return NULL;
}

int cuGraphNodeGetEnabled(void *executable, void *node, unsigned *enabled) {
    ENTER();
    const struct step *step = find_step(executable, node);
    if (!step)
        return FAKE_INVALID_VALUE;
    *enabled = step->enabled;
    return 0;
}

int cuGraphNodeSetEnabled(void *executable, void *node, unsigned enabled) {
    ENTER();
    struct step *step = find_step(executable, node);
    if (!step)
        return FAKE_INVALID_VALUE;
    step->enabled = enabled;
    step->announced &= step->enabled;
    return 0;
}

static void announce(struct step *step) {
    if (step->enabled && !step->announced)
        model_announce_qmd(step->work.device, step->qmd);
    step->announced = step->enabled;
}

struct launch_arguments {
    struct executable *executable;
    void *stream;
};

static int upload(void *arguments) {
    const struct launch_arguments *call = arguments;
    const struct stream *stream = model_stream(call->stream);
    if (!stream)
        return FAKE_INVALID_CONTEXT;
    if (stream->capture)
        return FAKE_CAPTURE_UNSUPPORTED;
    model_announce_launch(stream);
    for (int i = 0; i < call->executable->count; i++)
        announce(&call->executable->steps[i]);
    announce(&call->executable->own);
    return 0;
}

static int launch(void *arguments) {
    int code = upload(arguments);
    if (code)
        return code;
    struct executable *executable = ((struct launch_arguments *)arguments)->executable;
    model_place(&executable->own.work, executable->own.qmd);
    for (int i = 0; i < executable->count; i++) {
        struct step *step = &executable->steps[i];
        step->sms = step->enabled ? model_place(&step->work, step->qmd) : (struct shim_set){{0}};
    }
    return 0;
}

int cuGraphUpload(void *executable, void *stream) {
    ENTER();
    return model_trace(ID_GRAPH_UPLOAD, upload, &(struct launch_arguments){executable, stream});
}

int cuGraphLaunch(void *executable, void *stream) {
    ENTER();
    return model_trace(ID_GRAPH_LAUNCH, launch, &(struct launch_arguments){executable, stream});
}

const char *fake_cuda_run_graph(void *handle, void *stream) {
    struct executable *executable = handle;
    if (model_trace(ID_GRAPH_LAUNCH, launch, &(struct launch_arguments){executable, stream}))
        replay_fatal("a test's own graph launch was invalid");
    struct shim_set sms = {{0}};
    for (int i = 0; i < executable->count; i++)
        sms = shim_set_union(&sms, &executable->steps[i].sms);
    return model_list(&sms);
}

const char *fake_cuda_node_sms(void *executable, int index) {
    return model_list(&((struct executable *)executable)->steps[index].sms);
}
