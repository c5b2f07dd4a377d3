/* Installing the hook before the driver has been initialised. */
#ifndef SHIM_HOOK_EARLY_H
#define SHIM_HOOK_EARLY_H

#include <gpushim/status.h>

/* Subscribes without calling cuInit, as a constructor or an injected library must. `set_up` runs
 * once, just before the process's first launch or graph instantiation, and other threads' launches
 * wait for it. It may query devices and call the functions of gpushim/hook.h; it must not launch.
 */
gpushim_status shim_hook_install_early(void (*set_up)(void));

#endif
