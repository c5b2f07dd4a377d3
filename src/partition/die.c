#include "partition/die.h"

#include "base/error.h"
#include "device/device.h"
#include "driver/context.h"
#include "partition/field_search.h"

#include <pthread.h>
#include <stdlib.h>

static gpushim_status measure(gpushim_device *device, struct shim_die *die) {
    struct shim_context scope;
    struct shim_probe probe = {0};
    gpushim_status status = shim_context_enter_primary(&scope, device->handle);
    if (!status)
        status = shim_shape_of(device, &die->shape);
    if (!status)
        status = shim_probe_open(&probe, die->shape.sm_count);
    if (!status)
        status = shim_field_from_table(device, &probe, &die->shape, &die->field, &die->field_bits);
    shim_probe_close(&probe);
    shim_context_leave(&scope);
    if (status == GPUSHIM_ERROR_UNCONFIRMED)
        return shim_fail(status,
                         "the stream field of this driver is not confirmed (%s), so no stream was "
                         "touched; look for a newer gpushim",
                         gpushim_last_error());
    return status;
}

static gpushim_status learn(gpushim_device *device) {
    struct shim_error saved;
    shim_error_save(&saved);
    struct shim_die *die = calloc(1, sizeof *die);
    gpushim_status status = die ? measure(device, die) : shim_fail_memory();
    if (status) {
        free(die);
        return status;
    }
    shim_log("GPU %d: confirmed the stream field at %#x", device->ordinal, die->field.offset);
    shim_error_restore(&saved);
    device->die = die;
    return GPUSHIM_OK;
}

gpushim_status shim_die_of(gpushim_device *device, const struct shim_die **die) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    gpushim_status status = GPUSHIM_OK;
    if (!device->die) {
        pthread_mutex_lock(&lock);
        if (!device->die)
            status = learn(device);
        pthread_mutex_unlock(&lock);
    }
    *die = device->die;
    return status;
}
