#include "cuda_fixture.h"

enum { BFLOAT16 = 9, PADDED_4_BIT = 14 };

#define LIST(...) ((const int64_t[]){__VA_ARGS__})
#define ARRAY(count, ...)                                         \
    ((gpushim_tensor_array){.size = sizeof(gpushim_tensor_array), \
                            .data = (void *)0x10000,              \
                            .data_type = BFLOAT16,                \
                            .rank = (count),                      \
                            __VA_ARGS__})

static gpushim_tensor_arguments built(gpushim_tensor_array array) {
    gpushim_tensor_arguments arguments = {.size = sizeof arguments};
    assert_ok(gpushim_tensor_array_arguments(&array, &arguments));
    return arguments;
}

static void refuses(gpushim_tensor_array array, const char *message) {
    gpushim_tensor_arguments arguments = {.size = sizeof arguments};
    assert_fails(gpushim_tensor_array_arguments(&array, &arguments), GPUSHIM_ERROR_INVALID_ARGUMENT,
                 message);
    assert_int_equal(arguments.rank, 0);
}

TEST(dimensions_are_reversed_and_strides_become_bytes) {
    gpushim_tensor_arguments got = built(ARRAY(3, .shape = LIST(3, 5, 64), .tile = LIST(1, 4, 32)));
    assert_memory_equal(got.dims, LIST(64, 5, 3), 3 * sizeof(int64_t));
    assert_memory_equal(got.strides, LIST(128, 640), 2 * sizeof(int64_t));
    assert_true(got.box[0] == 32 && got.box[1] == 4 && got.box[2] == 1);
}

TEST(an_extent_of_one_may_have_any_stride) {
    static const int64_t strides[] = {0, 1, -7, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT(strides); i++) {
        gpushim_tensor_arguments got =
            built(ARRAY(4, .shape = LIST(9, 1, 16, 64), .tile = LIST(1, 1, 16, 64),
                        .strides = LIST(2048, strides[i], 64, 1)));
        assert_memory_equal(got.strides, LIST(128, 2048, 4096), 3 * sizeof(int64_t));
        built(ARRAY(2, .shape = LIST(4, 1), .strides = LIST(8, strides[i]), .tile = LIST(1, 8)));
    }
    assert_int_equal(built(ARRAY(2, .shape = LIST(1, 700), .tile = LIST(1, 8))).strides[0], 1408);
    built(ARRAY(3, .shape = LIST(1, 1 << 30, 1 << 30), .tile = LIST(1, 1, 8)));
}

TEST(errors_have_the_arrays_own_indexes) {
    const int64_t *shape = LIST(4, 8, 64), *tile = LIST(1, 1, 8);
    refuses(ARRAY(3, .shape = LIST(0, 8, 64), .tile = tile), "shape[0] is 0");
    refuses(ARRAY(3, .shape = LIST(4, 8, -1), .tile = tile), "shape[2] is -1");
    refuses(ARRAY(3, .shape = LIST(4, 8, 700), .tile = tile), "strides[1] is 700 elements");
    refuses(ARRAY(3, .shape = LIST(2, 1LL << 32, 1LL << 32), .tile = tile), "2^40");
    refuses(ARRAY(3, .shape = shape, .strides = LIST(512, 1, 8), .tile = tile),
            "swap dimensions 1 and 2");
    refuses(ARRAY(3, .shape = shape, .strides = LIST(-512, 64, 1), .tile = tile),
            "strides[0] is -512");
    refuses(ARRAY(3, .shape = shape, .strides = LIST(1LL << 62, 64, 1), .tile = tile), "2^40");
    refuses(ARRAY(3, .shape = shape, .tile = LIST((1LL << 32) + 1, 1, 8)), "tile[0] is 4294967297");
    refuses(ARRAY(3, .shape = shape, .tile = LIST(1, 1, 4)), "tile[2] is 4 elements");
    refuses(ARRAY(3, .shape = shape, .tile = LIST(1, 1, 64), .swizzle = 1), "at most 16");
    refuses(ARRAY(3, .shape = shape, .tile = tile, .oob_fill = 9), "oob_fill is 9");
    refuses(ARRAY(6, .shape = shape, .tile = tile), "6 dimensions");
    refuses(ARRAY(3, .shape = shape), "tile is NULL");
    gpushim_tensor_array array = ARRAY(3, .shape = shape, .tile = tile);
    array.data = NULL;
    refuses(array, "data is NULL");
    array.data = (void *)0x10002;
    refuses(array, "data is 0x10002");
}

TEST(the_automatic_swizzle_spans_one_row) {
    static const int cases[][2] = {{8, 0}, {16, 1}, {24, 0}, {32, 2}, {64, 3}, {128, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        gpushim_tensor_array array = ARRAY(1, .shape = LIST(256), .tile = LIST(cases[i][0]),
                                           .swizzle = GPUSHIM_TENSOR_SWIZZLE_AUTO);
        assert_int_equal(built(array).swizzle, cases[i][1]);
    }
}

TEST(packed_elements_are_counted_in_bits) {
    gpushim_tensor_array array = ARRAY(2, .shape = LIST(4, 256), .tile = LIST(1, 128),
                                       .swizzle = GPUSHIM_TENSOR_SWIZZLE_AUTO);
    array.data_type = PADDED_4_BIT;
    assert_true(built(array).strides[0] == 128 && built(array).swizzle == 3);
}

TEST(encoding_gives_the_drop_ins_bytes_and_failures) {
    use_machine("b200-cuda-13.1", "");
    select_device(0);
    _Alignas(128) char ours[128], expected[128];
    gpushim_tensor_array array =
        ARRAY(2, .shape = LIST(8, 64), .strides = LIST(128, 1), .tile = LIST(4, 32));
    assert_ok(gpushim_tensor_array_encode(&array, (void *)ours, NULL));
    require(!gpushim_tensor_map_encode_tiled((void *)expected, BFLOAT16, 2, (void *)array.data,
                                             (uint64_t[]){64, 8}, (uint64_t[]){256},
                                             (uint32_t[]){32, 4}, (uint32_t[]){1, 1}, 0, 0, 0, 0));
    assert_memory_equal(ours, expected, sizeof ours);
    inject("cuTensorMapEncodeTiled=700");
    assert_int_equal(gpushim_tensor_array_encode(&array, (void *)ours, NULL), GPUSHIM_ERROR_DRIVER);
    assert_int_equal(gpushim_last_driver_code(), 700);
}
