/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the motion tracker knows of the things that it follows, shared by its steps. */
#pragma once

#include "ocl/track/photometric.h"
#include "ocl/track/region.h"
#include "ocl/track/weather.h"

/* Tentative tracks included. */
#define OCL_MAX_MOTION_TRACKS G_MAXUINT8

typedef struct
{
  guint count;
  OclPoint sum; /* of their motions */
  OclPoint background_sum;
  OclBounds bounds;
} OclSampleSet;

/* Motions are in pixels per step, which is the time from one new picture to the next. */
typedef struct
{
  gint id; /* 0 while it is tentative */
  OclBounds bounds; /* may reach outside the frame */
  OclPoint motion; /* against the background */
  OclPoint background; /* the motion of that */
  guint64 first_time;
  guint age; /* in frames, repeated ones included */
  guint sightings; /* steps with a measurement */
  gfloat seen_time; /* their seconds */
  OclPoint way; /* the sum of their motions */
  guint misses; /* steps in a row without one */
  gfloat missed_time; /* their seconds */
  guint missed_frames; /* their frames, and the repeated ones since */
  gfloat swaying_time; /* seconds for which it has moved without getting anywhere */
  gfloat duplicate_time; /* seconds in a row as the duplicate of an older track */
  gboolean is_established; /* it is confirmed, or has been apart and only has to travel further */
  gboolean was_isolated; /* since it last turned, it has been a region that touched no other */

  /* For the step at hand. */
  OclBounds before;
  OclBounds claimed; /* by its largest blob */
  gboolean is_crossing; /* it overlaps another confirmed track */
  OclSampleSet all;
  OclSampleSet core; /* without the halo */
  OclSampleSet changed; /* those of the core whose pixels are not the background's */
  guint travelled; /* how many of those have got somewhere */
  gboolean has_grown; /* they have moved apart or together, as it came closer or went away */
  gfloat growth; /* the share by which they did in this step */
} OclMotionTrack;

/* Starts as zeros. */
typedef struct
{
  OclBlobs blobs;
  OclMotionTrack tracks[OCL_MAX_MOTION_TRACKS]; /* oldest first */
  guint n_tracks;
  gint last_id;
  gboolean is_full; /* a track could not be confirmed in the last step, for lack of room */
  gfloat elapsed; /* the last step's seconds */

  /* For each sample of the blobs. */
  guint8 classes[OCL_MOTION_GRID_MAX_BLOCKS]; /* its OclSampleClass */
  guint8 owners[OCL_MOTION_GRID_MAX_BLOCKS]; /* its track */
} OclMotionTracks;

/* A new picture. */
typedef struct
{
  OclFrameMotion motion;
  const OclLumaHistory *luma;
  const OclWeather *weather;
  const OclTrackerParams *params;
  guint min_samples; /* of an object */
  gfloat min_travel; /* the pixels that it must get */
  OclAffineMotion course; /* the camera's, without its shake */
  gboolean has_depth; /* the camera travels past near things */
  guint64 time; /* the frame's */
} OclMotionStep;

static inline gfloat
ocl_bounds_get_common_area (OclBounds first, OclBounds second)
{
  return ocl_bounds_get_area (ocl_bounds_intersect (first, second));
}

/* The common area as a share of the smaller box. */
static inline gfloat
ocl_bounds_get_overlap (OclBounds first, OclBounds second)
{
  gfloat smaller = MIN (ocl_bounds_get_area (first), ocl_bounds_get_area (second));
  return ocl_bounds_get_common_area (first, second) / MAX (smaller, 1);
}
