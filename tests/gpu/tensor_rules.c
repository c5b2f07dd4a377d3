/* The driver judges gpushim_tensor_check: on seeded argument sets, the two must give the same code,
 * and the drop-ins must give the driver's descriptors. No kernel runs.
 *
 *     tensor_rules [--count N] [--record FILE | --replay FILE]
 *
 * A recording is a line that names the GPU and the driver, then a character for each set.
 * Replaying one needs no GPU.
 */
#define GPUSHIM_NO_CUDA_H
#include <gpushim/tensor_map.h>

#include "tensor_rules_sets.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CRASHED = -1,
    SKIPPED = 77,
    SHOWN = 4,
    KINDS = 3,
    MAJOR_ATTRIBUTE = 75,
    MINOR_ATTRIBUTE = 76
};

#define OVERFETCH (UINT64_C(1) << 21)

struct map {
    _Alignas(128) uint64_t words[16];
};

struct encoders {
    __typeof__(gpushim_tensor_map_encode_tiled) *tiled;
    __typeof__(gpushim_tensor_map_encode_im2col) *im2col;
    __typeof__(gpushim_tensor_map_encode_im2col_wide) *wide;
};

static const char *const kind_names[KINDS] = {"tiled", "im2col", "wide"};
static const struct encoders drop_ins = {gpushim_tensor_map_encode_tiled,
                                         gpushim_tensor_map_encode_im2col,
                                         gpushim_tensor_map_encode_im2col_wide};
static struct encoders driver;
static struct { uint64_t sets, accepted, crashes, verdicts, descriptors; } totals[KINDS];

/* Makes the first GPU's context current, and describes it. Gives its compute capability, or 0. */
static int start_driver(char *title, size_t size) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW), *context;
    if (!library)
        return 0;
    int (*init)(unsigned), (*retain)(void **, int), (*use)(void *), (*get_version)(int *);
    int (*attribute)(int *, int, int), (*get_name)(char *, int, int);
#define FIND(pointer, name) (*(void **)&(pointer) = dlsym(library, name))
    if (!FIND(init, "cuInit") || !FIND(retain, "cuDevicePrimaryCtxRetain") ||
        !FIND(use, "cuCtxSetCurrent") || !FIND(get_version, "cuDriverGetVersion") ||
        !FIND(attribute, "cuDeviceGetAttribute") || !FIND(get_name, "cuDeviceGetName") ||
        !FIND(driver.tiled, "cuTensorMapEncodeTiled") ||
        !FIND(driver.im2col, "cuTensorMapEncodeIm2col") ||
        !FIND(driver.wide, "cuTensorMapEncodeIm2colWide"))
        return 0;
    int major, minor, version;
    char name[96];
    if (init(0) || retain(&context, 0) || use(context) || attribute(&major, MAJOR_ATTRIBUTE, 0) ||
        attribute(&minor, MINOR_ATTRIBUTE, 0) || get_version(&version) ||
        get_name(name, sizeof name, 0))
        return 0;
    snprintf(title, size, "sm_%d%d, %s, CUDA %d.%d driver\n", major, minor, name, version / 1000,
             version % 1000 / 10);
    return major * 10 + minor;
}

static int encode(const struct encoders *with, const gpushim_tensor_arguments *set,
                  struct map *map) {
    void *address;
    memcpy(&address, &set->address, sizeof address);
    memset(map, 0xa5, sizeof *map);
#define TENSOR (void *)map, set->data_type, set->rank, address, set->dims, set->strides
#define COLUMN set->channels_per_pixel, set->pixels_per_column, set->element_strides
#define ACCESS set->swizzle, set->l2_promotion, set->oob_fill
    if (set->kind == GPUSHIM_TENSOR_TILED)
        return with->tiled(TENSOR, set->box, set->element_strides, set->interleave, ACCESS);
    if (set->kind == GPUSHIM_TENSOR_IM2COL)
        return with->im2col(TENSOR, set->lower_corner, set->upper_corner, COLUMN, set->interleave,
                            ACCESS);
    return with->wide(TENSOR, set->lower_corner[0], set->upper_corner[0], COLUMN, set->interleave,
                      set->wide_mode, ACCESS);
}

static void show(uint64_t index, const gpushim_tensor_arguments *set, const char *problem) {
    printf("set %" PRIu64 ", %s: type %d, rank %u, address 0x%" PRIx64 ", interleave %d, swizzle "
           "%d, promotion %d, fill %d, mode %d, %u channels, %u pixels\n",
           index, kind_names[set->kind], set->data_type, set->rank, set->address, set->interleave,
           set->swizzle, set->l2_promotion, set->oob_fill, set->wide_mode, set->channels_per_pixel,
           set->pixels_per_column);
    for (unsigned i = 0; i < set->rank && i < GPUSHIM_TENSOR_MAX_RANK; i++) {
        printf("  dim %" PRIu64 ", stride %" PRIu64 ", box %u, step %u", set->dims[i],
               i ? set->strides[i - 1] : 0, set->box[i], set->element_strides[i]);
        if (set->kind != GPUSHIM_TENSOR_TILED && i >= 1 && i + 1 < set->rank)
            printf(", corners %d %d", set->lower_corner[i - 1], set->upper_corner[i - 1]);
        putchar('\n');
    }
    printf("  %s\n", problem);
}

