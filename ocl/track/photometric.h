/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The photometric check, which tells real motion from errors of the flow by comparing pixels.
 *
 * Flow spreads from an object onto the plain background around it, and slides along edges and
 * stripes; either way the camera's motion explains the pixels as well. Slow motion is checked
 * against a frame that is old enough to show it. */
#pragma once

#include "ocl/track/blobs.h"
#include "ocl/track/luma-history.h"

typedef enum
{
  OCL_SAMPLE_UNKNOWN, /* there is nothing to compare */
  OCL_SAMPLE_BACKGROUND, /* the background's motion explains the pixels well enough */
  OCL_SAMPLE_CHANGED, /* it does not, and nor does the point's own */
  OCL_SAMPLE_MOVED, /* the point's own motion explains them much better */
  OCL_SAMPLE_PINNED, /* that too, but they keep their place in the picture, as a caption does */
  OCL_SAMPLE_N_CLASSES,
} OclSampleClass;

OclSampleClass ocl_photometric_classify (const OclLumaHistory *luma, const OclMotionSample *sample);

/* Whether the background that is now at @sample looks as it did. Ahead of an object on a plain
 * background it does, although the place where the point was has changed. */
gboolean ocl_photometric_matches_background (
    const OclLumaHistory *luma, const OclMotionSample *sample);

/* 1 if the pixels at @position have clearly come by @vector since the frame before, -1 if they have
 * clearly stayed, and else 0. */
gint ocl_photometric_vote (const OclLumaHistory *luma, OclPoint position, OclPoint vector);

/* Whether the current frame has more detail at @position than noise or compression leave. */
gboolean ocl_photometric_has_detail (const OclLumaHistory *luma, OclPoint position);

/* Whether the picture at @position is much as it was in the oldest frame. */
gboolean ocl_photometric_is_unchanged (const OclLumaHistory *luma, OclPoint position);
