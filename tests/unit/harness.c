#include "harness.h"

#include <dlfcn.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TESTS = 128, MOST_THREADS = 64, SKIPPED = 77 };

static struct test {
    const char *name;
    void (*run)(void);
} tests[MOST_TESTS];
static int test_count;

void harness_register(const char *name, void (*test)(void)) {
    tests[test_count++] = (struct test){name, test};
}

void use_machine(const char *name, const char *format, ...) {
    char text[PATH_MAX];
    snprintf(text, sizeof text, MACHINES_FOLDER "/%s.json", name);
    setenv("FAKE_MACHINE", text, 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    setenv("FAKE_DRIVER", text, 1);
}

void inject(const char *failures) {
    setenv("FAKE_FAIL", failures, 1);
}

void *load_fake(const char *path) {
    char full[PATH_MAX];
    snprintf(full, sizeof full, FAKES_FOLDER "/%s", path);
    void *library = dlopen(full, RTLD_NOW);
    require(library);
    return library;
}

gpushim_device *gpu(gpushim_vendor vendor, int ordinal) {
    gpushim_device *device;
    assert_ok(gpushim_device_get(vendor, ordinal, &device));
    return device;
}

static void (*thread_body)(int);

static void *run_thread(void *index) {
    thread_body((int)(intptr_t)index);
    return NULL;
}

void in_threads(int count, void (*body)(int)) {
    pthread_t threads[MOST_THREADS];
    thread_body = body;
    for (intptr_t i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, run_thread, (void *)i) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

/* The child gets an empty home for whatever the library stores. Returns its exit status. */
static int run_child(void (*body)(const void *), const void *argument) {
    char home[] = "/tmp/gpushim-test-XXXXXX";
    if (!mkdtemp(home))
        return 1;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("XDG_CACHE_HOME", home, 1);
        setenv("XDG_RUNTIME_DIR", home, 1);
        body(argument);
        exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    nftw(home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

void in_child(void (*body)(const void *), const void *argument) {
    require(run_child(body, argument) == 0);
}

static void call_test(void **state) {
    ((const struct test *)*state)->run();
}

static void run_under_cmocka(const void *argument) {
    const struct test *test = argument;
    const struct CMUnitTest one[] = {{test->name, call_test, NULL, NULL, (void *)test}};
    exit(cmocka_run_group_tests(one, NULL, NULL));
}

/* With arguments, it runs only the tests of those names. */
int main(int argc, char **argv) {
    static const char *const settings[] = {"GPUSHIM_QUIRKS",       "GPUSHIM_GATE",
                                           "GPUSHIM_CACHE",        "GPUSHIM_GUARD",
                                           "GPUSHIM_OFFSET_TABLE", "CUDA_VISIBLE_DEVICES"};
    for (size_t i = 0; i < COUNT(settings); i++)
        unsetenv(settings[i]);
    setenv("GPUSHIM_HELPER", HELPER_PROGRAM, 1);
    /* cmocka's jump out of a failed assertion cannot cross threads or processes. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    int passed = 0, failed = 0, skipped = 0;
    for (int i = 0; i < test_count; i++) {
        bool wanted = argc == 1;
        for (int j = 1; j < argc; j++)
            wanted |= strcmp(argv[j], tests[i].name) == 0;
        if (!wanted)
            continue;
        int status = run_child(run_under_cmocka, &tests[i]);
        if (status)
            printf("\n%s: %s\n", status == SKIPPED ? "SKIPPED" : "FAILED", tests[i].name);
        passed += status == 0;
        skipped += status == SKIPPED;
        failed += status && status != SKIPPED;
    }
    printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
    if (skipped && !passed && !failed)
        return SKIPPED;
    return failed || !passed;
}
