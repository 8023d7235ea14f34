/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What depthwise convolution and pooling share: a window over each channel on its own, with four
 * channels of one output pixel to a work-item. */
#pragma once

#include "ocl/net/gpu/geometry.h"

static inline guint
ocl_channelwise_count_taps (const OclStep *step)
{
  return step->window.height * step->window.width;
}

gboolean ocl_channelwise_accepts (const OclStep *step, const OclNetTarget *target);

/* Adds the kernel that @desc names to @task, with its defines and its group filled in. @slices
 * work-items share one output. */
gboolean ocl_channelwise_add_kernel (
    OclTask *task, OclKernelDesc desc, guint slices, GError **error);

/* @step as a kernel's argument. */
NetChannelwise ocl_channelwise_describe (const OclStep *step, guint batch);
