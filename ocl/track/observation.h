/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What object tracking is given: its settings, and a detector's findings. */
#pragma once

#include "ocl/base/geometry.h"

/* The fields mean what flowtrack's properties of the same names do. */
typedef struct
{
  gfloat confirm_score;
  gfloat forget_time;
  gfloat stationary_time;
} OclObjectTrackerParams;

#define OCL_OBJECT_TRACKER_DEFAULTS ((OclObjectTrackerParams){ 0.6f, 3, 2 })

/* Something that a detector found. One whose box is empty or not finite is ignored. */
typedef struct
{
  OclBounds box;
  gfloat score; /* in 0...1 */
  guint32 type;
  gint index; /* of the class */
  gboolean is_weak; /* it may continue a track, and cannot start one */
} OclObservation;