static sigjmp_buf recovery;
static volatile sig_atomic_t is_encoding;

/* The encoders crash on some invalid arguments. A crash anywhere else ends the program as usual. */
static void recover(int number) {
    if (is_encoding)
        siglongjmp(recovery, 1);
    signal(number, SIG_DFL);
}

static int encode_or_crash(const struct encoders *with, const gpushim_tensor_arguments *set,
                           struct map *map) {
    if (sigsetjmp(recovery, 0)) {
        is_encoding = false;
        return CRASHED;
    }
    is_encoding = true;
    int code = encode(with, set, map);
    is_encoding = false;
    return code;
}

/* Gives the driver's answer, and compares the drop-in with it. */
static char ask_driver(uint64_t index, const gpushim_tensor_arguments *set) {
    struct map ours, theirs;
    int code = encode_or_crash(&driver, set, &theirs);
    if (code == CRASHED)
        return 'X';
    bool same = encode_or_crash(&drop_ins, set, &ours) == code;
    /* On Blackwell the drop-ins may clear this one bit. */
    if (set->compute_capability >= 100 && !(ours.words[1] & OVERFETCH))
        theirs.words[1] &= ~OVERFETCH;
    same = same && (code || memcmp(&ours, &theirs, sizeof ours) == 0);
    if (!same && totals[set->kind].descriptors++ < SHOWN)
        show(index, set, "the drop-in's code or descriptor differs from the driver's");
    return answer_of(code);
}

static void compare(uint64_t index, const gpushim_tensor_arguments *set, int answer) {
    int code = gpushim_tensor_check(set) ? gpushim_last_driver_code() : 0;
    totals[set->kind].sets++;
    totals[set->kind].accepted += answer == '0';
    if (answer == 'X' && totals[set->kind].crashes++ == 0)
        show(index, set, "the driver crashes on it");
    if (agrees(code, answer) || totals[set->kind].verdicts++ >= SHOWN)
        return;
    show(index, set, code ? gpushim_last_error() : "gpushim accepts it");
    printf("  gpushim answers %c, the driver %c\n", answer_of(code), answer);
}

static int summarise(bool live) {
    uint64_t sets = 0, wrong = 0;
    for (int kind = 0; kind < KINDS; kind++) {
        printf("%-6s %8" PRIu64 " sets, %8" PRIu64 " accepted, %" PRIu64
               " crash the driver; %" PRIu64 " verdicts differ",
               kind_names[kind], totals[kind].sets, totals[kind].accepted, totals[kind].crashes,
               totals[kind].verdicts);
        if (live)
            printf(", %" PRIu64 " descriptors differ", totals[kind].descriptors);
        putchar('\n');
        sets += totals[kind].sets;
        wrong += totals[kind].verdicts + totals[kind].descriptors;
    }
    return wrong || !sets;
}

static int replay(const char *path, uint64_t count) {
    FILE *file = fopen(path, "r");
    char title[160];
    if (!file || !fgets(title, sizeof title, file) || strncmp(title, "sm_", 3) != 0) {
        fprintf(stderr, "%s is no readable recording; make one with --record\n", path);
        if (file)
            fclose(file);
        return 2;
    }
    printf("replaying %s", title);
    int capability = (int)strtol(title + 3, NULL, 10), answer;
    for (uint64_t index = 0; index < count && (answer = getc(file)) != EOF;) {
        if (answer == '\n')
            continue;
        gpushim_tensor_arguments set = tensor_set(index, capability);
        compare(index++, &set, answer);
    }
    fclose(file);
    return summarise(false);
}

static int run_live(const char *path, uint64_t count) {
    char title[160];
    int capability = start_driver(title, sizeof title);
    if (!capability) {
        puts("skipped: needs an NVIDIA GPU, and a driver for CUDA 12.8 or later");
        return SKIPPED;
    }
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        return 2;
    }
    /* What was learnt must outlive a crash that cannot be recovered from. */
    setvbuf(file, NULL, _IOLBF, BUFSIZ);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    struct sigaction action = {.sa_handler = recover, .sa_flags = SA_NODEFER};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    sigaction(SIGFPE, &action, NULL);
    fputs(title, stdout);
    fputs(title, file);
    for (uint64_t index = 0; index < count; index++) {
        gpushim_tensor_arguments set = tensor_set(index, capability);
        char answer = ask_driver(index, &set);
        fprintf(file, index % 100 == 99 ? "%c\n" : "%c", answer);
        compare(index, &set, answer);
    }
    if (fclose(file)) {
        perror(path);
        return 2;
    }
    return summarise(true);
}

int main(int argc, char **argv) {
    const char *recording = "/dev/null", *replayed = NULL;
    uint64_t count = 0;
    for (int i = 1; i < argc; i += 2) {
        char *value = argv[i + 1];
        if (value && strcmp(argv[i], "--record") == 0) {
            recording = value;
        } else if (value && strcmp(argv[i], "--replay") == 0) {
            replayed = value;
        } else if (!value || strcmp(argv[i], "--count") != 0 || *value == '-' ||
                   !(count = strtoull(value, &value, 10)) || *value) {
            fputs("usage: tensor_rules [--count N] [--record FILE | --replay FILE]\n", stderr);
            return 2;
        }
    }
    if (replayed)
        return replay(replayed, count ? count : UINT64_MAX);
    return run_live(recording, count ? count : 1000000);
}
