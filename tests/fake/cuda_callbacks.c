/* The fake libcuda: the private table through which one subscriber hears of launches and calls.
 *
 * FAKE_DRIVER: profiler=1 starts every process with the subscriber slot taken.
 */
#include "cuda_model.h"

#include <string.h>

enum { LAUNCH_DOMAIN = 3, API_DOMAIN = 6, QMD_DOMAIN = 0xb, DOMAINS = 16, IDS = 1024 };
enum { HANDLE = 0x51, LAUNCH_ID = 3, QMD_ID = 1 };

typedef void callback_function(void *user, int domain, int id, const void *parameters);

static atomic_bool taken, ever_taken, enabled[DOMAINS][IDS];
static _Atomic(callback_function *) callback;
static _Atomic(void *) callback_user;

static int subscribe(uint32_t *handle, callback_function *function, void *user) {
    if (replay_setting("profiler", 0) || atomic_exchange(&taken, true))
        return FAKE_ALREADY_ACQUIRED;
    ever_taken = true;
    callback_user = user;
    callback = function;
    *handle = HANDLE;
    return 0;
}

static int unsubscribe(uint32_t handle) {
    if (handle != HANDLE || !taken)
        return FAKE_INVALID_VALUE;
    for (int domain = 0; domain < DOMAINS; domain++)
        for (int id = 0; id < IDS; id++)
            enabled[domain][id] = false;
    taken = false;
    return 0;
}

/* A driver knows no function that came after it. */
static int first_unknown_id(void) {
    static const int limits[][2] = {
        {11010, 580}, {11040, 643}, {11060, 652}, {12000, 656}, {12030, 720}};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (replay_version() < limits[i][0])
            return limits[i][1];
    return 800;
}

static int enable(uint32_t on, uint32_t handle, int domain, int id) {
    if (handle != HANDLE || !taken || domain < 1 || domain >= DOMAINS || id < 1 ||
        id >= first_unknown_id())
        return FAKE_INVALID_VALUE;
    enabled[domain][id] = on;
    return 0;
}

int cuGetExportTable(const void **table, const void *id) {
    static const unsigned char known[] = {0x2c, 0x8e, 0x0a, 0xd8, 0x07, 0x10, 0xab, 0x4e,
                                          0x90, 0xdd, 0x54, 0x71, 0x9f, 0xe5, 0xf7, 0x4b};
    static const struct {
        size_t size;
        void (*slots[11])(void);
    } callbacks = {96,
                   {[2] = (void (*)(void))subscribe,
                    [3] = (void (*)(void))unsubscribe,
                    [5] = (void (*)(void))enable}};
    ENTER();
    if (memcmp(id, known, sizeof known) != 0)
        return FAKE_INVALID_VALUE;
    *table = &callbacks;
    return 0;
}

static void fire(int domain, int id, const uint64_t *words) {
    if (!enabled[domain][id])
        return;
    callback_function *function = callback;
    function(callback_user, domain, id, words);
}

int model_trace(int id, int (*body)(void *arguments), void *arguments) {
    int result = 0;
    uint64_t words[13] = {
        sizeof words, [5] = (uintptr_t)&result, [7] = (uintptr_t)arguments, [10] = (uint64_t)id};
    fire(API_DOMAIN, id, words);
    result = body(arguments);
    words[10] |= UINT64_C(1) << 32;
    fire(API_DOMAIN, id, words);
    return result;
}

void model_announce_launch(const struct stream *stream) {
    const uint64_t words[10] = {sizeof words, (uintptr_t)model_primary(stream->context->device),
                                (uintptr_t)stream->object};
    fire(LAUNCH_DOMAIN, LAUNCH_ID, words);
}

void model_announce_qmd(int device, unsigned char *qmd) {
    uint64_t words[11] = {sizeof words, (uintptr_t)model_primary(device), [4] = (uintptr_t)qmd};
    memset(&words[6], 0xa5, 5 * sizeof *words); /* garbage, as in the real driver */
    fire(QMD_DOMAIN, QMD_ID, words);
}

bool model_ever_subscribed(void) {
    return ever_taken || replay_setting("profiler", 0);
}

int fake_cuda_attach_profiler(void) {
    uint32_t handle;
    return subscribe(&handle, NULL, NULL);
}
