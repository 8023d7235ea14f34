/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A new picture is one step: the field is thinned out to a grid, the background's motion is taken
 * off, trajectories sum up what is left, and tracks follow the blobs in that. A frame that repeats
 * the last is no step; its time goes to the next one. */
#include "ocl/track/tracker.h"

#include "ocl/base/log.h"
#include "ocl/track/background.h"
#include "ocl/track/jumps.h"
#include "ocl/track/motion-tracks.h"
#include "ocl/track/tuning.h"

struct _OclTracker
{
  gint width, height;
  OclLumaHistory luma;
  OclMotionGrid grid;
  OclBackground background;
  OclWeather weather;
  OclJumps *jumps;
  OclTrajectories trajectories;
  OclMotionTracks tracks;
  GArray *regions;
  gfloat energy; /* of the last new picture's grid */
  gfloat change; /* of its pixels */
  gfloat covered; /* the share of that picture that its regions filled */

  gfloat interval; /* the usual seconds between frames; 0 before the second */
  guint repeats; /* frames since the last new picture */
  gfloat repeat_time; /* their seconds */
  guint usual_repeats; /* those that came before that picture */
};

OclTracker *
ocl_tracker_new (void)
{
  OclTracker *tracker = g_new0 (OclTracker, 1);

  tracker->jumps = ocl_jumps_new ();
  tracker->regions = g_array_new (FALSE, FALSE, sizeof (OclRegion));
  return tracker;
}

void
ocl_tracker_free (OclTracker *tracker)
{
  ocl_luma_history_clear (&tracker->luma);
  ocl_motion_grid_clear (&tracker->grid);
  ocl_background_clear (&tracker->background);
  ocl_jumps_free (tracker->jumps);
  ocl_trajectories_clear (&tracker->trajectories);
  ocl_blobs_clear (&tracker->tracks.blobs);
  g_array_unref (tracker->regions);
  g_free (tracker);
}

void
ocl_tracker_reset (OclTracker *tracker)
{
  if (tracker->tracks.n_tracks > 0) {
    OCL_DEBUG (OCL_LOG_TRACK, "tracker %p: a reset ends %u tracks", &tracker->tracks,
        tracker->tracks.n_tracks);
  }
  tracker->tracks.n_tracks = 0;
  tracker->tracks.is_full = FALSE;
  tracker->weather = (OclWeather){ 0 };
  tracker->energy = tracker->change = tracker->covered = 0;
  tracker->interval = tracker->repeat_time = 0;
  tracker->repeats = tracker->usual_repeats = 0;
  ocl_luma_history_clear (&tracker->luma);
  ocl_background_reset (&tracker->background);
  ocl_trajectories_reset (&tracker->trajectories);
}

gboolean
ocl_tracker_has_motion (const OclTracker *tracker)
{
  for (guint i = 0; i < tracker->tracks.n_tracks; i++) {
    if (tracker->tracks.tracks[i].id != 0)
      return TRUE;
  }
  return FALSE;
}

gboolean
ocl_tracker_is_full (const OclTracker *tracker)
{
  return tracker->tracks.is_full;
}

/* Frames that are stamped as they arrive come in bursts, and have not been taken that way. */
static gfloat
even_out (OclTracker *tracker, gfloat elapsed)
{
  elapsed = CLAMP (elapsed, MIN_INTERVAL, MAX_INTERVAL);
  if (tracker->interval == 0)
    tracker->interval = elapsed;
  tracker->interval += INTERVAL_GAIN * (elapsed - tracker->interval);
  return MAX (elapsed, BURST_SHARE * tracker->interval);
}

static guint
get_min_samples (const OclMotionGrid *grid, const OclTrackerParams *params)
{
  const gdouble automatic =
      MAX (AUTO_AREA_FLOOR, (gdouble) grid->width * grid->height / AUTO_AREA_DIVISOR);
  const gdouble samples =
      ceil ((params->min_area > 0 ? params->min_area : automatic) / grid->pitch.x / grid->pitch.y);

  return samples > 1 ? (guint) MIN (samples, G_MAXINT) : 1;
}

