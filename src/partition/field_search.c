#include "partition/field_search.h"

#include "base/error.h"
#include "device/device.h"
#include "driver/cuda.h"

#include <string.h>

struct trial {
    struct shim_field field;
    void *object;
};

static void apply(void *state, const struct shim_mask *mask) {
    const struct trial *trial = state;
    if (mask)
        shim_field_write(trial->field, trial->object, mask);
    else
        shim_field_clear(trial->field, trial->object);
}

static gpushim_status confirm(const struct shim_probe *probe, const struct shim_shape *shape,
                              struct shim_field field, bool needs_landmark,
                              struct shim_bit_map *map) {
    struct trial trial = {field, shim_stream_object(probe->stream)};
    if (!shim_field_is_blank(field, trial.object))
        return shim_fail(GPUSHIM_ERROR_UNCONFIRMED, "offset %#x is not blank", field.offset);
    if (needs_landmark && !shim_field_has_landmark(field, trial.object))
        return shim_fail(GPUSHIM_ERROR_UNCONFIRMED, "offset %#x lacks the landmark", field.offset);
    struct shim_masker masker = {shim_field_bits(field.layout), apply, &trial};
    gpushim_status status = shim_bit_map_measure(probe, shape, &masker, map);
    if (status == GPUSHIM_ERROR_UNCONFIRMED)
        return shim_fail(status, "offset %#x failed the probe: %s", field.offset,
                         gpushim_last_error());
    return status;
}

gpushim_status shim_field_from_table(gpushim_device *device, const struct shim_probe *probe,
                                     const struct shim_shape *shape, struct shim_field *field,
                                     struct shim_bit_map *map) {
    const char *platform;
    gpushim_status status = shim_device_platform(device, &platform);
    if (status)
        return status;
    status = shim_fail(GPUSHIM_ERROR_UNCONFIRMED, "the table has no offset for CUDA %d.%d on %s",
                       SHIM_CUDA_DOTTED(shim_cuda.version), platform);
    for (size_t i = 0; i < shim_field_row_count && status == GPUSHIM_ERROR_UNCONFIRMED; i++) {
        const struct shim_field_row *row = &shim_field_rows[i];
        if (row->driver_api != shim_cuda.version || strcmp(row->platform, platform) != 0 ||
            (row->architecture && strcmp(row->architecture, device->identity.architecture) != 0))
            continue;
        status = confirm(probe, shape, row->field, row->has_landmark, map);
        if (!status)
            *field = row->field;
    }
    return status;
}
