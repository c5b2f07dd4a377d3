/* Every host-side header of gpushim. Kernels include <gpushim/device.h>. */
#ifndef GPUSHIM_GPUSHIM_H
#define GPUSHIM_GPUSHIM_H

#include <gpushim/attributes.h>
#include <gpushim/gate.h>
#include <gpushim/hook.h>
#include <gpushim/partition.h>
#include <gpushim/plan.h>
#include <gpushim/quirks.h>
#include <gpushim/status.h>
#include <gpushim/stream.h>
#include <gpushim/tensor_array.h>
#include <gpushim/tensor_check.h>
#include <gpushim/tensor_map.h>
#include <gpushim/topology.h>

#endif
