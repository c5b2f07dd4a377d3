/* The fake libcuda: graphs, and capturing them from streams. Nodes run in the order of capture. */
#include "cuda_model.h"

#include <string.h>

struct event {
    struct graph *capture;
};

struct node *model_add_node(struct graph *graph, int type) {
    struct node *node = model_allocate(sizeof *node);
    node->id = model_new_id();
    node->type = type;
    *(graph->last ? &graph->last->next : &graph->first) = node;
    return graph->last = node;
}

int cuGraphCreate(void **graph, unsigned flags) {
    ENTER();
    if (flags)
        return FAKE_INVALID_VALUE;
    *graph = model_allocate(sizeof(struct graph));
    return 0;
}

static void free_graph(struct graph *graph) { // NOLINT(misc-no-recursion): graphs nest
    for (struct node *node = graph->first, *next; node; node = next) {
        next = node->next;
        if (node->child)
            free_graph(node->child);
        node->id = 0;
        model_free(node);
    }
    model_free(graph);
}

static int destroy_graph(void *arguments) {
    struct graph *graph = *(void **)arguments;
    if (!graph)
        return FAKE_INVALID_VALUE;
    free_graph(graph);
    return 0;
}

int cuGraphDestroy(void *graph) {
    return model_trace(ID_GRAPH_DESTROY, destroy_graph, (void *)&graph);
}

static struct graph *
copy_graph(const struct graph *graph) { // NOLINT(misc-no-recursion): graphs nest
    struct graph *copy = model_allocate(sizeof *copy);
    for (const struct node *node = graph->first; node; node = node->next) {
        struct node *twin = model_add_node(copy, node->type);
        twin->work = node->work;
        twin->child = node->child ? copy_graph(node->child) : NULL;
    }
    return copy;
}

int cuGraphAddChildGraphNode(void **handle, void *graph, void *const *dependencies, size_t count,
                             void *child) {
    ENTER();
    (void)dependencies, (void)count;
    struct node *node = model_add_node(graph, SHIM_CU_GRAPH_NODE_TYPE_GRAPH);
    node->child = copy_graph(child);
    *handle = node;
    return 0;
}

void fake_cuda_add_conditional(void *graph) {
    model_add_node(graph, SHIM_CU_GRAPH_NODE_TYPE_CONDITIONAL);
}

int cuGraphGetNodes(void *handle, void **nodes, size_t *count) {
    ENTER();
    const struct graph *graph = handle;
    if (!graph || (nodes && *count == 0))
        return FAKE_INVALID_VALUE;
    size_t found = 0;
    for (struct node *node = graph->first; node && (!nodes || found < *count); node = node->next) {
        if (nodes)
            nodes[found] = node;
        found++;
    }
    *count = found;
    return 0;
}

int cuGraphNodeGetType(void *node, int *type) {
    ENTER();
    *type = ((struct node *)node)->type;
    return 0;
}

int cuGraphChildGraphNodeGetGraph(void *node, void **graph) {
    ENTER();
    *graph = ((struct node *)node)->child;
    return *graph ? 0 : FAKE_INVALID_VALUE;
}

int cuGraphKernelNodeGetAttribute(void *handle, int id, void *value) {
    ENTER();
    const struct node *node = handle;
    struct shim_launch_attribute attribute = {0};
    if (node->type != SHIM_CU_GRAPH_NODE_TYPE_KERNEL)
        return FAKE_INVALID_VALUE;
    if (id == SHIM_CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        attribute.value.cooperative = node->work.cooperative;
    else if (id != SHIM_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        return FAKE_INVALID_VALUE;
    else if (node->work.cluster)
        memcpy(attribute.value.cluster, (unsigned[]){node->work.cluster, 1, 1},
               sizeof attribute.value.cluster);
    memcpy(value, &attribute.value, sizeof attribute.value);
    return 0;
}

static void join(struct stream *stream, struct graph *graph) {
    if (graph->capturing_count == MOST_FORKS)
        replay_fatal("a capture has too many streams");
    stream->capture = graph;
    graph->capturing[graph->capturing_count++] = stream;
}

struct begin_arguments {
    void *stream;
    int mode;
};

static int begin_capture(void *arguments) {
    const struct begin_arguments *call = arguments;
    struct stream *stream = model_stream(call->stream);
    if ((uintptr_t)call->stream < SHIM_LAST_DEFAULT_STREAM)
        return FAKE_CAPTURE_UNSUPPORTED;
    if (!stream || stream->capture)
        return FAKE_ILLEGAL_STATE;
    join(stream, model_allocate(sizeof(struct graph)));
    return 0;
}

int cuStreamBeginCapture_v2(void *stream, int mode) {
    ENTER();
    return model_trace(ID_STREAM_BEGIN_CAPTURE, begin_capture,
                       &(struct begin_arguments){stream, mode});
}

struct end_arguments {
    void *stream, **graph;
};

static int end_capture(void *arguments) {
    const struct end_arguments *call = arguments;
    const struct stream *stream = model_stream(call->stream);
    struct graph *graph = stream ? stream->capture : NULL;
    *call->graph = NULL;
    if (!graph || graph->capturing[0] != stream)
        return FAKE_ILLEGAL_STATE;
    while (graph->capturing_count)
        graph->capturing[--graph->capturing_count]->capture = NULL;
    if (graph->invalidated) {
        free_graph(graph);
        return FAKE_CAPTURE_INVALIDATED;
    }
    *call->graph = graph;
    return 0;
}

int cuStreamEndCapture(void *stream, void **graph) {
    ENTER();
    return model_trace(ID_STREAM_END_CAPTURE, end_capture, &(struct end_arguments){stream, graph});
}

int cuEventCreate(void **event, unsigned flags) {
    ENTER_IN_CONTEXT();
    (void)flags;
    *event = model_allocate(sizeof(struct event));
    return 0;
}

int cuEventDestroy_v2(void *event) {
    model_free(event);
    return 0;
}

int cuEventRecord(void *event, void *handle) {
    ENTER();
    const struct stream *stream = model_stream(handle);
    if (!stream)
        return FAKE_INVALID_CONTEXT;
    ((struct event *)event)->capture = stream->capture;
    return 0;
}

struct wait_arguments {
    void *stream;
    struct event *event;
    unsigned flags;
};

static int wait_for_event(void *arguments) {
    const struct wait_arguments *call = arguments;
    struct stream *stream = model_stream(call->stream);
    if (!stream)
        return FAKE_INVALID_CONTEXT;
    if (call->event->capture && !stream->capture)
        join(stream, call->event->capture);
    return 0;
}

int cuStreamWaitEvent(void *stream, void *event, unsigned flags) {
    ENTER();
    return model_trace(ID_STREAM_WAIT_EVENT, wait_for_event,
                       &(struct wait_arguments){stream, event, flags});
}
