/* cmocka, with each test in a process of its own, since the library caches what it learns. */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include <gpushim/gpushim.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Defines a test, and registers it. */
#define TEST(name)                                                   \
    static void name(void);                                          \
    __attribute__((constructor)) static void register_##name(void) { \
        harness_register(#name, name);                               \
    }                                                                \
    static void name(void)

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the test at once, in a way that static analysers understand. */
#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg("%s does not hold; the last error is: %s", #condition, gpushim_last_error()); \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_ok(call) require((call) == GPUSHIM_OK)

#define assert_contains(text, part)                      \
    do {                                                 \
        if (!strstr(text, part))                         \
            fail_msg("\"%s\" lacks \"%s\"", text, part); \
    } while (0)

#define assert_fails(call, status, message_part)             \
    do {                                                     \
        assert_int_equal(call, status);                      \
        assert_contains(gpushim_last_error(), message_part); \
    } while (0)

void harness_register(const char *name, void (*test)(void));

/* Has the fakes replay data/machines/NAME.json, with FAKE_DRIVER set from the format. */
__attribute__((format(printf, 2, 3))) void use_machine(const char *name, const char *format, ...);

/* Sets FAKE_FAIL. */
void inject(const char *failures);

/* Loads a fake library by its path under tests/fake in the build tree. */
void *load_fake(const char *path);

/* Runs `body` in a fresh copy of this process, and fails if it does. For tables of cases. */
void in_child(void (*body)(const void *), const void *argument);

/* Runs body(0) to body(count - 1) in threads of their own, and waits for all. */
void in_threads(int count, void (*body)(int));

gpushim_device *gpu(gpushim_vendor vendor, int ordinal);

/* Ends the test as skipped. */
#define skip_because(why) (puts(why), exit(77))

#endif
