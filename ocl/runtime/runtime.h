/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The resource manager: devices, contexts, memory, programs and launches.
 *
 * This is the only part of the engine that talks to a driver. Nothing here prints or aborts. */
#pragma once

#include "ocl/base/error.h"
#include "ocl/base/host.h"
#include "ocl/runtime/buffer.h"
#include "ocl/runtime/context.h"
#include "ocl/runtime/device.h"
#include "ocl/runtime/kernel.h"
#include "ocl/runtime/pool.h"
#include "ocl/runtime/registry.h"
#include "ocl/runtime/shared.h"
#include "ocl/runtime/stream.h"
#include "ocl/runtime/trust.h"
