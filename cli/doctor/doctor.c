/* gpushim doctor: a machine, the driver bugs that apply to it, and its problems. */
#include "arguments.h"
#include "commands.h"
#include "doctor/print.h"
#include "machine/machine.h"

static const char help[] =
    "Usage: gpushim doctor [--machine FILE|NAME] [--json]\n\n"
    "Shows a machine's drivers and GPUs, the driver bugs that apply to it, what gpushim does\n"
    "about each, and its problems.\n\n"
    "  --machine FILE|NAME   judge a recording: a file, - for standard input, or a shipped\n"
    "                        name such as b200-cuda-13.1\n"
    "  --json                print JSON, which is also the recording\n\n"
    "GPUSHIM_QUIRKS=id=on,other=off overrules verdicts.\n"
    "Exit status: 0 fine, 1 a problem was found, 2 a bad call or an unreadable recording.\n";

static int examine(cJSON *machine, const char *source, bool json) {
    if (!machine_judge(machine))
        return STATUS_BAD_CALL;
    int problems = machine_find_problems(machine);
    if (json)
        json_print(machine);
    else
        doctor_print(machine, source);
    return problems ? STATUS_PROBLEM : STATUS_FINE;
}

int command_doctor(int argc, char **argv) {
    bool json = false;
    const char *source = NULL;
    const struct cli_option options[] = {
        {.name = "--machine", .value = &source}, {.name = "--json", .flag = &json}, {0}};
    const struct cli_syntax syntax = {.help = help, .options = options};
    int status = STATUS_FINE;
    if (!arguments_parse(&syntax, &argc, argv, &status))
        return status;
    cJSON *machine = source ? machine_load(source) : machine_gather();
    if (!machine)
        return STATUS_BAD_CALL;
    status = examine(machine, source, json);
    cJSON_Delete(machine);
    return status;
}
