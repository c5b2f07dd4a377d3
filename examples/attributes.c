/* Prints every GPU's attributes and one verdict, for both vendors, with no vendor header. */
#include "check.h"

static int attribute(gpushim_device *device, gpushim_attribute which) {
    int value = 0;
    CHECK(gpushim_device_attribute(device, which, &value));
    return value;
}

/* Returns whether the device's limits agree with each other. */
static bool show_device(gpushim_device *device) {
    printf("%s (%s)\n", gpushim_device_name(device), gpushim_device_architecture(device));
    for (int number = 0; gpushim_attribute_name((gpushim_attribute)number); number++) {
        const gpushim_attribute which = (gpushim_attribute)number;
        printf("  %-32s %d\n", gpushim_attribute_name(which), attribute(device, which));
    }

    const char *id = gpushim_device_vendor(device) == GPUSHIM_NVIDIA
                         ? "tma-small-tensor-overfetch"
                         : "hip-optin-shared-memory-query";
    gpushim_verdict verdict = GPUSHIM_UNKNOWN;
    const char *reason = NULL;
    CHECK(gpushim_device_verdict(device, gpushim_quirk_find(id), &verdict, &reason));
    printf("  %s: %s (%s)\n", id, gpushim_verdict_name(verdict), reason);

    /* The opt-in limit can be read even where the driver rejects the query. */
    return attribute(device, GPUSHIM_ATTRIBUTE_SM_COUNT) > 0 &&
           attribute(device, GPUSHIM_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK_OPTIN) >=
               attribute(device, GPUSHIM_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK);
}

int main(void) {
    const gpushim_vendor vendors[] = {GPUSHIM_NVIDIA, GPUSHIM_AMD};
    int shown = 0;
    bool held = true;
    for (size_t index = 0; index < sizeof vendors / sizeof *vendors; index++) {
        int count = 0;
        const gpushim_status status = gpushim_device_count(vendors[index], &count);
        if (means_no_gpu(status)) {
            printf("%s\n", gpushim_last_error());
            continue;
        }
        check_gpushim(status, "gpushim_device_count");
        for (int ordinal = 0; ordinal < count; ordinal++, shown++) {
            gpushim_device *device = NULL;
            CHECK(gpushim_device_get(vendors[index], ordinal, &device));
            held = show_device(device) && held;
        }
    }
    if (shown == 0)
        stop(true, "attributes", "there is no NVIDIA or AMD GPU");
    return conclude(held, "every GPU has SMs, and an opt-in limit no lower than its plain one");
}
