#include "cuda_fixture.h"

#include "../gpu/tensor_rules_sets.h"

enum { UINT8 = 0, BFLOAT16 = 9, PACKED_4_BIT = 13, PADDED_4_BIT = 14, PADDED_6_BIT = 15 };

#define INVALID GPUSHIM_ERROR_INVALID_ARGUMENT
#define ADDRESS ((void *)0x10000)

/* The arguments from which the recorded sweeps start. */
static gpushim_tensor_arguments valid(gpushim_tensor_kind kind, int compute_capability) {
    return (gpushim_tensor_arguments){.size = sizeof(gpushim_tensor_arguments),
                                      .kind = kind,
                                      .compute_capability = compute_capability,
                                      .rank = 3,
                                      .address = 0x7f0000000000,
                                      .dims = {256, 64, 64, 8, 8},
                                      .strides = {4096, 1 << 18, 1 << 24, 1 << 27},
                                      .box = {32, 1, 1, 1, 1},
                                      .element_strides = {1, 1, 1, 1, 1},
                                      .channels_per_pixel = 32,
                                      .pixels_per_column = 8};
}

static int code_for(const gpushim_tensor_arguments *set) {
    return gpushim_tensor_check(set) ? gpushim_last_driver_code() : 0;
}

static void sweep_to(gpushim_tensor_arguments *set, const char *argument, long value) {
    if (strcmp(argument, "row") == 0) {
        set->box[0] = set->channels_per_pixel = (uint32_t)value;
    } else if (strcmp(argument, "swizzle") == 0) {
        set->swizzle = (int)value;
    } else if (strcmp(argument, "address_bit") == 0) {
        set->address = UINT64_C(1) << value;
    } else {
        set->channels_per_pixel = 256;
        set->pixels_per_column = (uint32_t)value;
    }
}

static int replay_sweep(char *line) {
    char *rest = strchr(line, ' ');
    require(rest);
    *rest++ = '\0';
    gpushim_tensor_arguments set = valid((gpushim_tensor_kind)strtol(rest, &rest, 10), 90);
    set.data_type = (int)strtol(rest, &rest, 10);
    set.interleave = (int)strtol(rest, &rest, 10);
    set.swizzle = (int)strtol(rest, &rest, 10);
    long last = strtol(rest, &rest, 10), change = strtol(rest, &rest, 10), code = -1;
    int count = 0;
    for (long value = change; value <= last; value++, count++) {
        if (value == change && *rest == ':') {
            code = strtol(rest + 1, &rest, 10);
            change = strtol(rest, &rest, 10);
        }
        sweep_to(&set, line, value);
        if (code_for(&set) != code)
            fail_msg("%s %ld, kind %d: the driver answers %ld", line, value, set.kind, code);
    }
    return count;
}

TEST(verdicts_equal_the_drivers_on_recorded_sweeps) {
    FILE *file = fopen(DATA_FOLDER "/tensor_sweeps.txt", "r");
    require(file);
    int count = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (*line != '#')
            count += replay_sweep(line);
    fclose(file);
    assert_true(count > 20000);
}

TEST(verdicts_equal_the_drivers_on_recorded_seeded_sets) {
    FILE *file = fopen(DATA_FOLDER "/tensor_rules.txt", "r");
    require(file);
    char title[160];
    require(fgets(title, sizeof title, file));
    int capability = (int)strtol(title + strlen("sm_"), NULL, 10);
    unsigned index = 0;
    for (int answer; (answer = getc(file)) != EOF;) {
        if (answer == '\n')
            continue;
        gpushim_tensor_arguments set = tensor_set(index++, capability);
        if (!agrees(code_for(&set), answer))
            fail_msg("set %u: the driver answers %c", index - 1, answer);
    }
    fclose(file);
    assert_true(index >= 30000);
}

