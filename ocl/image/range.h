/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the part of the 16-bit scale that a grey scene uses, such as a thermal camera's.
 *
 * The range stands still while it fits the scene, and otherwise moves a little with each frame, so
 * that consecutive frames stay comparable. It is found on the host and in integers, so every device
 * and every element gets the same. Used by one thread at a time. */
#pragma once

#include "ocl/image/frame.h"

/* The samples that count as black and as white, at least 256 apart. */
typedef struct
{
  gint black, white;
} OclGreyRange;

/* All zero before the first frame, and to start afresh. */
typedef struct
{
  OclGreyRange range; /* for the last frame */
  gint quantiles[3]; /* of that frame */
  guint misfits; /* for how many frames in a row the range has not suited the scene */
} OclRangeFollower;

/* Takes in the next frame, whose offsets in @layout count from @data. */
void ocl_range_follower_update (
    OclRangeFollower *follower, const guint8 *data, const OclFrameLayout *layout);

/* Makes @layout, which is of 16-bit grey, give 0...255 over @range. */
void ocl_grey_range_apply (OclGreyRange range, OclFrameLayout *layout);
