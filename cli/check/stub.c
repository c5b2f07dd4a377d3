#include "check/stub.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FATBIN_HEADER = 16, FATBIN_SIZE_FIELD = 8, LARGEST_STUB = 64 * 1024 };

/* Between the sizes of a stub's cubin and of one with an empty kernel, from nvcc 12.9 and 13.0. */
static uint64_t stub_limit(int sm) {
    if (sm >= 100)
        return 3200;
    return sm >= 75 ? 2100 : 1500;
}

/* Every function in a cubin has a section named .text.FUNCTION. */
static bool has_no_function(int file, uint64_t offset) {
    static const char function_section[] = ".text.";
    uint8_t bytes[LARGEST_STUB];
    ssize_t found = pread(file, bytes, sizeof bytes, (off_t)offset);
    if (found < FATBIN_HEADER)
        return false;
    uint64_t size = 0;
    for (int i = FATBIN_HEADER - 1; i >= FATBIN_SIZE_FIELD; i--)
        size = size << 8 | bytes[i];
    const uint8_t *entries = bytes + FATBIN_HEADER;
    return size <= (uint64_t)found - FATBIN_HEADER && memmem(entries, size, ELFMAG, SELFMAG) &&
           !memmem(entries, size, function_section, strlen(function_section));
}

enum stub_answer stub_consider(struct stub_search *search, const char *path,
                               const struct scan_container *container) {
    uint64_t suspect_end = search->suspect_end;
    search->suspect_end = 0;
    if (strcmp(container->section, ".nv_fatbin") != 0)
        return STUB_NONE;
    if (search->has_started)
        return container->offset < suspect_end ? STUB_PREVIOUS : STUB_NONE;
    search->has_started = true;
    uint64_t end = container->offset;
    for (size_t i = 0; i < container->count; i++) {
        const struct scan_entry *entry = &container->entries[i];
        if (entry->kind != SCAN_SASS || entry->compression != SCAN_UNCOMPRESSED)
            return STUB_NONE;
        end += stub_limit(entry->sm);
    }
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        /* A member of an archive has streamed past, so its size has to tell. */
        search->suspect_end = end;
        return STUB_NONE;
    }
    bool is_stub = has_no_function(file, container->offset);
    close(file);
    return is_stub ? STUB_THIS : STUB_NONE;
}
