/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The drivers that are registered with the OpenCL loader, which passes over a broken one in
 * silence.
 */
#pragma once

#include <glib.h>

/* Adds a sentence to @faults for each registered driver whose library cannot be loaded, and returns
 * how many drivers are registered. Call it after the loader has listed the platforms. */
guint ocl_opencl_check_vendors (GPtrArray *faults);
