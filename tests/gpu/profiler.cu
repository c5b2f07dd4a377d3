// The hook and a profiler want the driver's one subscriber slot. Whichever is second is told so.
#include "rig.h"

#include <dlfcn.h>

static void ignore_callback(void *, int, unsigned, const void *) {}

// Returns cuptiSubscribe's result. CUPTI is loaded at run time, since a toolkit may lack it.
static int subscribe_profiler() {
    void *cupti = nullptr;
    for (const char *path : {TOOLKIT_LIBRARIES "/libcupti.so",
                             TOOLKIT_ROOT "/extras/CUPTI/lib64/libcupti.so", "libcupti.so"})
        if (!cupti)
            cupti = dlopen(path, RTLD_NOW);
    if (!cupti)
        stop(true, "the test needs CUPTI", dlerror());
    using Subscribe = int (*)(void **, decltype(&ignore_callback), void *);
    using Describe = int (*)(int, const char **);
    const auto subscribe = reinterpret_cast<Subscribe>(dlsym(cupti, "cuptiSubscribe"));
    const auto name_of = reinterpret_cast<Describe>(dlsym(cupti, "cuptiGetResultString"));
    expect(subscribe && name_of, "CUPTI has cuptiSubscribe and cuptiGetResultString");
    void *subscriber = nullptr;
    const char *name = "unknown";
    const int result = subscribe(&subscriber, ignore_callback, nullptr);
    name_of(result, &name);
    printf("cuptiSubscribe returns %d (%s)\n", result, name);
    return result;
}

static int profiler_first() {
    const Rig rig;
    if (subscribe_profiler() != 0)
        stop(true, "cuptiSubscribe", "no profiler can attach on this machine");
    const Set set = rig.range(2, 5);
    const gpushim_status status = gpushim_process_set_partition(set.get());
    printf("the hook: %s: %s\n", gpushim_status_name(status), gpushim_last_error());
    expect(status == GPUSHIM_ERROR_CONFLICT, "the hook fails with CONFLICT");
    expect(strstr(gpushim_last_error(), "profiler") != nullptr, "the message names a profiler");

    cudaStream_t stream = make_stream();
    expect_exact("a launch after the refusal", rig.run(stream), rig.all);
    confine(stream, set);
    expect_exact("a bound stream under a profiler", rig.run(stream), set.sms);
    return conclude(true, "under a profiler the hook is refused, and streams are still confined");
}

static int hook_first() {
    const Rig rig;
    rig.hook();
    const Set set = rig.range(2, 5);
    REQUIRE(gpushim_process_set_partition(set.get()));
    subscribe_profiler();
    expect_exact("a launch after a profiler tried to attach", rig.run(nullptr), set.sms);
    return conclude(true, "a late profiler leaves the process confined");
}

int main(int argc, char **argv) {
    return run_stages(argc, argv, {{"profiler-first", profiler_first}, {"hook-first", hook_first}});
}
