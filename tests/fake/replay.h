/* What every fake driver shares. Three variables steer them, so child processes see the same:
 *
 *   FAKE_MACHINE  the recording to replay
 *   FAKE_DRIVER   changes to it, such as "version=12020,offset=0x4e4,attribute16=20"
 *   FAKE_FAIL     errors to inject: "cuInit=803", "cuDeviceGetAttribute@97=1" for one attribute,
 *                 "cuStreamCreate#2=2" for the second call, "*=34" for every function;
 *                 "cuInit=hang" never returns, and "cuInit=crash" aborts
 */
#ifndef FAKE_REPLAY_H
#define FAKE_REPLAY_H

#include <stdbool.h>

#define FAKE_INTERNAL __attribute__((visibility("hidden")))

enum { FAKE_INVALID_VALUE = 1, FAKE_NO_DEVICE = 100, FAKE_INVALID_DEVICE = 101 };

/* Each fake library defines this: "nvidia" or "amd". */
FAKE_INTERNAL extern const char replay_vendor[];

FAKE_INTERNAL long replay_setting(const char *key, long otherwise);
FAKE_INTERNAL int replay_version(void);
FAKE_INTERNAL const char *replay_driver_text(const char *key);
FAKE_INTERNAL int replay_start_code(void); /* the recorded result of starting the driver */
FAKE_INTERNAL int replay_device_count(void);
FAKE_INTERNAL const char *replay_device_text(int device, const char *key);
FAKE_INTERNAL double replay_device_number(int device, const char *key);
FAKE_INTERNAL int replay_attribute(int device, int number, int *value);
FAKE_INTERNAL bool replay_has_bug(int device, const char *quirk);

/* Counts a call, and gives the error to inject into it, or 0. `detail` is what "@" matches. */
FAKE_INTERNAL int replay_call(const char *function, int detail);
FAKE_INTERNAL int replay_calls(const char *function);

/* Ends the test: the library did something that would hang or crash a real driver. */
FAKE_INTERNAL _Noreturn void replay_fatal(const char *what);

#endif
