/* A user's program: reads an attribute and a verdict, then confines a stream. */
#include <gpushim/gpushim.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_SMS = 512 };

static void check(gpushim_status status) {
    if (status == GPUSHIM_OK)
        return;
    fprintf(stderr, "%s\n", gpushim_last_error());
    exit(1);
}

/* Loaded by hand, so that the program builds with no CUDA toolkit. */
static void *new_stream(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        return NULL;
    int (*retain)(void **, int), (*set_current)(void *), (*create)(void **, unsigned);
    *(void **)&retain = dlsym(driver, "cuDevicePrimaryCtxRetain");
    *(void **)&set_current = dlsym(driver, "cuCtxSetCurrent");
    *(void **)&create = dlsym(driver, "cuStreamCreate");
    void *context = NULL, *stream = NULL;
    if (retain(&context, 0) || set_current(context) || create(&stream, 1))
        return NULL;
    return stream;
}

int main(void) {
    gpushim_device *device;
    int sm_count;
    check(gpushim_device_get(GPUSHIM_NVIDIA, 0, &device));
    check(gpushim_device_attribute(device, GPUSHIM_ATTRIBUTE_SM_COUNT, &sm_count));
    printf("SMs: %d\n", sm_count);

    gpushim_verdict verdict;
    const gpushim_quirk *quirk = gpushim_quirk_find("memory-pool-query-unsupported");
    check(gpushim_device_verdict(device, quirk, &verdict, NULL));
    printf("verdict: %s\n", gpushim_verdict_name(verdict));

    void *stream = new_stream();
    if (!stream) {
        fputs("the driver made no stream\n", stderr);
        return 1;
    }
    /* Without the helper the library measures what it safely can, which leaves out the hook. */
    gpushim_topology topology = {.size = sizeof topology};
    check(gpushim_device_topology(device, &topology));
    if (!topology.hook_layout[0]) {
        fprintf(stderr, "%s\n", topology.hook_note);
        return 1;
    }

    gpushim_partition *partition;
    check(gpushim_partition_from_list(device, "1-2", &partition));
    check(gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS));
    gpushim_partition_destroy(partition);

    unsigned char seen[MOST_SMS] = {0};
    check(gpushim_stream_observe(stream, seen, sizeof seen));
    printf("ran on:");
    for (int sm = 0; sm < MOST_SMS; sm++)
        if (seen[sm])
            printf(" %d", sm);
    printf("\n");
    check(gpushim_stream_clear_partition(stream));
    return 0;
}
