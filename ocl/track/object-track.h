/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One object of the object tracker, and the rules of its life.
 *
 * A track is tentative until there is enough evidence for it, and then gets an id. It is missing
 * from a detection that fails to find it until one that does. A missing track is still shown for a
 * moment, then hidden, and at last forgotten. */
#pragma once

#include "ocl/track/appearance.h"
#include "ocl/track/box-filter.h"
#include "ocl/track/observation.h"

#define OCL_TRACK_VOTES 3

typedef struct
{
  guint32 type;
  gint index;
  gfloat weight;
} OclVote;

/* An observation that is valid, with what matching needs. */
typedef struct
{
  OclObservation observation;
  OclBoxMeasurement measurement;
  gint source; /* its index in the input */
  gboolean is_described;
  OclAppearance appearance; /* zeros until then */
} OclCandidate;

typedef struct
{
  guint64 serial; /* rises with each track of a tracker */
  OclBoxFilter filter;
  OclOccluders occluders;
  OclPoint camera_motion; /* in the last frame, at its place */

  gint id; /* 0 while it is tentative */
  gint observation; /* the one that it matched in this frame, or -1 */
  gfloat score, best_score;
  guint hits; /* that were not weak, counted while it is tentative */
  OclVote votes[OCL_TRACK_VOTES]; /* the winner first */
  guint age;
  guint64 first_timestamp;

  guint misses; /* detections in a row that did not find it */
  gdouble missing_time; /* since the first of them, or since the picture last vouched for it */
  gdouble unseen_time; /* since the last one that found it */
  gdouble lifetime;

  OclBounds last_box; /* where it was last found, moved with the background since */
  OclPoint anchor; /* the point of the background where it last came to rest */
  gdouble resting_time; /* for how long it has stayed near there */
  gboolean has_travelled, is_stationary;
  gboolean looks_unchanged; /* it is missing, but stands where the picture is as it was */

  OclAppearance appearance;
} OclObjectTrack;

/* Returns FALSE if @observation, the input's @source, has no box in @frame. */
gboolean ocl_candidate_init (
    OclCandidate *self, const OclObservation *observation, gint source, OclBounds frame);

/* Makes a tentative track. */
void ocl_object_track_init (OclObjectTrack *self, const OclCandidate *candidate);

/* Moves on by @elapsed seconds; @camera and @flow may be NULL. */
void ocl_object_track_advance (
    OclObjectTrack *self, gfloat elapsed, const gfloat *camera, const OclBoxFlow *flow);

/* How much likelier it is that @candidate shows this object than that it does not, as a
 * logarithm. */
gfloat ocl_object_track_get_gain (const OclObjectTrack *self, const OclCandidate *candidate);

void ocl_object_track_hit (OclObjectTrack *self, const OclCandidate *candidate);

gboolean ocl_object_track_may_be_resting (const OclObjectTrack *self);

/* @appearance is what its box shows; it may be zeros unless the track may be resting. @is_searched
 * says whether the detector has looked there. */
void ocl_object_track_miss (
    OclObjectTrack *self, const OclAppearance *appearance, gboolean is_searched);

/* Ends a frame that took @elapsed seconds. Returns whether the track lives on. */
gboolean ocl_object_track_finish_frame (
    OclObjectTrack *self, gfloat elapsed, OclBounds frame, const OclObjectTrackerParams *params);

gboolean ocl_object_track_is_confirmed (
    const OclObjectTrack *self, const OclObjectTrackerParams *params);
gboolean ocl_object_track_is_hidden (const OclObjectTrack *self, OclBounds frame);
gboolean ocl_object_track_wants_detection (const OclObjectTrack *self, gfloat since_detection);