static void
take_picture (OclTracker *tracker, const OclTrackerFrame *frame, gfloat interval,
    const OclTrackerParams *params)
{
  const gboolean was_padded = tracker->repeat_time < MAX_PADDING_TIME;
  const gfloat elapsed = interval + (was_padded ? tracker->repeat_time : 0);

  if (!was_padded)
    ocl_trajectories_reset (&tracker->trajectories);
  tracker->usual_repeats = was_padded ? tracker->repeats : 0;
  tracker->repeats = 0;
  tracker->repeat_time = 0;

  ocl_luma_history_advance (&tracker->luma, elapsed);
  tracker->energy = tracker->grid.energy;
  ocl_background_update (
      &tracker->background, &tracker->grid, &tracker->luma, elapsed, tracker->covered);
  ocl_luma_history_add_motion (&tracker->luma, &tracker->background.camera);

  const guint min_samples = get_min_samples (&tracker->grid, params);
  const gboolean is_still = tracker->background.still_time > 0;

  if (is_still || ocl_weather_outruns (&tracker->weather, &tracker->grid))
    ocl_weather_remove (
        &tracker->weather, &tracker->grid, &tracker->luma, tracker->background.motions, elapsed);
  else
    tracker->weather = (OclWeather){ 0 };
  if (is_still && !ocl_weather_is_present (&tracker->weather))
    ocl_jumps_mend (tracker->jumps, &tracker->grid, &tracker->luma, min_samples);
  ocl_trajectories_update (
      &tracker->trajectories, &tracker->grid, tracker->background.motions, elapsed);

  const OclMotionStep step = {
    .motion = { &tracker->grid, tracker->background.motions, tracker->trajectories.blocks,
        elapsed },
    .luma = &tracker->luma,
    .params = params,
    .min_samples = min_samples,
    .min_travel = MAX (TRAVEL_SHARE * ocl_motion_grid_get_diagonal (&tracker->grid), MIN_TRAVEL),
    .course = tracker->background.course,
    .has_depth = tracker->background.depth_time > 0,
    .weather = &tracker->weather,
    .time = frame->time,
  };
  ocl_motion_tracks_step (&tracker->tracks, &step);
}

/* A key frame has as much energy as slow motion, so that is not asked of a stream that has just
 * shown repeats. */
static gboolean
is_repeat (const OclTracker *tracker, gfloat change)
{
  if (change == OCL_LUMA_SAME)
    return TRUE;
  if (tracker->repeat_time >= MAX_PADDING_TIME || tracker->change < MIN_PICTURE_CHANGE ||
      change >= MIN (REPEAT_CHANGE_SHARE * tracker->change, MAX_REPEAT_CHANGE))
    return FALSE;
  return tracker->repeats > 0 || tracker->usual_repeats > 0 ||
      tracker->grid.energy < REPEAT_ENERGY_SHARE * tracker->energy;
}

/* Returns whether the frame pads the stream, as the ones before the last picture did. Else the
 * scene has come to rest. Padding to a rate that is no multiple varies by a frame. */
static gboolean
take_repeat (OclTracker *tracker, gfloat interval, const OclTrackerParams *params)
{
  tracker->repeats += tracker->repeats < G_MAXUINT;
  tracker->repeat_time += interval;

  const gboolean is_padding = tracker->repeats <= tracker->usual_repeats + 1;

  if (!is_padding)
    ocl_background_wait (&tracker->background, interval);
  ocl_motion_tracks_repeat (&tracker->tracks, params, is_padding ? 0 : tracker->repeat_time);
  return is_padding;
}

static gfloat
get_covered_share (const OclTracker *tracker)
{
  gfloat area = 0;

  for (guint i = 0; i < tracker->regions->len; i++)
    area += ocl_bounds_get_area (
        ocl_bounds_from_rect (g_array_index (tracker->regions, OclRegion, i).box));
  return area / (gfloat) tracker->width / (gfloat) tracker->height;
}

const GArray *
ocl_tracker_update (
    OclTracker *tracker, const OclTrackerFrame *frame, const OclTrackerParams *params)
{
  if (frame->field == NULL || frame->width != tracker->width || frame->height != tracker->height)
    ocl_tracker_reset (tracker);
  tracker->width = frame->width;
  tracker->height = frame->height;
  g_array_set_size (tracker->regions, 0);

  if (frame->field != NULL)
    ocl_motion_grid_read (&tracker->grid, frame->field, 1 / frame->field_share);

  const gfloat change =
      ocl_luma_history_read (&tracker->luma, frame->brightness, frame->width, frame->height);

  if (frame->field == NULL) {
    ocl_luma_history_advance (&tracker->luma, 0);
    return tracker->regions;
  }

  const gfloat interval = even_out (tracker, frame->elapsed);

  if (!is_repeat (tracker, change)) {
    tracker->change = change;
    take_picture (tracker, frame, interval, params);
  } else if (!take_repeat (tracker, interval, params)) {
    return tracker->regions;
  }

  ocl_motion_tracks_list (
      &tracker->tracks, tracker->width, tracker->height, interval, tracker->regions);
  tracker->covered = get_covered_share (tracker);
  return tracker->regions;
}
