#include "cuda_fixture.h"

#include "tma/span.h"

enum { UINT8 = 0, FLOAT32 = 7, FLOAT64 = 8, PACKED_4_BIT = 13, PACKED_6_BIT = 15 };

#define OVERFETCH (UINT64_C(1) << 21)
#define ADDRESS ((void *)0x10000)

struct map {
    _Alignas(128) uint64_t words[16];
};

struct tensor {
    int type;
    uint32_t rank;
    uint64_t dims[5], strides[4];
};

static const struct tensor small = {FLOAT32, 3, {16, 4, 4}, {128, 1024}};

static void start(const char *machine, const char *changes) {
    use_machine(machine, "%s", changes);
    select_device(0);
}

/* Whether our map differs from the driver's. It may only do so by lacking the over-fetch bit. */
static bool differs(const struct map *ours, struct map *drivers) {
    bool cleared = ours->words[1] != drivers->words[1];
    if (cleared)
        drivers->words[1] &= ~OVERFETCH;
    assert_memory_equal(ours, drivers, sizeof *ours);
    return cleared;
}

static bool is_mended(const struct tensor *tensor) {
    static const uint32_t box[] = {16, 1, 1, 1, 1}, steps[] = {2, 1, 1, 1, 1};
    static const int lower[] = {-1}, upper[] = {-2};
    struct map ours[3], drivers[3];
#define BOTH(index, drop_in, original, ...)                                                       \
    assert_int_equal(drop_in((void *)&ours[index], tensor->type, tensor->rank, ADDRESS,           \
                             tensor->dims, tensor->strides, __VA_ARGS__),                         \
                     0);                                                                          \
    assert_int_equal(original(&drivers[index], tensor->type, tensor->rank, ADDRESS, tensor->dims, \
                              tensor->strides, __VA_ARGS__),                                      \
                     0)
    BOTH(0, gpushim_tensor_map_encode_tiled, cuTensorMapEncodeTiled, box, steps, 0, 3, 2, 1);
    BOTH(1, gpushim_tensor_map_encode_im2col, cuTensorMapEncodeIm2col, lower, upper, 4, 8, steps, 0,
         3, 2, 1);
    BOTH(2, gpushim_tensor_map_encode_im2col_wide, cuTensorMapEncodeIm2colWide, -1, -2, 4, 8, steps,
         0, 1, 3, 2, 0);
    bool mended = differs(&ours[0], &drivers[0]);
    assert_int_equal(differs(&ours[1], &drivers[1]), mended);
    assert_int_equal(differs(&ours[2], &drivers[2]), mended);
    return mended;
}

TEST(the_bit_is_cleared_exactly_under_128_kib) {
    start("b200-cuda-13.1", "");
    static const struct tensor under[] = {
        {UINT8, 1, {131071}, {0}},         {FLOAT32, 1, {32767}, {0}},
        {UINT8, 2, {15, 2}, {131056}},     {UINT8, 2, {1024, 1 << 20}, {0}},
        {UINT8, 2, {16, 1}, {1ULL << 39}}, {PACKED_4_BIT, 1, {262142}, {0}},
        {PACKED_6_BIT, 1, {174720}, {0}},  {UINT8, 2, {1024, 1024}, {16}}};
    static const struct tensor over[] = {
        {UINT8, 1, {131072}, {0}},        {FLOAT32, 1, {32768}, {0}},
        {UINT8, 2, {16, 2}, {131056}},    {PACKED_4_BIT, 1, {262144}, {0}},
        {PACKED_6_BIT, 1, {174848}, {0}}, {UINT8, 5, {16, 1, 1, 1, 2}, {16, 16, 16, 1 << 20}}};
    for (size_t i = 0; i < COUNT(under); i++)
        assert_true(is_mended(&under[i]));
    for (size_t i = 0; i < COUNT(over); i++)
        assert_false(is_mended(&over[i]));
}

