/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA backend: NVIDIA's GPUs through the driver's own API, with the kernels that were compiled
 * to PTX at build time. */
#pragma once

#include "ocl/runtime/backend.h"

/* A session's handle is its CUcontext. It opens no foreign one. */
extern const OclBackend ocl_cuda_backend;

/* Adds the GPUs to @list. If there is none, it leaves the reason there. */
void ocl_cuda_list_devices (OclDeviceList *list);
