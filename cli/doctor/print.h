/* The doctor's report for people. */
#ifndef CLI_DOCTOR_PRINT_H
#define CLI_DOCTOR_PRINT_H

#include "json.h"

/* Prints a judged machine. `source` names the recording, and is NULL for the live machine. */
void doctor_print(const cJSON *machine, const char *source);

#endif
