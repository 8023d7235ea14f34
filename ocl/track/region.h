/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the motion tracker reports, and the settings that decide it. */
#pragma once

#include "ocl/track/blobs.h"

/* The most objects that are followed at once; the largest new ones come first. */
#define OCL_TRACKER_MAX_TRACKS 128

#define OCL_TRACKER_AUTO_FORGET G_MAXUINT

/* The fields mean what motionregions' properties of the same names do. */
typedef struct
{
  OclBlobParams blobs;
  guint min_area;
  guint confirm_frames; /* 0 to judge by time and distance */
  guint forget_frames; /* or OCL_TRACKER_AUTO_FORGET */
} OclTrackerParams;

typedef struct
{
  gint id; /* from 1, and not given again by this tracker */
  OclRect box; /* inside the frame */
  OclPoint velocity; /* pixels per frame across the picture */
  OclPoint relative_velocity; /* and against the background */
  guint age; /* frames since it was first seen */
  guint64 first_time; /* that frame's */
} OclRegion;
