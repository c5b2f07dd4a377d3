/* Prints the verdict on the quirk that test_generate.py adds, for each driver version given. */
#include <gpushim/quirks.h>

#include <stdio.h>

int main(int argc, char **argv) {
    gpushim_facts *facts = NULL;
    int failed = gpushim_facts_create(&facts) || gpushim_facts_set(facts, "vendor", "nvidia");
    for (int index = 1; index < argc && !failed; index++) {
        gpushim_verdict verdict = GPUSHIM_UNKNOWN;
        failed = gpushim_facts_set(facts, "driver_api", argv[index]) ||
                 gpushim_quirk_judge(gpushim_quirk_find("new-bug"), facts, &verdict, NULL, 0);
        puts(failed ? gpushim_last_error() : gpushim_verdict_name(verdict));
    }
    gpushim_facts_destroy(facts);
    return failed;
}
