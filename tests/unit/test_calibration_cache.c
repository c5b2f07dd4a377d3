/* The calibration cache. Only the helper can find the hook's bits, so a process that has them and
 * no helper got them from the cache. */
#include "hook_fixture.h"

#include <glob.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX / 2], file[PATH_MAX], contents[1 << 16];
static size_t length;

static void expect_exact(const void *changes) {
    void *stream = start_h200(changes);
    assert_ok(confine_process("1,40,60,64"));
    assert_runs_on(stream, "2-3,80-81,120-121,128-129");
    assert_ok(confine(stream, "7"));
    assert_runs_on(stream, "14-15");
}

static void expect_hit(const void *changes) {
    setenv("GPUSHIM_HELPER", "/nonexistent", 1);
    expect_exact(changes);
    assert_int_equal(fake_cuda_calls("cuModuleLoadData"), 0);
}

static void expect_miss(const void *changes) {
    setenv("GPUSHIM_HELPER", "/nonexistent", 1);
    start_h200(changes);
    assert_string_not_equal(topology_of(0).hook_note, "");
}

static void name_cache(void) {
    snprintf(folder, sizeof folder, "%s/cache", getenv("XDG_CACHE_HOME"));
    setenv("GPUSHIM_CACHE", folder, 1);
}

/* Has another process calibrate, and reads the one file that it leaves. */
static void fill_cache(void) {
    name_cache();
    in_child(expect_exact, "");
    glob_t found;
    snprintf(file, sizeof file, "%s/*", folder);
    require(glob(file, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    snprintf(file, sizeof file, "%s", found.gl_pathv[0]);
    globfree(&found);
    FILE *input = fopen(file, "re");
    require(input);
    length = fread(contents, 1, sizeof contents - 1, input);
    fclose(input);
}

static void store(size_t size) {
    FILE *output = fopen(file, "we");
    require(output);
    fwrite(contents, 1, size, output);
    require(fclose(output) == 0);
}

static void expect_one_new_calibration(const char *changes) {
    in_child(expect_miss, changes);
    in_child(expect_exact, changes);
    in_child(expect_hit, changes);
}

TEST(a_cache_hit_needs_no_helper_and_no_probe) {
    fill_cache();
    in_child(expect_hit, "");
}

TEST(a_truncated_cache_costs_one_calibration) {
    fill_cache();
    for (size_t quarter = 0; quarter < 4; quarter++) {
        store(length * quarter / 4);
        expect_one_new_calibration("");
    }
}

TEST(a_damaged_cache_costs_one_calibration) {
    fill_cache();
    for (size_t at = 0; at < length; at += length / 12) {
        contents[at] ^= 1;
        store(length);
        contents[at] ^= 1;
        expect_one_new_calibration("");
    }
}

TEST(the_cache_of_another_gpu_is_neither_used_nor_lost) {
    fill_cache();
    expect_one_new_calibration("uuid=3");
    in_child(expect_hit, "");
}

TEST(the_cache_of_another_driver_is_not_used) {
    fill_cache();
    expect_one_new_calibration("version=13020");
}

TEST(a_read_only_cache_is_read_and_a_miss_in_it_still_works) {
    fill_cache();
    require(chmod(file, 0400) == 0 && chmod(folder, 0500) == 0);
    in_child(expect_hit, "");
    in_child(expect_exact, "uuid=3");
    require(chmod(folder, 0700) == 0);
}

TEST(a_cache_folder_that_cannot_be_made_costs_a_calibration_each_time) {
    fill_cache();
    setenv("GPUSHIM_CACHE", file, 1);
    in_child(expect_exact, "");
    in_child(expect_miss, "");
}

TEST(a_cache_that_is_off_stores_nothing) {
    setenv("GPUSHIM_CACHE", "off", 1);
    const char *home = getenv("XDG_CACHE_HOME");
    require(home && chdir(home) == 0);
    expect_exact("");
    assert_int_equal(access("off", F_OK), -1);
    assert_int_equal(access("gpushim", F_OK), -1);
}
