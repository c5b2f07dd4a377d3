/* NVIDIA's TPC masks. A set bit disables a TPC; which bit is which TPC has to be measured. */
#ifndef SHIM_DRIVER_MASK_H
#define SHIM_DRIVER_MASK_H

#include <stdbool.h>
#include <stdint.h>

enum { SHIM_MASK_WORDS = 8, SHIM_MASK_BITS = SHIM_MASK_WORDS * 32 };

struct shim_mask {
    uint32_t words[SHIM_MASK_WORDS];
};

static inline void shim_mask_disable(struct shim_mask *mask, int bit) {
    mask->words[bit / 32] |= UINT32_C(1) << bit % 32;
}

static inline bool shim_mask_disables(const struct shim_mask *mask, int bit) {
    return mask->words[bit / 32] >> bit % 32 & 1;
}

#endif
