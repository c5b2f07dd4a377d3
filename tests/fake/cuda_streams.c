/* The fake libcuda: stream objects, with the mask field where this driver version has it.
 *
 * FAKE_DRIVER: offset= moves the field; flagged=0|1 picks its layout; landmark=0 drops the landmark
 * and decoy= adds one for a false offset; dirty= puts data at an offset; reversed=1 turns the bit
 * order round; fragile=1 crashes on a write outside the field.
 */
#include "cuda_model.h"

#include <pthread.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

enum { LANDMARK_DISTANCE = 0x5c, PER_THREAD = 2 };

static long field_offset(void) {
    static const int recorded[][2] = {
        {11010, 0x2c4}, {12060, 0x514}, {13000, 0x51c}, {13010, 0x52c}, {13020, 0x604}};
    int offset = 0x6a0;
    for (size_t i = 0; i < sizeof recorded / sizeof *recorded; i++)
        if (recorded[i][0] == replay_version())
            offset = recorded[i][1];
    return replay_setting("offset", offset);
}

static bool is_flagged(void) {
    return replay_setting("flagged", replay_version() >= 12000);
}

static void lay_out(unsigned char *object) {
    static const uint32_t landmark[] = {0xffffffff, 0x100};
    if (replay_setting("landmark", replay_version() >= 13000))
        memcpy(object + field_offset() + LANDMARK_DISTANCE, landmark, sizeof landmark);
    if (replay_setting("decoy", 0))
        memcpy(object + replay_setting("decoy", 0) + LANDMARK_DISTANCE, landmark, sizeof landmark);
    object[replay_setting("dirty", 0)] = 1;
}

static void check_untouched(const unsigned char *object) {
    unsigned char fresh[FAKE_STREAM_BYTES] = {0};
    lay_out(fresh);
    memcpy(fresh + field_offset(), object + field_offset(), is_flagged() ? 20 : 8);
    if (memcmp(fresh, object, QMD_IN_STREAM) != 0)
        replay_fatal("a stream object was written outside its mask field");
}

bool model_stream_field(const struct stream *stream, struct shim_set *disabled) {
    if (replay_setting("fragile", 0))
        check_untouched(stream->object);
    const uint32_t *field = (const uint32_t *)(stream->object + field_offset());
    uint32_t copy[5];
    for (int i = 0; i < 5; i++)
        copy[i] = __atomic_load_n(&field[i], __ATOMIC_RELAXED);
    uint32_t mask[4] = {copy[1], copy[0]};
    if (is_flagged())
        memcpy(mask, &copy[1], sizeof mask);
    *disabled = (struct shim_set){{0}};
    if (is_flagged() ? !copy[0] : !(mask[0] | mask[1]))
        return false;
    int count = model_tpc_count(stream->context->device);
    bool reversed = replay_setting("reversed", 0);
    for (int bit = 0; bit < count && bit < 128; bit++)
        if (mask[bit / 32] >> bit % 32 & 1)
            shim_set_add(disabled, reversed ? count - 1 - bit : bit);
    return true;
}

struct stream_memory {
    struct stream stream;
    _Alignas(16) unsigned char object[FAKE_STREAM_BYTES];
};

static struct stream *set_up(struct stream_memory *memory, struct context *context) {
    /* As the real driver does, leave a context's recycled object with its old field. */
    if (memory->stream.context != context)
        memset(memory->object, 0, sizeof memory->object);
    memory->stream = (struct stream){0};
    memory->stream.object = memory->object;
    memory->stream.context = context;
    memory->stream.id = model_new_id();
    lay_out(memory->object);
    return &memory->stream;
}

struct stream *model_stream(void *handle) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct stream_memory legacy[FAKE_MOST_DEVICES];
    static _Thread_local struct stream_memory per_thread[FAKE_MOST_DEVICES];
    if ((uintptr_t)handle > PER_THREAD)
        return handle;
    struct context *context = model_current_context();
    if (!context)
        return NULL;
    struct stream_memory *memory =
        (uintptr_t)handle == PER_THREAD ? &per_thread[context->device] : &legacy[context->device];
    pthread_mutex_lock(&lock);
    if (!memory->stream.object)
        set_up(memory, model_primary(context->device));
    pthread_mutex_unlock(&lock);
    return &memory->stream;
}

/* Like the real driver's allocator, hand the last stream's memory to the next. */
static _Atomic(struct stream_memory *) spare;

void *model_new_stream(struct context *context, struct green *green) {
    struct stream_memory *memory = atomic_exchange(&spare, NULL);
    if (memory)
        model_count_objects(1);
    else
        memory = model_allocate(sizeof *memory);
#ifdef __SANITIZE_ADDRESS__
    /* A stream belongs to the driver until the end; fake_cuda_live_objects shows a leaked one. */
    __lsan_ignore_object(memory);
#endif
    set_up(memory, context)->green = green;
    if (green)
        green->streams++;
    return memory;
}

static int create_stream(void *arguments) {
    **(void ***)arguments = model_new_stream(model_current_context(), NULL);
    return 0;
}

int cuStreamCreate(void **handle, unsigned flags) {
    ENTER_IN_CONTEXT();
    (void)flags;
    return model_trace(ID_STREAM_CREATE, create_stream, (void *)&handle);
}

int cuStreamCreateWithPriority(void **handle, unsigned flags, int priority) {
    ENTER_IN_CONTEXT();
    (void)flags, (void)priority;
    *handle = model_new_stream(model_current_context(), NULL);
    return 0;
}

static int destroy_stream(void *arguments) {
    struct stream_memory *memory = *(void **)arguments;
    if (memory->stream.green)
        memory->stream.green->streams--;
    struct stream_memory *older = atomic_exchange(&spare, memory);
    if (older)
        model_free(older);
    else
        model_count_objects(-1);
    return 0;
}

int cuStreamDestroy_v2(void *handle) {
    return model_trace(ID_STREAM_DESTROY, destroy_stream, (void *)&handle);
}

/* For the calls that a capture does not survive. */
static int require_no_capture(const struct stream *stream) {
    if (!stream)
        return FAKE_INVALID_CONTEXT;
    if (!stream->capture)
        return 0;
    stream->capture->invalidated = true;
    return FAKE_CAPTURE_UNSUPPORTED;
}

int cuStreamSynchronize(void *handle) {
    ENTER();
    return require_no_capture(model_stream(handle));
}

int cuStreamGetId(void *handle, unsigned long long *id) {
    ENTER();
    const struct stream *stream = model_stream(handle);
    int code = require_no_capture(stream);
    if (!code)
        *id = stream->id;
    return code;
}

int cuStreamGetCtx(void *handle, void **context) {
    ENTER();
    const struct stream *stream = model_stream(handle);
    *context = stream ? stream->context : NULL;
    return stream ? 0 : FAKE_INVALID_CONTEXT;
}

int cuStreamGetGreenCtx(void *handle, void **green) {
    ENTER();
    const struct stream *stream = model_stream(handle);
    if (!stream)
        return FAKE_INVALID_CONTEXT;
    *green = stream->green;
    return 0;
}

int cuStreamIsCapturing(void *handle, int *status) {
    ENTER();
    const struct stream *stream = model_stream(handle);
    if (!stream)
        return FAKE_INVALID_CONTEXT;
    *status = stream->capture ? 1 + stream->capture->invalidated : 0;
    return 0;
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
    static _Thread_local int current;
    int previous = current;
    current = *mode;
    *mode = previous;
    return 0;
}
