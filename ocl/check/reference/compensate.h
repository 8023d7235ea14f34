/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* kernels/warp/compensate.cl in plain C. */
#pragma once

#include "kernels/warp/interpolation.h"
#include "ocl/warp/texels.h"

/* What the kernel reads, in host memory. Nothing here is owned. */
typedef struct
{
  OclInterpolationGrid grid;
  const OclHypotheses *hypotheses;
  const guint8 *overlay;
  gdouble phase;
  const OclTexelFrame *frames[2];
  const guint8 *data[2];
} ReferenceCompensation;

/* The largest difference, in codes, between the frame in @result and the right one. */
gdouble reference_compensate_get_error (
    const ReferenceCompensation *input, const guint8 *result, const OclTexelFrame *target);
