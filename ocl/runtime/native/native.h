/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The backend that needs no driver: the portable and CPU kernels, compiled at build time, on a
 * thread pool. A command has run by the time that it has been queued. */
#pragma once

#include "ocl/runtime/backend.h"

extern const OclBackend ocl_native_backend;

/* NULL if this CPU runs none of the instruction sets in the build. */
OclDevice *ocl_native_device_new (void);
