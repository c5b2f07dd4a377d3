/* Asking the live drivers about this machine. */
#include "machine/machine.h"

#include <stdio.h>
#include <unistd.h>

/* The ranges of vendor numbers that a recording tries. HIP's AMD-only ones start at 10000. */
static const struct {
    gpushim_vendor vendor;
    int first, last;
} attribute_ranges[] = {
    {GPUSHIM_NVIDIA, 1, 255}, {GPUSHIM_AMD, 0, 255}, {GPUSHIM_AMD, 10000, 10063}};

static bool is_flag(gpushim_attribute attribute) {
    return attribute == GPUSHIM_ATTRIBUTE_MEMORY_POOLS ||
           attribute == GPUSHIM_ATTRIBUTE_CLUSTER_LAUNCH ||
           attribute == GPUSHIM_ATTRIBUTE_COOPERATIVE_LAUNCH ||
           attribute == GPUSHIM_ATTRIBUTE_TENSOR_MAPS || attribute == GPUSHIM_ATTRIBUTE_INTEGRATED;
}

static void record_query_error(cJSON *entry, const char *query) {
    cJSON *errors = json_get(entry, "errors");
    if (!errors)
        errors = cJSON_AddObjectToObject(entry, "errors");
    cJSON_AddStringToObject(errors, query, gpushim_last_error());
}

static void add_attributes(cJSON *entry, gpushim_device *device) {
    for (gpushim_attribute attribute = 0; gpushim_attribute_name(attribute); attribute++) {
        const char *name = gpushim_attribute_name(attribute);
        int value = 0;
        if (gpushim_device_attribute(device, attribute, &value)) {
            cJSON_AddNullToObject(entry, name);
            record_query_error(entry, name);
        } else if (is_flag(attribute)) {
            cJSON_AddBoolToObject(entry, name, value != 0);
        } else {
            cJSON_AddNumberToObject(entry, name, value);
        }
    }
}

static void add_vendor_attributes(cJSON *entry, gpushim_device *device) {
    cJSON *answers = cJSON_AddObjectToObject(entry, "vendor_attributes");
    for (size_t i = 0; i < sizeof attribute_ranges / sizeof attribute_ranges[0]; i++) {
        if (attribute_ranges[i].vendor != gpushim_device_vendor(device))
            continue;
        for (int number = attribute_ranges[i].first; number <= attribute_ranges[i].last; number++) {
            int value = 0;
            if (gpushim_device_vendor_attribute(device, number, &value))
                continue;
            char key[16];
            snprintf(key, sizeof key, "%d", number);
            cJSON_AddNumberToObject(answers, key, value);
        }
    }
}

static void add_facts(cJSON *entry, gpushim_device *device) {
    cJSON *known = cJSON_AddObjectToObject(entry, "facts");
    cJSON *probes = cJSON_AddObjectToObject(entry, "probes");
    gpushim_facts *facts = NULL;
    if (gpushim_facts_create(&facts)) {
        record_query_error(entry, "facts");
        return;
    }
    if (gpushim_facts_gather(facts, device, GPUSHIM_GATHER_WITH_CONTEXT))
        record_query_error(entry, "facts");
    for (size_t i = 0; gpushim_fact_name(i); i++)
        json_add_text_if_known(known, gpushim_fact_name(i),
                               gpushim_facts_get(facts, gpushim_fact_name(i)));
    for (size_t i = 0; gpushim_quirk_at(i); i++) {
        const gpushim_quirk *quirk = gpushim_quirk_at(i);
        gpushim_probe_result result = gpushim_facts_probe(facts, quirk);
        if (result != GPUSHIM_PROBE_NOT_RUN)
            cJSON_AddBoolToObject(probes, gpushim_quirk_text(quirk, GPUSHIM_QUIRK_ID),
                                  result == GPUSHIM_PROBE_FOUND_BUG);
    }
    gpushim_facts_destroy(facts);
}

static void add_device(cJSON *devices, gpushim_device *device) {
    cJSON *entry = json_append_object(devices);
    cJSON_AddStringToObject(entry, "vendor", machine_vendor_key(gpushim_device_vendor(device)));
    cJSON_AddNumberToObject(entry, "ordinal", gpushim_device_ordinal(device));
    cJSON_AddStringToObject(entry, "name", gpushim_device_name(device));
    cJSON_AddStringToObject(entry, "architecture", gpushim_device_architecture(device));
    cJSON_AddNumberToObject(entry, "memory_bytes", (double)gpushim_device_memory(device));
    add_attributes(entry, device);
    add_vendor_attributes(entry, device);
    add_facts(entry, device);
    json_set(entry, "topology", machine_gather_topology(device));
}

/* Call it straight after the failure, while the library's last error is still that one's. */
static void record_driver_failure(cJSON *driver, gpushim_status status) {
    json_set(driver, "status", cJSON_CreateString(gpushim_status_name(status)));
    json_set(driver, "message", cJSON_CreateString(gpushim_last_error()));
    if (gpushim_last_driver_code())
        json_set(driver, "code", cJSON_CreateNumber(gpushim_last_driver_code()));
}

static void add_vendor(cJSON *drivers, cJSON *devices, gpushim_vendor vendor) {
    cJSON *driver = cJSON_AddObjectToObject(drivers, machine_vendor_key(vendor));
    cJSON_AddStringToObject(driver, "status", gpushim_status_name(GPUSHIM_OK));
    gpushim_driver_info info = {.size = sizeof info};
    int count = 0;
    gpushim_status status = gpushim_driver_describe(vendor, &info);
    if (!status)
        status = gpushim_device_count(vendor, &count);
    if (status)
        record_driver_failure(driver, status);
    json_add_text_if_known(driver, "library", info.library);
    if (info.version_number) {
        json_add_text_if_known(driver, "version", info.version);
        cJSON_AddNumberToObject(driver, "version_number", info.version_number);
    }
    json_add_text_if_known(driver, "kernel_version", info.kernel_version);

    for (int ordinal = 0; ordinal < count; ordinal++) {
        gpushim_device *device = NULL;
        status = gpushim_device_get(vendor, ordinal, &device);
        if (status)
            record_driver_failure(driver, status);
        else
            add_device(devices, device);
    }
}

/* For a machine with no device to take the fact from. */
static const char *host_platform(void) {
#ifdef __aarch64__
    return access("/etc/nv_tegra_release", F_OK) == 0 ? "jetson" : "aarch64";
#else
    return "x86-64";
#endif
}

cJSON *machine_gather(void) {
    cJSON *drivers = cJSON_CreateObject();
    cJSON *devices = cJSON_CreateArray();
    for (int vendor = 0; vendor < MACHINE_VENDOR_COUNT; vendor++)
        add_vendor(drivers, devices, (gpushim_vendor)vendor);
    const cJSON *first_facts = json_get(cJSON_GetArrayItem(devices, 0), "facts");

    cJSON *machine = cJSON_CreateObject();
    cJSON_AddNumberToObject(machine, "schema", MACHINE_SCHEMA);
    cJSON_AddStringToObject(machine, "gpushim", gpushim_version());
    cJSON_AddStringToObject(machine, "origin", "recorded");
    cJSON_AddStringToObject(machine, "platform",
                            json_text(first_facts, "platform", host_platform()));
    json_set(machine, "drivers", drivers);
    json_set(machine, "devices", devices);
    return machine;
}
