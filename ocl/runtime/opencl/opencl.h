/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The backend for OpenCL drivers. Only this folder calls cl*(), and only functions of OpenCL 1.1.
 */
#pragma once

#include "ocl/runtime/backend.h"

extern const OclBackend ocl_opencl_backend;

/* Adds the platforms and their devices to @list. */
void ocl_opencl_list_devices (OclDeviceList *list);

/* Describes device @cl_device, or the first if that is NULL, of an application's @cl_context. */
OclDevice *ocl_opencl_describe_foreign (gpointer cl_context, gpointer cl_device, GError **error);