TEST(a_span_that_would_wrap_is_large) {
    static const struct tensor wrapping[] = {
        {UINT8, 2, {16, 65537}, {65536}},
        {UINT8, 2, {16, (1ULL << 31) + 1}, {1ULL << 33}},
        {UINT8, 3, {16, (1ULL << 31) + 1, (1ULL << 31) + 1}, {1ULL << 32, 1ULL << 32}},
        {FLOAT64, 1, {1ULL << 58}, {0}}};
    for (size_t i = 0; i < COUNT(wrapping); i++)
        assert_false(shim_tensor_is_small(wrapping[i].type, wrapping[i].rank, wrapping[i].dims,
                                          wrapping[i].strides));
}

TEST(the_bit_is_never_set) {
    start("b200-cuda-13.1", "tma-small-tensor-overfetch=0");
    assert_false(is_mended(&small));
    assert_false(is_mended(&(struct tensor){UINT8, 1, {1 << 20}, {0}}));
}

TEST(an_unknown_verdict_keeps_the_workaround_on) {
    start("b200-cuda-13.1", "version=14000,tma-small-tensor-overfetch=0,sets_overfetch=1");
    assert_true(is_mended(&small));
}

TEST(an_unaffected_gpu_gets_the_drivers_bytes) {
    start("h200-cuda-13.1", "sets_overfetch=1");
    assert_false(is_mended(&small));
}

TEST(one_affected_gpu_among_others_turns_it_on) {
    start("h200-cuda-13.1", "sets_overfetch=1,devices=2,gpu1.attribute75=10");
    assert_true(is_mended(&small));
}

TEST(the_probe_overrules_a_verdict_cached_before_there_was_a_context) {
    use_machine("h200-cuda-13.1", "tma-small-tensor-overfetch=1");
    const gpushim_quirk *quirk = gpushim_quirk_find("tma-small-tensor-overfetch");
    gpushim_verdict verdict;
    const char *first_reason;
    assert_ok(gpushim_device_verdict(gpu(GPUSHIM_NVIDIA, 0), quirk, &verdict, &first_reason));
    assert_int_equal(verdict, GPUSHIM_UNAFFECTED);
    select_device(0);
    assert_true(is_mended(&small));
    assert_ok(gpushim_device_verdict(gpu(GPUSHIM_NVIDIA, 0), quirk, &verdict, NULL));
    assert_int_equal(verdict, GPUSHIM_AFFECTED);
    assert_contains(first_reason, "sm_90");
}

TEST(an_override_switches_it_off) {
    setenv("GPUSHIM_QUIRKS", "tma-small-tensor-overfetch=off", 1);
    start("b200-cuda-13.1", "");
    assert_false(is_mended(&small));
}

TEST(a_malformed_override_leaves_it_on) {
    setenv("GPUSHIM_QUIRKS", "tma=off", 1);
    start("b200-cuda-13.1", "");
    assert_true(is_mended(&small));
}

TEST(replacing_the_address_keeps_the_bit_as_it_was) {
    start("b200-cuda-13.1", "");
    for (uint64_t bit = 0; bit <= OVERFETCH; bit += OVERFETCH) {
        struct map map;
        memset(&map, 0xff, sizeof map);
        map.words[1] = ~OVERFETCH | bit;
        struct map expected = map;
        expected.words[0] = (uintptr_t)ADDRESS;
        assert_int_equal(gpushim_tensor_map_replace_address((void *)&map, ADDRESS), 0);
        assert_memory_equal(&map, &expected, sizeof map);
    }
}

TEST(a_failure_returns_the_drivers_code_and_writes_nothing) {
    start("b200-cuda-13.1", "");
    struct map map, before;
    memset(&map, 0xff, sizeof map);
    before = map;
    static const uint32_t ones[] = {1, 1, 1};
    inject("cuTensorMapEncodeTiled=700");
    assert_fails(gpushim_tensor_map_encode_tiled((void *)&map, small.type, small.rank, ADDRESS,
                                                 small.dims, small.strides, ones, ones, 0, 0, 0, 0),
                 700, "cuTensorMapEncodeTiled");
    assert_memory_equal(&map, &before, sizeof map);
    assert_int_equal(gpushim_tensor_map_replace_address(NULL, ADDRESS), 1);
}
