/* Facts from the libraries that a process has loaded. */
#include "harness.h"

#include <dlfcn.h>

struct example {
    const char *library, *reports, *fact, *expected;
};

static void assert_gathered(const char *fact, const char *expected) {
    gpushim_facts *facts;
    assert_ok(gpushim_facts_create(&facts));
    assert_ok(gpushim_facts_gather(facts, gpu(GPUSHIM_NVIDIA, 0), 0));
    const char *value = gpushim_facts_get(facts, fact);
    assert_string_equal(value ? value : "missing", expected);
    gpushim_facts_destroy(facts);
}

static void load_and_gather(const void *argument) {
    const struct example *example = argument;
    use_machine("h200-cuda-13.0", "");
    setenv("STAND_IN_VERSION", example->reports, 1);
    assert_gathered(example->fact, "missing");
    load_fake(example->library);
    assert_gathered(example->fact, example->expected);
}

TEST(a_loaded_library_gives_its_version) {
    static const struct example examples[] = {
        {"nccl/libnccl.so.2", "22705", "nccl", "2.27.5"},
        {"nccl/libnccl.so.2", "2804", "nccl", "2.8.4"},
        {"nccl/libnccl.so.2", "0", "nccl", "missing"},
        {"cudnn/libcudnn.so.9", "91002", "cudnn", "9.10.2"},
        {"cudnn/libcudnn.so.9", "8907", "cudnn", "8.9.7"},
        {"cudnn/libcudnn.so.9", "0", "cudnn", "missing"},
        {"cublas/libcublas.so.12", "120804", "cublas", "12.8.4"},
        {"cublas/libcublas.so.12", "0", "cublas", "missing"},
        {"cudart/libcudart.so.12", "", "toolkit", "12.8"},
        {"cudart-wheel/libcudart.so.11.0", "", "toolkit", "11"},
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        in_child(load_and_gather, &examples[i]);
}

/* The stand-in for NCCL is on this program's search path, so a plain dlopen would find it. */
TEST(gathering_neither_loads_a_library_nor_keeps_one) {
    use_machine("h200-cuda-13.0", "");
    setenv("STAND_IN_VERSION", "22705", 1);
    assert_gathered("nccl", "missing");
    assert_null(dlopen("libnccl.so.2", RTLD_LAZY | RTLD_NOLOAD));
    void *nccl = load_fake("nccl/libnccl.so.2");
    assert_gathered("nccl", "2.27.5");
    dlclose(nccl);
    assert_null(dlopen("libnccl.so.2", RTLD_LAZY | RTLD_NOLOAD));
}

TEST(a_verdict_is_unknown_only_until_its_library_is_loaded) {
    use_machine("h200-cuda-13.0", "");
    setenv("STAND_IN_VERSION", "22705", 1);
    gpushim_device *device = gpu(GPUSHIM_NVIDIA, 0);
    const gpushim_quirk *quirk = gpushim_quirk_find("nccl-unlimited-stack-crash");
    gpushim_verdict verdict;
    const char *first, *again;
    assert_ok(gpushim_device_verdict(device, quirk, &verdict, &first));
    assert_int_equal(verdict, GPUSHIM_UNKNOWN);
    assert_ok(gpushim_device_verdict(device, quirk, &verdict, &again));
    assert_ptr_equal(first, again);

    load_fake("nccl/libnccl.so.2");
    assert_ok(gpushim_device_verdict(device, quirk, &verdict, &again));
    assert_int_equal(verdict, GPUSHIM_AFFECTED);
    assert_contains(again, "2.27.5");
    assert_contains(first, "not known");
}
