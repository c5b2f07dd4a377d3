/* nvcc's link step puts a fatbin without kernels first in .nv_fatbin, for its own targets. */
#ifndef CLI_CHECK_STUB_H
#define CLI_CHECK_STUB_H

#include "scan/scan.h"

/* Zero it for each file. */
struct stub_search {
    bool has_started;
    uint64_t suspect_end; /* A next fatbin that starts before this makes the first one a stub. */
};

enum stub_answer { STUB_NONE, STUB_THIS, STUB_PREVIOUS };

/* Takes each container of the file at `path`, in order. */
enum stub_answer stub_consider(struct stub_search *search, const char *path,
                               const struct scan_container *container);

#endif
