/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sizes, alignments and divisors that the GPU family's launches are made of. */
#pragma once

#include "kernels/net/gpu/layout.h"
#include "ocl/net/step.h"

static inline guint64
ocl_gpu_divide_up (guint64 count, guint64 unit)
{
  return (count + unit - 1) / unit;
}

/* For @value > 0. */
NetDivisor ocl_gpu_divisor (gint value);

/* Whether each pixel of the map @view falls into whole, aligned runs of @unit channels. */
gboolean ocl_gpu_view_is_aligned (const OclView *view, gint unit);

/* The largest group, a power of two, that a kernel with many registers can count on. */
guint ocl_gpu_get_group_limit (const OclDevice *device);

/* The same activation, as a clip if it can be one: kernels have a short path for that. */
NetActivation ocl_gpu_prefer_clip (NetActivation activation);

gboolean ocl_gpu_group_fits (const OclDevice *device, guint group_size, guint64 local_bytes);

/* Adds a kernel that relies on its group to @task. Its defines are NVIDIA_CAPABILITY, GROUP_SIZE
 * and those of @format. */
gboolean ocl_gpu_add_kernel (OclTask *task, const gchar *program, const gchar *name,
    guint group_size, GError **error, const gchar *format, ...) G_GNUC_PRINTF (6, 7);
