/* A program from before our header: to it, the setters return nothing. */
#include "fixture.h"

__extension__ typedef unsigned __int128 wide_mask;

void libsmctrl_set_global_mask(uint64_t mask);
void libsmctrl_set_stream_mask(void *stream, uint64_t mask);
void libsmctrl_set_stream_mask_ext(void *stream, wide_mask mask);
void libsmctrl_set_next_mask(uint64_t mask);

TEST(void_prototypes_work) {
    void *stream = h200_stream("");
    libsmctrl_set_global_mask(~0x1ULL);
    assert_runs_on(stream, "0-1");
    libsmctrl_set_stream_mask_ext(stream, ~((wide_mask)1 << 65));
    libsmctrl_set_next_mask(~0x2ULL);
    assert_runs_on(stream, "2-3");
    assert_prints(libsmctrl_set_stream_mask(stream, ~0ULL), "disables every TPC");
    assert_runs_on(stream, "130-131");
}

TEST(mask_off_is_ignored) {
    setenv("MASK_OFF", "-400", 1);
    void *stream = h200_stream("");
    libsmctrl_set_stream_mask(stream, ~0x1ULL);
    assert_runs_on(stream, "0-1");
}

TEST(a_driver_that_cannot_start_does_not_end_the_program) {
    use_machine("h200-cuda-13.2", "");
    inject("cuInit=803");
    assert_prints(libsmctrl_set_global_mask(1), "libsmctrl_set_global_mask: ");
    assert_prints(libsmctrl_set_next_mask(1), "libsmctrl_set_next_mask: ");
}
