/* Confining a stream through its field. */
#include "base/error.h"
#include "device/device.h"
#include "driver/cuda.h"
#include "partition/partition.h"

#include <sched.h>

/* A slot locks the fields of the streams that hash to it, and remembers the last one checked, so
 * that changing a partition calls no driver. A new stream at an old address has a blank field,
 * which tells us to check again: no stream's end needs watching. */
struct slot {
    _Alignas(64) atomic_flag busy;
    const void *object;
    const gpushim_device *device;
};

enum { SLOT_BITS = 8 };

static struct slot slots[1 << SLOT_BITS];

static struct slot *lock_slot(const void *object) {
    struct slot *slot =
        &slots[(uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
    while (atomic_flag_test_and_set_explicit(&slot->busy, memory_order_acquire))
        sched_yield();
    return slot;
}

static void unlock_slot(struct slot *slot) {
    atomic_flag_clear_explicit(&slot->busy, memory_order_release);
}

static gpushim_status refuse_default_stream(const void *stream) {
    if (!shim_is_default_stream(stream))
        return GPUSHIM_OK;
    return shim_fail(GPUSHIM_ERROR_UNSUPPORTED,
                     "stream %#lx is a default stream, which cannot be partitioned; make one with "
                     "cudaStreamCreate",
                     (unsigned long)(uintptr_t)stream);
}

static gpushim_status check_stream(void *stream, const gpushim_partition *partition) {
    if (partition->device->vendor == GPUSHIM_AMD)
        return shim_fail(GPUSHIM_ERROR_UNSUPPORTED,
                         "HIP fixes a stream's CUs when the stream is made; make a new stream");
    gpushim_device *owner;
    gpushim_status status = gpushim_device_of_stream(GPUSHIM_NVIDIA, stream, &owner);
    if (status)
        return status;
    if (owner != partition->device)
        return shim_fail(GPUSHIM_ERROR_INVALID_ARGUMENT,
                         "the stream belongs to GPU %d and the partition to GPU %d; make the "
                         "partition for the stream's GPU",
                         owner->ordinal, partition->device->ordinal);
    void *green = NULL;
    if (shim_cuda.stream_green_context)
        status = SHIM_CU(stream_green_context, stream, &green);
    if (status || !green)
        return status;
    return shim_fail(GPUSHIM_ERROR_UNSUPPORTED,
                     "the stream belongs to a green context, whose own mask might leave it no SM; "
                     "use an ordinary stream");
}

/* With `checked`, it always writes. Otherwise only to a stream that it remembers. */
static bool write_field(void *stream, const gpushim_partition *partition, bool checked) {
    struct shim_field field = partition->die->field;
    void *object = shim_stream_object(stream);
    struct slot *slot = lock_slot(object);
    bool known = checked || (slot->object == object && slot->device == partition->device &&
                             !shim_field_is_blank(field, object));
    if (known) {
        slot->object = object;
        slot->device = partition->device;
        shim_field_write(field, object, &partition->field_mask);
    }
    unlock_slot(slot);
    return known;
}

gpushim_status gpushim_stream_set_partition(void *stream, const gpushim_partition *partition,
                                            unsigned flags) {
    if (!partition)
        return shim_fail_null("partition");
    if (flags & ~GPUSHIM_NO_CLUSTERS)
        return shim_fail(GPUSHIM_ERROR_INVALID_ARGUMENT,
                         "flags is %#x; pass 0 or GPUSHIM_NO_CLUSTERS", flags);
    gpushim_status status = refuse_default_stream(stream);
    if (status ||
        (shim_once_is_done(&partition->prepared) && write_field(stream, partition, false)))
        return status;
    status = check_stream(stream, partition);
    if (status || partition->shape.tpc_count == 1)
        return status;
    status = shim_partition_prepare(partition);
    if (!status)
        write_field(stream, partition, true);
    return status;
}

gpushim_status gpushim_stream_clear_partition(void *stream) {
    gpushim_device *device;
    gpushim_status status = refuse_default_stream(stream);
    if (!status)
        status = gpushim_device_of_stream(GPUSHIM_NVIDIA, stream, &device);
    if (status)
        return status;
    const struct shim_die *die = device->die;
    if (die) {
        void *object = shim_stream_object(stream);
        struct slot *slot = lock_slot(object);
        shim_field_clear(die->field, object);
        unlock_slot(slot);
    }
    return GPUSHIM_OK;
}