TEST(every_line_of_a_refusal_has_a_value_a_rule_and_a_remedy) {
    for (unsigned index = 0; index < 50000; index++) {
        gpushim_tensor_arguments set = tensor_set(index, index % 2 ? 90 : 100);
        if (!code_for(&set))
            continue;
        for (const char *line = gpushim_last_error(); *line; line += *line == '\n') {
            const char *end = line + strcspn(line, "\n"), *rule = strstr(line, ", but ");
            require(rule && rule < end && memchr(rule, ':', (size_t)(end - rule)));
            line = end;
        }
    }
}

#define BREAKS(kind, capability, changes, status, message)                       \
    do {                                                                         \
        gpushim_tensor_arguments set = valid(GPUSHIM_TENSOR_##kind, capability); \
        assert_ok(gpushim_tensor_check(&set));                                   \
        changes;                                                                 \
        assert_fails(gpushim_tensor_check(&set), status, message);               \
    } while (0)

TEST(the_tensors_rules_are_named) {
    BREAKS(TILED, 90, (set.data_type = BFLOAT16, set.strides[0] = 1400), INVALID,
           "strides[0] is 1400 bytes, but TMA needs a multiple of 16: pad each row to 1408 bytes "
           "(704 bf16 elements)");
    BREAKS(TILED, 90, (set.dims[2] = 1, set.strides[1] = 2), INVALID, "dims[2] has extent 1");
    BREAKS(TILED, 90, set.strides[1] = 1ULL << 40, INVALID, "less than 2^40");
    BREAKS(TILED, 90, set.dims[1] = 0, INVALID, "dims[1] is 0");
    BREAKS(TILED, 90, set.rank = UINT32_MAX, INVALID, "rank is 4294967295");
    BREAKS(TILED, 90, (set.interleave = 2, set.address += 16), INVALID, "multiple of 32");
    BREAKS(TILED, 90, set.oob_fill = 1, INVALID, "uint8 is no floating-point type");
    BREAKS(TILED, 90, set.data_type = -1, INVALID, "data_type is -1");
}

TEST(the_rules_of_the_box_are_named) {
    BREAKS(TILED, 90, set.box[1] = 257, INVALID, "box[1] is 257");
    BREAKS(TILED, 90, set.box[1] = set.box[2] = 256, INVALID, "at most 228 KiB");
    BREAKS(TILED, 90, (set.swizzle = 1, set.box[0] = 48), INVALID, "spans 32 bytes");
    BREAKS(TILED, 90, set.element_strides[2] = 0, INVALID, "element_strides[2] is 0");
    BREAKS(IM2COL, 90, set.rank = 2, INVALID, "im2col needs 3 to 5");
    BREAKS(IM2COL, 90, (set.rank = 5, set.upper_corner[2] = 16), INVALID, "-16 to 15");
    BREAKS(IM2COL_WIDE, 90, set.lower_corner[0] = 64, INVALID, "leave a pixel of dims[1]");
}

TEST(the_rules_of_architectures_and_packed_types_are_named) {
    BREAKS(TILED, 90, set.data_type = PACKED_4_BIT, GPUSHIM_ERROR_UNSUPPORTED, "sm_100");
    BREAKS(TILED, 100, (set.data_type = PACKED_4_BIT, set.dims[0] = 3), INVALID, "multiple of 2");
    BREAKS(TILED, 100, set.data_type = PADDED_4_BIT, INVALID, "exactly 128");
    BREAKS(TILED, 100, (set.data_type = PADDED_6_BIT, set.interleave = 1), INVALID, "interleaved");
    BREAKS(TILED, 90, set.compute_capability = 87, GPUSHIM_ERROR_UNSUPPORTED, "sm_87");
    assert_int_equal(gpushim_last_driver_code(), 801);
}

TEST(unknown_arguments_are_passed_over) {
    gpushim_tensor_arguments set = {.size = sizeof set,
                                    .rank = 2,
                                    .address = 1,
                                    .data_type = 99,
                                    .strides = {3},
                                    .element_strides = {1, 1},
                                    .unknown = 0x1f};
    assert_ok(gpushim_tensor_check(&set));
    set.unknown &= ~GPUSHIM_TENSOR_UNKNOWN_STRIDES;
    assert_fails(gpushim_tensor_check(&set), INVALID, "strides[0] is 3");
    assert_fails(gpushim_tensor_check(NULL), INVALID, "NULL");
}

TEST(remedies_give_way_so_that_every_argument_is_named) {
    gpushim_tensor_arguments set = {.size = sizeof set, .rank = 5};
    set.address = UINT64_MAX;
    set.swizzle = set.interleave = set.l2_promotion = set.oob_fill = 9;
    memset(set.strides, 0xff, sizeof set.strides);
    assert_fails(gpushim_tensor_check(&set), INVALID, "swizzle is 9");
    assert_contains(gpushim_last_error(), "box[4] is 0");
    assert_null(strchr(gpushim_last_error(), ':'));
}

static _Alignas(128) char map[256];
static const uint64_t dims[] = {64, 64, 64}, strides[] = {1400, 1 << 20};
static const uint32_t box[] = {16, 300, 1}, ones[] = {1, 1, 1};

static int encode(void *into, uint32_t rank, const uint64_t *extents) {
    return gpushim_tensor_map_encode_tiled(into, UINT8, rank, ADDRESS, extents, strides, box, ones,
                                           0, 0, 0, 0);
}

static void start(const char *changes) {
    use_machine("h200-cuda-13.1", "%s", changes);
    select_device(0);
}

TEST(a_failed_encode_names_every_broken_rule) {
    start("");
    assert_fails(encode(map + 8, 3, dims), 1, "cuTensorMapEncodeTiled failed");
    assert_contains(gpushim_last_error(), "strides[0] is 1400");
    assert_contains(gpushim_last_error(), "box[1] is 300");
    assert_contains(gpushim_last_error(), "aligned to 64");
    assert_int_equal(gpushim_last_driver_code(), 1);
    static const int lower[] = {-40000}, upper[] = {0};
    assert_fails(gpushim_tensor_map_encode_im2col((void *)map, UINT8, 3, ADDRESS, dims, strides,
                                                  lower, upper, 16, 2000, ones, 0, 0, 0, 0),
                 1, "lower_corner[0] is -40000");
    assert_contains(gpushim_last_error(), "pixels_per_column is 2000");
    assert_fails(gpushim_tensor_map_encode_im2col_wide((void *)map, UINT8, 3, ADDRESS, dims,
                                                       strides, 0, 40000, 16, 8, ones, 0, 7, 0, 0,
                                                       0),
                 1, "upper_corner[0] is 40000");
    assert_contains(gpushim_last_error(), "wide_mode is 7");
}

TEST(arrays_are_not_read_for_a_bad_rank_or_a_null_pointer) {
    start("");
    assert_fails(encode(map, 1000, dims), 1, "rank is 1000");
    assert_fails(encode(NULL, 3, NULL), 1, "dims is NULL");
    assert_contains(gpushim_last_error(), "map is NULL");
}

TEST(the_state_of_the_process_is_named_instead_of_the_arguments) {
    start("");
    inject("cuTensorMapEncodeTiled=715");
    assert_fails(encode(map, 3, dims), 715, "sticky error from an earlier kernel");
    assert_null(strstr(gpushim_last_error(), "strides"));
    inject("cuTensorMapEncodeTiled=3");
    assert_fails(encode(map, 3, dims), 3, "not initialised");
    inject("cuTensorMapEncodeTiled=201");
    assert_fails(encode(map, 3, dims), 201, "no live CUDA context");
    inject("cuTensorMapEncodeTiled=999");
    assert_fails(encode(map, 1, dims), 999, "break no rule");
}

TEST(an_old_gpu_is_named) {
    start("gpu0.attribute75=8");
    inject("cuTensorMapEncodeTiled=801");
    assert_fails(encode(map, 1, dims), 801, "the GPU is sm_80");
}

TEST(a_failed_replacement_explains_itself) {
    start("");
    assert_fails(gpushim_tensor_map_replace_address((void *)map, map + 4), 1, "multiple of 16");
    assert_fails(gpushim_tensor_map_replace_address((void *)map, NULL), 1, "address is NULL");
}
