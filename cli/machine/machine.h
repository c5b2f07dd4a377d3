/* A machine is the JSON document of docs/recordings.md, whether it is live or read from a file.
 * Everything after gathering or loading works on that document alone.
 */
#ifndef CLI_MACHINE_MACHINE_H
#define CLI_MACHINE_MACHINE_H

#include "json.h"

#include <gpushim/quirks.h>

#include <stdbool.h>

enum { MACHINE_SCHEMA = 1, MACHINE_VENDOR_COUNT = 2, MACHINE_MOST_TPCS = 512 };

/* "nvidia" or "amd". */
static inline const char *machine_vendor_key(gpushim_vendor vendor) {
    return vendor == GPUSHIM_NVIDIA ? "nvidia" : "amd";
}

/* This machine, not yet judged. Failures are written into it. The caller deletes it. */
cJSON *machine_gather(void);

/* A live device's `topology`, which calibrates it. A failure is written into the result. */
cJSON *machine_gather_topology(gpushim_device *device);

/* A validated recording from a file, a shipped name, or "-" for standard input. The caller deletes
 * it. NULL, with a message, if it cannot be read. */
cJSON *machine_load(const char *source);

/* Checks every key that the commands read. False with a message that names `source`. */
bool machine_validate(const cJSON *machine, const char *source);

/* The facts and probe results of one of `devices`, or no facts for NULL. The caller destroys them.
 * NULL, with the cause in gpushim_last_error, if a fact has the wrong form. */
gpushim_facts *machine_device_facts(const cJSON *device);

/* Writes `quirks` afresh. False, with a message, if GPUSHIM_QUIRKS is malformed. */
bool machine_judge(cJSON *machine);

/* Writes `problems` afresh, and returns how many there are. */
int machine_find_problems(cJSON *machine);

#endif
