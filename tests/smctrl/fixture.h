/* What the libsmctrl tests on the fake driver share. */
#ifndef TEST_SMCTRL_FIXTURE_H
#define TEST_SMCTRL_FIXTURE_H

#include "cuda_fixture.h"

#include <errno.h>
#include <unistd.h>

#define WHOLE_H200 "0-131"

/* A stream that lasts as long as the test, and so is no leak to a sanitizer. */
static inline void *lasting_stream(void) {
    static void *volatile streams[8];
    static size_t count;
    require(count < COUNT(streams));
    streams[count] = new_stream();
    return streams[count++];
}

/* A new stream on an H200, which has 66 TPCs. */
static inline void *h200_stream(const char *changes) {
    use_machine("h200-cuda-13.2", "%s", changes);
    select_device(0);
    return lasting_stream();
}

static inline FILE *start_capture(int *saved) {
    FILE *file = tmpfile();
    *saved = dup(STDERR_FILENO);
    require(file && dup2(fileno(file), STDERR_FILENO) >= 0);
    return file;
}

static inline void end_capture(FILE *file, int saved, const char *part) {
    char text[4096] = "";
    dup2(saved, STDERR_FILENO);
    close(saved);
    rewind(file);
    size_t length = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    assert_contains(text, part);
    require(length && strchr(text, '\n') == &text[length - 1]);
}

/* The statement must print one line to standard error, with `part` in it. */
#define assert_prints(statement, part)      \
    do {                                    \
        int saved;                          \
        FILE *file = start_capture(&saved); \
        statement;                          \
        end_capture(file, saved, part);     \
    } while (0)

#define assert_refused(call, error, part)     \
    do {                                      \
        int result;                           \
        assert_prints(result = (call), part); \
        assert_int_equal(result, error);      \
    } while (0)

#endif
