/* LIBSMCTRL_MASK is read at load, so these tests load the library themselves. */
#include "fixture.h"

#include <dlfcn.h>

static int (*set_global_mask)(uint64_t);
static int (*set_stream_mask)(void *, uint64_t);

static void load_with(const char *mask) {
    use_machine("h200-cuda-13.2", "");
    setenv("LIBSMCTRL_MASK", mask, 1);
    void *library = dlopen(SMCTRL_LIBRARY, RTLD_NOW);
    require(library);
    *(void **)&set_global_mask = dlsym(library, "libsmctrl_set_global_mask");
    *(void **)&set_stream_mask = dlsym(library, "libsmctrl_set_stream_mask");
}

static void check_spelling(const void *argument) {
    const char *const *mask_and_sms = argument;
    load_with(mask_and_sms[0]);
    assert_int_equal(fake_cuda_calls("cuInit"), 0);
    assert_runs_on(h200_stream(""), mask_and_sms[1]);
}

TEST(the_mask_holds_from_the_first_launch_without_starting_the_driver) {
    static const char *const cases[][2] = {{"0xf", "8-131"}, {"~0XF", "0-7"},
                                           {"~10", "8-9"},   {"0", WHOLE_H200},
                                           {"", WHOLE_H200}, {"~0x20000000000000000", "130-131"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        in_child(check_spelling, cases[i]);
}

static void check_refusal(const void *mask) {
    assert_prints(load_with(mask), mask);
    assert_runs_on(h200_stream(""), WHOLE_H200);
}

TEST(a_malformed_mask_is_named_and_ignored) {
    static const char *const masks[] = {"0-3", "~", "0x", "100000000000000000000000000000000"};
    for (size_t i = 0; i < COUNT(masks); i++)
        in_child(check_refusal, masks[i]);
}

TEST(a_mask_that_leaves_no_tpc_is_reported_at_the_first_use_of_the_gpu) {
    load_with("~0");
    void *stream = NULL;
    assert_prints(stream = h200_stream(""), "disables every TPC");
    assert_runs_on(stream, WHOLE_H200);
}

TEST(the_programs_own_masks_stay_inside_it) {
    load_with("~0xf");
    void *stream = h200_stream("");
    assert_int_equal(set_global_mask(0x1), 0);
    assert_runs_on(stream, "2-7");
    assert_int_equal(set_global_mask(0), 0);
    assert_runs_on(stream, "0-7");
    assert_int_equal(set_stream_mask(stream, 0x3), 0);
    assert_refused(set_stream_mask(stream, 0xf), EINVAL, "together with LIBSMCTRL_MASK");
    assert_runs_on(stream, "4-7");
}
