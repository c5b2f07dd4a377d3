/* What is wrong with a machine. A quirk that merely applies is not a problem. */
#include "machine/machine.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

/* Takes over `message`. */
static void add_problem(cJSON *problems, const char *id, char *message) {
    cJSON *problem = json_append_object(problems);
    cJSON_AddStringToObject(problem, "id", id);
    cJSON_AddStringToObject(problem, "message", message);
    free(message);
}

static bool has_status(const cJSON *driver, gpushim_status status) {
    return strcmp(json_text(driver, "status", ""), gpushim_status_name(status)) == 0;
}

/* Most machines have one vendor, and packages pull in HIP where there is no AMD GPU. */
static bool is_unused(const cJSON *driver, gpushim_vendor vendor) {
    return !driver || has_status(driver, GPUSHIM_ERROR_NO_DRIVER) ||
           (vendor == GPUSHIM_AMD && has_status(driver, GPUSHIM_ERROR_NO_DEVICE));
}

static void add_driver_problems(cJSON *problems, const cJSON *drivers) {
    for (int vendor = 0; vendor < MACHINE_VENDOR_COUNT; vendor++) {
        const char *key = machine_vendor_key((gpushim_vendor)vendor);
        const cJSON *driver = json_get(drivers, key);
        if (has_status(driver, GPUSHIM_OK) || is_unused(driver, (gpushim_vendor)vendor))
            continue;
        const char *message = json_text(driver, "message", NULL);
        add_problem(problems, json_text(driver, "status", ""),
                    message ? text_format("%s", message)
                            : text_format("the %s driver failed; no cause was recorded", key));
    }
}

static void add_no_gpu(cJSON *problems, const cJSON *drivers) {
    char *message = text_format("no GPU can be used");
    /* A driver that is there and failed is the cause, and the other vendor's absence is noise. */
    bool explained = problems->child != NULL;
    if (explained)
        text_append(&message, " ", "until the driver's problem is mended");
    for (int vendor = 0; !explained && vendor < MACHINE_VENDOR_COUNT; vendor++) {
        const cJSON *driver = json_get(drivers, machine_vendor_key((gpushim_vendor)vendor));
        const char *cause = json_text(driver, "message", NULL);
        if (cause)
            text_append(&message, ". ", "For %s: %s", vendor == GPUSHIM_AMD ? "AMD" : "NVIDIA",
                        cause);
    }
    add_problem(problems, "no-gpu", message);
}

static void add_failed_query(cJSON *problems, const cJSON *device, int index, const char *query) {
    add_problem(problems, "query-failed",
                text_format("GPU %d did not give its %s: %s; check that the driver's library "
                            "matches the kernel driver, and read dmesg",
                            index, query,
                            json_text(json_get(device, "errors"), query, "no cause was recorded")));
}

static void add_device_problems(cJSON *problems, const cJSON *device, int index) {
    for (gpushim_attribute attribute = 0; gpushim_attribute_name(attribute); attribute++)
        if (cJSON_IsNull(json_get(device, gpushim_attribute_name(attribute))))
            add_failed_query(problems, device, index, gpushim_attribute_name(attribute));
    if (json_get(json_get(device, "errors"), "facts"))
        add_failed_query(problems, device, index, "facts");
}

int machine_find_problems(cJSON *machine) {
    cJSON *problems = cJSON_CreateArray();
    json_set(machine, "problems", problems);
    add_driver_problems(problems, json_get(machine, "drivers"));
    int count = 0;
    const cJSON *device = NULL;
    cJSON_ArrayForEach (device, json_get(machine, "devices")) {
        add_device_problems(problems, device, count++);
    }
    if (count == 0)
        add_no_gpu(problems, json_get(machine, "drivers"));
    return cJSON_GetArraySize(problems);
}
