/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frame-to-tensor conversion in plain C, from the frame's pixels and in doubles. */
#pragma once

#include "ocl/image/tensor.h"
#include "tests/support/frames.h"

/* The input for @region as [channels, height, width]. The buffers and strides in @params are
 * ignored; @mean_image may be NULL. Free with g_free(). */
gfloat *reference_tensor_convert (const TestFrame *frame, const OclRect *region,
    const OclTensorParams *params, const gfloat *mean_image);
