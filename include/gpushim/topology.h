/* Which TPCs share a GPC, and which mask bit is which TPC.
 *
 * The first use of a device calibrates it in a helper process, which takes up to a second. The
 * result is cached on disk for this driver build and this GPU. It needs no root.
 */
#ifndef GPUSHIM_TOPOLOGY_H
#define GPUSHIM_TOPOLOGY_H

#include <gpushim/attributes.h>

#ifdef __cplusplus
extern "C" {
#endif

/** One device as calibrated. Set `size` to sizeof(gpushim_topology) before the call. Each note is
 * "" where that part was found, and otherwise says why not. The device owns the texts. */
typedef struct gpushim_topology {
    size_t size;
    int sm_count;
    int tpc_count;
    int sms_per_tpc;
    int gpc_count;           /**< 0 if unknown. A TPC that shares no cluster is a GPC of its own. */
    int stream_field_offset; /**< In the driver's stream object; -1 if there is none. */
    const char *hook_layout; /**< The launch descriptor's version, such as "V04_00"; or "". */
    const char *gpc_note;
    const char *stream_note;
    const char *hook_note;
} gpushim_topology;

/** One TPC. Set `size` to sizeof(gpushim_tpc) before the call. What is unknown is -1. */
typedef struct gpushim_tpc {
    size_t size;
    int gpc;        /**< GPCs are numbered by their first TPC, those of one TPC last. */
    int stream_bit; /**< Its bit in the stream field, or in HIP's CU mask. */
    int hook_bit;   /**< Its bit in a launch descriptor. */
} gpushim_tpc;

/** Calibrates the device if need be, and describes it. It succeeds even where a part was not found.
 * Call it at start-up to keep the calibration out of later calls. */
GPUSHIM_API gpushim_status gpushim_device_topology(gpushim_device *device,
                                                   gpushim_topology *topology);

/** Describes one TPC. Fails with INVALID_ARGUMENT if it does not exist. */
GPUSHIM_API gpushim_status gpushim_device_tpc(gpushim_device *device, int index, gpushim_tpc *tpc);

#ifdef __cplusplus
}
#endif

#endif
