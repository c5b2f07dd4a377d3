#include "hook/process.h"

#include "base/loaded_notes.h"

#include <string.h>

enum { NOTE_TYPE = 1 };

__attribute__((used, visibility("hidden"))) struct shim_process shim_own_process;

/* Copies may be static, or loaded with RTLD_LOCAL, so they cannot find each other by symbol. Each
 * carries an ELF note instead, which holds the distance to its struct. */
__asm__(".pushsection .note.gpushim, \"a\", %note\n"
        ".balign 4\n"
        ".long 8, 4, 1\n"
        ".asciz \"gpushim\"\n"
        ".long shim_own_process - .\n"
        ".popsection");

__attribute__((noinline)) static struct shim_process *find_first_copy(void) {
    struct shim_note note;
    int32_t distance;
    if (!shim_find_note("gpushim", NOTE_TYPE, NULL, &note) || note.size != sizeof distance)
        return &shim_own_process;
    memcpy(&distance, note.data, sizeof distance);
    shim_pin_object(note.data);
    return (struct shim_process *)((uintptr_t)note.data + (uintptr_t)(intptr_t)distance);
}

struct shim_process *shim_process(void) {
    static _Atomic(struct shim_process *) found;
    struct shim_process *process = atomic_load_explicit(&found, memory_order_relaxed);
    if (!process)
        found = process = find_first_copy();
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
