#include "driver/sm_probe.h"

#include "driver/cuda.h"

#include <string.h>

enum {
    BLOCK_THREADS = 1024,
    BLOCKS_PER_SM = 4,
    LEAST_DWELL_CYCLES = 20000,
    RESULT_BYTES = SHIM_PROBE_ROWS * SHIM_SET_CAPACITY
};

_Static_assert(SHIM_SET_CAPACITY == 512, "the kernel bounds %smid by this number");

/* seen[%smid] = 1, then a wait that the SM's clock bounds. Any driver from CUDA 5.5 on takes it. */
static const char kernel[] =
    ".version 3.2\n"
    ".target sm_30\n"
    ".address_size 64\n"
    ".visible .entry gpushim_mark(.param .u64 seen, .param .u64 cycles) {\n"
    "  .reg .pred %mine, %early;\n"
    "  .reg .u32 %sm, %thread, %one;\n"
    "  .reg .u64 %slot, %offset, %limit, %start, %now;\n"
    "  mov.u32 %sm, %smid;\n"
    "  mov.u32 %thread, %tid.x;\n"
    "  mov.u32 %one, 1;\n"
    "  setp.eq.u32 %mine, %thread, 0;\n"
    "  setp.lt.and.u32 %mine, %sm, 512, %mine;\n"
    "  ld.param.u64 %slot, [seen];\n"
    "  cvta.to.global.u64 %slot, %slot;\n"
    "  cvt.u64.u32 %offset, %sm;\n"
    "  add.u64 %slot, %slot, %offset;\n"
    "  @%mine st.global.u8 [%slot], %one;\n"
    "  ld.param.u64 %limit, [cycles];\n"
    "  mov.u64 %start, %clock64;\n"
    "dwell:\n"
    "  mov.u64 %now, %clock64;\n"
    "  sub.u64 %now, %now, %start;\n"
    "  setp.lt.u64 %early, %now, %limit;\n"
    "  @%early bra dwell;\n"
    "  ret;\n"
    "}\n";

gpushim_status shim_probe_open(struct shim_probe *probe, int sm_count) {
    *probe = (struct shim_probe){.sm_count = sm_count};
    void *results = NULL;
    gpushim_status status = SHIM_CU(module_load, &probe->module, kernel);
    if (!status)
        status = SHIM_CU(module_function, &probe->mark, probe->module, "gpushim_mark");
    if (!status)
        status = SHIM_CU(stream_create, &probe->stream, SHIM_CU_STREAM_NON_BLOCKING);
    if (!status)
        status = SHIM_CU(host_allocate, &results, RESULT_BYTES, SHIM_CU_MEMHOSTALLOC_DEVICEMAP);
    if (status)
        return status;
    probe->results = results;
    shim_probe_forget(probe);
    return SHIM_CU(host_device_pointer, &probe->results_on_device, results, 0);
}

void shim_probe_close(struct shim_probe *probe) {
    if (probe->stream) {
        SHIM_CU_QUIETLY(stream_synchronize, probe->stream);
        SHIM_CU_QUIETLY(stream_destroy, probe->stream);
    }
    if (probe->results)
        SHIM_CU_QUIETLY(host_free, probe->results);
    if (probe->module)
        SHIM_CU_QUIETLY(module_unload, probe->module);
    *probe = (struct shim_probe){0};
}

gpushim_status shim_probe_launch(const struct shim_probe *probe, void *stream, int row,
                                 int effort) {
    uint64_t seen = probe->results_on_device + (uint64_t)row * SHIM_SET_CAPACITY;
    uint64_t cycles = (uint64_t)LEAST_DWELL_CYCLES << effort;
    void *arguments[] = {&seen, &cycles};
    return SHIM_CU(launch, probe->mark, (unsigned)probe->sm_count * BLOCKS_PER_SM, 1, 1,
                   BLOCK_THREADS, 1, 1, 0, stream, arguments, NULL);
}

struct shim_set shim_probe_seen(const struct shim_probe *probe, int row) {
    struct shim_set seen = {{0}};
    for (int sm = 0; sm < SHIM_SET_CAPACITY; sm++)
        if (probe->results[row * SHIM_SET_CAPACITY + sm])
            shim_set_add(&seen, sm);
    return seen;
}

void shim_probe_forget(const struct shim_probe *probe) {
    memset(probe->results, 0, RESULT_BYTES);
}
