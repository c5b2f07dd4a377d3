/* The fake libcuda: tensor maps. Every bit depends on the arguments, so a stray change shows. Where
 * the recording has the over-fetch bug, every call sets that bit; FAKE_DRIVER's sets_overfetch=1
 * does so too, except for the library's probe.
 */
#include "cuda_model.h"

#include <string.h>

enum { WORDS = 16, OVERFETCH_BIT = 21, PROBE_ROWS = 256 };

static void finish(void *map, uint64_t words[WORDS], const void *address, bool is_probe) {
    words[0] = (uintptr_t)address;
    words[1] &= ~(UINT64_C(1) << OVERFETCH_BIT);
    if (replay_has_bug(model_current_context()->device, "tma-small-tensor-overfetch") ||
        (replay_setting("sets_overfetch", 0) && !is_probe))
        words[1] |= UINT64_C(1) << OVERFETCH_BIT;
    memcpy(map, words, WORDS * sizeof *words);
}

static int encode(void *map, uint32_t rank, const void *address, const uint64_t *dims,
                  const uint64_t *strides, const uint64_t *others, size_t other_count) {
    if (!map || !dims || !strides || rank < 1 || rank > 5 || (uintptr_t)address % 16)
        return FAKE_INVALID_VALUE;
    uint64_t hash = rank, words[WORDS];
    for (uint32_t i = 0; i < rank; i++) {
        if (dims[i] == 0 || (i > 0 && strides[i - 1] % 16))
            return FAKE_INVALID_VALUE;
        hash = hash * 31 + dims[i] + (i > 0 ? strides[i - 1] : 0);
    }
    for (size_t i = 0; i < other_count; i++)
        hash = hash * 31 + others[i];
    for (int i = 0; i < WORDS; i++)
        words[i] = hash = hash * UINT64_C(6364136223846793005) + 1442695040888963407;
    finish(map, words, address, rank == 2 && dims[1] == PROBE_ROWS);
    return 0;
}

#define ENCODE(...)                                                                                \
    ENTER_IN_CONTEXT();                                                                            \
    const uint64_t others[] = {type, steps[0], interleave, swizzle, promotion, fill, __VA_ARGS__}; \
    return encode(map, rank, address, dims, strides, others, sizeof others / sizeof *others)

int cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, void *address, const uint64_t *dims,
                           const uint64_t *strides, const uint32_t *box, const uint32_t *steps,
                           int interleave, int swizzle, int promotion, int fill) {
    ENCODE(box[0]);
}

int cuTensorMapEncodeIm2col(void *map, int type, uint32_t rank, void *address, const uint64_t *dims,
                            const uint64_t *strides, const int *lower, const int *upper,
                            uint32_t channels, uint32_t pixels, const uint32_t *steps,
                            int interleave, int swizzle, int promotion, int fill) {
    ENCODE(lower[0], upper[0], channels, pixels);
}

int cuTensorMapEncodeIm2colWide(void *map, int type, uint32_t rank, void *address,
                                const uint64_t *dims, const uint64_t *strides, int lower, int upper,
                                uint32_t channels, uint32_t pixels, const uint32_t *steps,
                                int interleave, int mode, int swizzle, int promotion, int fill) {
    ENCODE(lower, upper, channels, pixels, mode);
}

int cuTensorMapReplaceAddress(void *map, void *address) {
    ENTER_IN_CONTEXT();
    if (!map || !address || (uintptr_t)address % 16)
        return FAKE_INVALID_VALUE;
    uint64_t words[WORDS];
    memcpy(words, map, sizeof words);
    finish(map, words, address, false);
    return 0;
}
