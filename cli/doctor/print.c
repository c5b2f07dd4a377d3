#include "doctor/print.h"

#include "machine/machine.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

enum { MACHINE_COLUMN = 10, DETAIL_COLUMN = 16, KIB = 1024 };

static bool says(const cJSON *object, const char *key, const char *text) {
    return strcmp(json_text(object, key, ""), text) == 0;
}

static void print_heading(const char *heading) {
    output_newline();
    output_styled(STYLE_BOLD, "%s", heading);
    output_newline();
}

static void print_origin(const cJSON *machine, const char *source) {
    const char *origin = "live";
    if (source)
        origin = says(machine, "origin", "made-up") ? "made up" : "recorded";
    const char *name = source ? source : "this one";
    output_styled(STYLE_BOLD, "Machine");
    output_paragraph(MACHINE_COLUMN, "%s (%s), %s", strcmp(name, "-") ? name : "standard input",
                     origin, json_text(machine, "platform", "unknown platform"));
    if (json_get(machine, "note"))
        output_paragraph(MACHINE_COLUMN, "%s", json_text(machine, "note", ""));
}

static void print_driver(const cJSON *driver, gpushim_vendor vendor) {
    if (!driver)
        return;
    char *line = NULL;
    if (json_get(driver, "version"))
        text_append(&line, ", ", "%s %s", vendor == GPUSHIM_NVIDIA ? "CUDA" : "HIP",
                    json_text(driver, "version", ""));
    if (json_get(driver, "kernel_version"))
        text_append(&line, ", ", "kernel driver %s", json_text(driver, "kernel_version", ""));
    if (json_get(driver, "library"))
        text_append(&line, ", ", "%s", json_text(driver, "library", ""));
    if (says(driver, "status", gpushim_status_name(GPUSHIM_ERROR_NO_DRIVER)))
        text_append(&line, ": ", "no driver");
    else if (says(driver, "status", gpushim_status_name(GPUSHIM_ERROR_NO_DEVICE)))
        text_append(&line, ": ", "sees no GPU");
    else if (!says(driver, "status", gpushim_status_name(GPUSHIM_OK)))
        text_append(&line, ": ", "failed (%s)", json_text(driver, "status", ""));
    output_styled(STYLE_BOLD, "%s", vendor == GPUSHIM_NVIDIA ? "NVIDIA" : "AMD");
    output_paragraph(MACHINE_COLUMN, "%s", line ? line : "working");
    free(line);
}

/* One figure of a line, shown as BEFORE, the attribute divided by `unit`, AFTER. */
struct figure {
    const char *before;
    gpushim_attribute attribute;
    int unit;
    const char *after;
};

static void print_figures(const cJSON *device, const struct figure *figures) {
    char *line = NULL;
    for (const struct figure *figure = figures; figure->after; figure++) {
        const cJSON *value = json_get(device, gpushim_attribute_name(figure->attribute));
        if (cJSON_IsNumber(value))
            text_append(&line, ", ", "%s%g%s", figure->before, value->valuedouble / figure->unit,
                        figure->after);
        else
            text_append(&line, ", ", "%s?%s", figure->before, figure->after);
    }
    output_paragraph(MACHINE_COLUMN, "%s", line ? line : "");
    free(line);
}

static void print_abilities(const cJSON *device) {
    static const struct {
        gpushim_attribute attribute;
        const char *words;
    } abilities[] = {{GPUSHIM_ATTRIBUTE_MEMORY_POOLS, "memory pools"},
                     {GPUSHIM_ATTRIBUTE_CLUSTER_LAUNCH, "clusters"},
                     {GPUSHIM_ATTRIBUTE_COOPERATIVE_LAUNCH, "cooperative launch"},
                     {GPUSHIM_ATTRIBUTE_TENSOR_MAPS, "TMA"},
                     {GPUSHIM_ATTRIBUTE_INTEGRATED, "integrated"}};
    char *line = NULL;
    for (size_t i = 0; i < sizeof abilities / sizeof abilities[0]; i++) {
        const cJSON *value = json_get(device, gpushim_attribute_name(abilities[i].attribute));
        const char *answer = "?";
        if (cJSON_IsBool(value))
            answer = cJSON_IsTrue(value) ? "yes" : "no";
        text_append(&line, ", ", "%s %s", abilities[i].words, answer);
    }
    output_paragraph(MACHINE_COLUMN, "%s", line);
    free(line);
}

/* The public back ends are only offered: doctor makes no stream with them. */
static void print_backends(const cJSON *topology, bool amd) {
    const char *offered = says(topology, "public_backend", "") ? "no" : "offered";
    if (!topology)
        output_paragraph(MACHINE_COLUMN, "partitions: not recorded");
    else if (amd)
        output_paragraph(MACHINE_COLUMN, "partitions: CU masks %s", offered);
    else if (json_get(topology, "error"))
        output_paragraph(MACHINE_COLUMN, "partitions: calibration failed (%s), green contexts %s",
                         json_text(topology, "error", ""), offered);
    else
        output_paragraph(MACHINE_COLUMN,
                         "partitions: stream field %s, launch hook %s, green contexts %s",
                         json_get(topology, "stream_bits") ? "yes" : "no",
                         json_get(topology, "hook_bits") ? "yes" : "no", offered);
}

