/* Seeded argument sets near the edges of the tensor map rules: a plausible set, with up to two
 * arguments pushed to either side of an edge, or far out. It knows nothing of the library's rules.
 *
 * Recorded answers are indexed by set, so any change here calls for a new recording. No expression
 * draws twice where C leaves the order open, so every compiler makes the same sets.
 */
#ifndef TESTS_TENSOR_RULES_SETS_H
#define TESTS_TENSOR_RULES_SETS_H

#include <gpushim/tensor_check.h>

#include <stdbool.h>

/* SplitMix64 */
static inline uint64_t draw(uint64_t *seed) {
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline uint32_t below(uint64_t *seed, uint32_t limit) {
    return (uint32_t)(draw(seed) % limit);
}

/* Up to `bits` bits, each length as likely as the next. */
static inline uint64_t any_size(uint64_t *seed, unsigned bits) {
    unsigned length = 1 + below(seed, bits);
    return draw(seed) >> (64 - length);
}

/* Within two steps of an edge, of zero, or of any power of two; or anything at all. */
static inline uint64_t around(uint64_t *seed, uint64_t edge, uint64_t step, unsigned bits) {
    uint64_t offset = ((uint64_t)below(seed, 5) - 2) * step;
    switch (below(seed, 6)) {
    case 0:
        return offset;
    case 1:
        return (UINT64_C(1) << below(seed, bits)) + offset;
    case 2:
        return any_size(seed, bits) * step;
    default:
        return edge + offset;
    }
}

static inline unsigned type_bits(int type) {
    static const unsigned char bits[] = {8,  16, 32, 32, 64, 64, 16, 32,
                                         64, 16, 32, 32, 32, 4,  8,  8};
    return bits[(unsigned)type % 16];
}

static inline int corner_limit(const gpushim_tensor_arguments *set) {
    if (set->rank <= 3 || set->kind == GPUSHIM_TENSOR_IM2COL_WIDE)
        return 32768;
    return set->rank == 4 ? 128 : 16;
}

static inline unsigned row_span(const gpushim_tensor_arguments *set) {
    return set->swizzle == 1 || set->swizzle == 2 ? 16U << set->swizzle : 128;
}

static inline void choose_layout(uint64_t *seed, gpushim_tensor_arguments *set) {
    unsigned kind = below(seed, 16);
    set->kind = (gpushim_tensor_kind)((kind >= 8) + (kind >= 14));
    set->data_type = (int)below(seed, below(seed, 6) ? 13 : 16);
    set->interleave = below(seed, 3) ? 0 : 1 + (int)below(seed, 2);
    set->rank = set->kind || set->interleave ? 3 + below(seed, 3) : 1 + below(seed, 5);
    set->swizzle = (int)below(seed, below(seed, 12) ? 4 : 7);
    if (set->kind == GPUSHIM_TENSOR_IM2COL_WIDE && below(seed, 4))
        set->swizzle = 2 + (int)below(seed, 2);
    if (set->interleave == 2 && below(seed, 4))
        set->swizzle = 1;
    set->l2_promotion = (int)below(seed, 4);
    set->oob_fill = set->data_type >= 6 && set->data_type <= 12 ? (int)below(seed, 2) : 0;
    set->wide_mode = (int)below(seed, 2);
}

static inline void choose_shape(uint64_t *seed, gpushim_tensor_arguments *set) {
    unsigned bits = type_bits(set->data_type);
    bool padded = set->data_type >= 14, stepped = !below(seed, 3);
    uint64_t alignment = set->interleave == 2 || padded ? 32 : 16;
    set->address = UINT64_C(0x7f0000000000) + alignment * below(seed, 1 << 24);
    for (int i = 0; i < 5; i++) {
        set->dims[i] = 1 + any_size(seed, i < 2 ? 11 : 6);
        set->box[i] = 1 + (uint32_t)any_size(seed, i < 2 ? 7 : 3);
        set->element_strides[i] = stepped ? 1 + below(seed, 8) : 1;
    }
    if (set->data_type >= 13)
        set->dims[0] *= padded ? 128 : 2;
    uint64_t reach = (set->dims[0] * bits / 8 + alignment - 1) / alignment * alignment;
    for (int i = 0; i < 4; i++) {
        set->strides[i] = reach;
        reach *= set->dims[i + 1];
    }
    unsigned units = set->swizzle ? row_span(set) / 16 : 2 * bits;
    set->box[0] = padded ? 128 : (1 + below(seed, units)) * 128 / bits;
    set->channels_per_pixel = set->box[0];
    set->pixels_per_column = 1 + (uint32_t)any_size(seed, 10);
    for (int i = 0; i < 3; i++) {
        set->lower_corner[i] = -(int)below(seed, 4);
        set->upper_corner[i] = set->lower_corner[i] + (int)below(seed, 3);
    }
}

/* Grows the box until it holds about as much as some shared memory does. */
static inline void push_volume(uint64_t *seed, gpushim_tensor_arguments *set, unsigned rank) {
    static const unsigned kib[] = {48, 100, 128, 227, 228, 228, 228, 256, 1024};
    uint64_t target = UINT64_C(1024) * kib[below(seed, 9)];
    unsigned bits = type_bits(set->data_type);
    if (below(seed, 2)) {
        set->swizzle = set->interleave == 2;
        set->box[0] = set->channels_per_pixel = (1 + below(seed, 2 * bits)) * 128 / bits;
    }
    uint64_t bytes = 1 + ((uint64_t)set->channels_per_pixel * bits - 1) / 8 % target;
    set->pixels_per_column = (uint32_t)(target / bytes) + below(seed, 3) - 1;
    if (below(seed, 2))
        bytes = 1 + (bytes - 1) / (1 + (set->element_strides[0] - 1) % 8);
    for (unsigned i = 1; i < rank; i++) {
        uint32_t step = 1 + (set->element_strides[i] - 1) % 8, most = 256 / step;
        uint64_t count = target / bytes + below(seed, 2);
        if (i + 1 < rank)
            count = 1 + below(seed, 1 + (uint32_t)(count < most ? count : most - 1));
        count = count > most ? most : count + !count;
        set->box[i] = (uint32_t)count * step + below(seed, step);
        bytes *= count;
    }
}

static inline void push_corner(uint64_t *seed, gpushim_tensor_arguments *set, unsigned rank) {
    unsigned i = rank > 3 && !set->wide_mode ? below(seed, rank - 2) : 0;
    int limit = corner_limit(set);
    uint64_t edge = below(seed, 2) ? (uint64_t)limit : -(uint64_t)limit;
    switch (below(seed, 5)) {
    case 0:
        set->lower_corner[i] = (int)around(seed, edge, 1, 32);
        set->dims[i + 1] += below(seed, 2) << 16;
        break;
    case 1:
        set->upper_corner[i] = (int)around(seed, edge, 1, 32);
        set->dims[i + 1] += below(seed, 2) << 16;
        break;
    case 2:
        set->lower_corner[i] = (int)below(seed, 32) - 16;
        set->upper_corner[i] = (int)below(seed, 32) - 16;
        uint32_t dim = below(seed, rank);
        set->dims[dim] = around(seed, UINT64_C(1) << 31, 8, 33);
        break;
    default:
        set->lower_corner[i] = (int)below(seed, (uint32_t)limit);
        set->upper_corner[i] = -(int)below(seed, (uint32_t)limit);
        set->dims[i + 1] =
            (uint64_t)(set->lower_corner[i] - set->upper_corner[i]) + below(seed, 5) - 2;
    }
}

static inline void push_enumeration(uint64_t *seed, gpushim_tensor_arguments *set) {
    int *const members[] = {&set->data_type,    &set->interleave, &set->swizzle,
                            &set->l2_promotion, &set->oob_fill,   &set->wide_mode};
    static const unsigned counts[] = {16, 3, 7, 4, 2, 2};
    unsigned which = below(seed, 6);
    *members[which] =
        (int)(below(seed, 3) ? below(seed, counts[which] + 1) : around(seed, counts[which], 1, 32));
}

static inline void push(uint64_t *seed, gpushim_tensor_arguments *set) {
    unsigned rank = set->rank >= 1 && set->rank <= 5 ? set->rank : 5, i = below(seed, rank);
    uint64_t *stride = &set->strides[i ? i - 1 : 0], step = UINT64_C(1) << below(seed, 6);
    switch (below(seed, 16)) {
    case 0:
        /* No further: the arrays must be there for a driver that reads before it checks. */
        set->rank = below(seed, 4) ? below(seed, 7) : (uint32_t)(around(seed, 5, 1, 32) % 7);
        break;
    case 1:
        set->address = around(seed, set->address, step, 64);
        break;
    case 2:
        set->address = around(seed, UINT64_C(1) << (47 + below(seed, 17)), 32, 64);
        break;
    case 3:
        set->dims[i] = around(seed, UINT64_C(1) << 32, 1, 64);
        break;
    case 4:
        *stride = around(seed, *stride, step, 40);
        break;
    case 5:
        *stride = around(seed, UINT64_C(1) << 40, 16, 64);
        break;
    case 6:
        set->box[i] = (uint32_t)around(seed, 256, 1, 32);
        set->pixels_per_column = (uint32_t)around(seed, 1024, 1, 32);
        break;
    case 7:
        set->box[0] =
            (uint32_t)around(seed, row_span(set) * 8 / type_bits(set->data_type), step, 9);
        set->channels_per_pixel = set->box[0];
        break;
    case 8:
        set->box[0] = set->channels_per_pixel = (uint32_t)around(seed, 256, step, 32);
        break;
    case 9: {
        uint32_t element_stride = (uint32_t)around(seed, 8, 1, 32);
        set->element_strides[below(seed, 4) ? i : 4] = element_stride;
        break;
    }
    case 10:
    case 11:
        push_volume(seed, set, rank);
        break;
    case 12:
    case 13:
        push_corner(seed, set, rank);
        break;
    default:
        push_enumeration(seed, set);
    }
}

static inline gpushim_tensor_arguments tensor_set(uint64_t index, int compute_capability) {
    gpushim_tensor_arguments set = {.size = sizeof set, .compute_capability = compute_capability};
    uint64_t seed = draw(&index);
    choose_layout(&seed, &set);
    choose_shape(&seed, &set);
    for (unsigned pushes = (below(&seed, 8) + 4) / 5; pushes > 0; pushes--)
        push(&seed, &set);
    return set;
}

/* A recording has one character for each of the driver's codes, and X where it crashed. */
static inline char answer_of(int code) {
    if (code == 0 || code == 1)
        return (char)('0' + code);
    return code == 801 ? 'N' : '?';
}

/* A crash is a refusal with no code. */
static inline bool agrees(int code, int answer) {
    return answer == 'X' ? code != 0 : answer_of(code) == answer;
}

#endif
