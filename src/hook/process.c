#include "hook/process.h"

#include "base/copies.h"
#include "base/loaded_notes.h"

__attribute__((used, visibility("hidden"))) struct shim_process shim_own_process;
SHIM_OFFER_TO_COPIES(SHIM_SHARED_HOOK, shim_own_process);

struct shim_process *shim_process(void) {
    static _Atomic(struct shim_process *) found;
    struct shim_process *process = atomic_load_explicit(&found, memory_order_relaxed);
    if (!process)
        found = process = shim_first_copy(SHIM_SHARED_HOOK, &shim_own_process);
    return process;
}

gpushim_status shim_ask_owner(struct shim_request *request) {
    struct shim_process *process = shim_process();
    shim_server *none = NULL;
    if (!process->owner) {
        shim_pin_object(&shim_own_process);
        atomic_compare_exchange_strong(&process->owner, &none, shim_hook_serve);
    }
    struct shim_error error;
    request->size = sizeof *request;
    request->error = &error;
    gpushim_status status = process->owner(request);
    if (status)
        shim_error_restore(&error);
    request->error = NULL;
    return status;
}