static void print_device(const cJSON *device, int index) {
    bool amd = says(device, "vendor", machine_vendor_key(GPUSHIM_AMD));
    const struct figure threads[] = {
        {"", GPUSHIM_ATTRIBUTE_SM_COUNT, 1, amd ? " CUs" : " SMs"},
        {"warps of ", GPUSHIM_ATTRIBUTE_WARP_SIZE, 1, ""},
        {"", GPUSHIM_ATTRIBUTE_THREADS_PER_BLOCK, 1, " threads per block"},
        {"", GPUSHIM_ATTRIBUTE_THREADS_PER_SM, 1, amd ? " per CU" : " per SM"},
        {0}};
    const struct figure shared_memory[] = {
        {"shared memory: ", GPUSHIM_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK, KIB, " KiB per block"},
        {"", GPUSHIM_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK_OPTIN, KIB, " KiB with opt-in"},
        {"", GPUSHIM_ATTRIBUTE_SHARED_MEMORY_PER_SM, KIB, amd ? " KiB per CU" : " KiB per SM"},
        {0}};
    char *line =
        text_format("%s, %s", json_text(device, "name", ""), json_text(device, "architecture", ""));
    const cJSON *memory = json_get(device, "memory_bytes");
    if (memory && memory->valuedouble > 0)
        text_append(&line, ", ", "%.1f GiB", memory->valuedouble / KIB / KIB / KIB);
    output_styled(STYLE_BOLD, "GPU %d", index);
    output_paragraph(MACHINE_COLUMN, "%s", line);
    free(line);
    print_figures(device, threads);
    print_figures(device, shared_memory);
    print_abilities(device);
    print_backends(json_get(device, "topology"), amd);
}

static void print_detail(const char *label, const char *text) {
    output_styled(STYLE_PLAIN, "    %s", label);
    output_paragraph(DETAIL_COLUMN, "%s", text);
}

static void print_quirk(const cJSON *quirk, int device_count) {
    bool affected = says(quirk, "verdict", gpushim_verdict_name(GPUSHIM_AFFECTED));
    output_styled(STYLE_BOLD, "  %s: ", json_text(quirk, "id", ""));
    output_styled(affected ? STYLE_BAD : STYLE_WARNING, "%s", json_text(quirk, "verdict", ""));
    char *devices = NULL;
    const cJSON *index = NULL;
    cJSON_ArrayForEach (index, json_get(quirk, "devices")) {
        text_append(&devices, ", ", "%d", index->valueint);
    }
    if (device_count > 1 && devices)
        output_paragraph(4, "(GPU %s)", devices);
    else
        output_newline();
    free(devices);
    output_paragraph(4, "%s", json_text(quirk, "summary", ""));
    print_detail("why", json_text(quirk, "reason", ""));
    print_detail("workaround", json_text(quirk, "workaround", ""));
    bool handled = !says(quirk, "handling", "");
    print_detail("gpushim", handled ? json_text(quirk, "handling", "") : "Only reports it.");
}

/* Prints the quirks of a kind that apply, then those that may. Returns how many it printed. */
static int print_kind(const cJSON *machine, const char *kind, const char *heading) {
    static const gpushim_verdict order[] = {GPUSHIM_AFFECTED, GPUSHIM_UNKNOWN};
    int count = 0;
    for (size_t i = 0; i < sizeof order / sizeof order[0]; i++) {
        const cJSON *quirk = NULL;
        cJSON_ArrayForEach (quirk, json_get(machine, "quirks")) {
            if (!says(quirk, "kind", kind) ||
                !says(quirk, "verdict", gpushim_verdict_name(order[i])))
                continue;
            if (count++ == 0)
                print_heading(heading);
            print_quirk(quirk, cJSON_GetArraySize(json_get(machine, "devices")));
        }
    }
    return count;
}

static void print_quirks(const cJSON *machine) {
    int total = cJSON_GetArraySize(json_get(machine, "quirks"));
    int shown = print_kind(machine, "bug", "Bugs that apply or may apply");
    shown += print_kind(machine, "feature", "Features that are or may be missing");
    output_newline();
    output_paragraph(0, "%d of the %d known quirks %s not apply; `gpushim quirks` lists them all.",
                     total - shown, total, total - shown == 1 ? "does" : "do");
}

static void print_problems(const cJSON *problems) {
    if (cJSON_GetArraySize(problems) == 0) {
        output_styled(STYLE_GOOD, "No problems found.");
        output_newline();
        return;
    }
    print_heading("Problems");
    const cJSON *problem = NULL;
    cJSON_ArrayForEach (problem, problems) {
        output_styled(STYLE_BAD, "  %s", json_text(problem, "id", ""));
        output_newline();
        output_paragraph(4, "%s", json_text(problem, "message", ""));
    }
}

void doctor_print(const cJSON *machine, const char *source) {
    print_origin(machine, source);
    const cJSON *drivers = json_get(machine, "drivers");
    for (int vendor = 0; vendor < MACHINE_VENDOR_COUNT; vendor++)
        print_driver(json_get(drivers, machine_vendor_key((gpushim_vendor)vendor)),
                     (gpushim_vendor)vendor);
    int count = 0;
    const cJSON *device = NULL;
    cJSON_ArrayForEach (device, json_get(machine, "devices")) {
        print_device(device, count++);
    }
    if (count > 0) {
        print_quirks(machine);
    } else {
        output_newline();
        output_paragraph(0, "With no GPU there is nothing to judge the quirks by.");
        output_paragraph(0, "For a sample report: gpushim doctor --machine b200-cuda-13.1");
    }
    print_problems(json_get(machine, "problems"));
}
