/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A step has four parts. Prediction moves each track on by its velocity. Association gives it
 * samples. Correction updates it from them. Last, tracks are confirmed, merged or ended. */
#include "ocl/track/motion-tracks.h"

#include "ocl/base/log.h"
#include "ocl/track/motion-association.h"
#include "ocl/track/tuning.h"
#include "ocl/track/vector.h"

static OclPoint
get_background (const OclMotionStep *step, OclBounds bounds)
{
  return step->motion
      .background[ocl_motion_grid_find_block (step->motion.grid, ocl_bounds_get_centre (bounds))];
}

static void
predict (OclMotionTracks *self, const OclMotionStep *step)
{
  OclMotionTrack *const end = self->tracks + self->n_tracks;

  for (OclMotionTrack *track = self->tracks; track < end; track++) {
    track->motion = ocl_vector_scale (track->motion, step->motion.elapsed / self->elapsed);
    track->background = get_background (step, track->bounds);
    track->before = ocl_bounds_move (track->bounds, track->background.x, track->background.y);
    track->bounds = ocl_bounds_move (track->before, track->motion.x, track->motion.y);
    track->claimed = (OclBounds){ 0 };
    track->all = track->core = track->changed = (OclSampleSet){ 0 };
    track->travelled = 0;
    track->is_crossing = FALSE;
    track->age++;
  }
  self->elapsed = step->motion.elapsed;

  for (OclMotionTrack *track = self->tracks; track < end; track++) {
    for (OclMotionTrack *other = track + 1; track->id != 0 && other < end; other++) {
      if (other->id != 0 && MIN (track->misses, other->misses) == 0 &&
          ocl_bounds_get_overlap (track->bounds, other->bounds) > CROSSING_OVERLAP)
        track->is_crossing = other->is_crossing = TRUE;
    }
  }
}

/* How much of a measurement a value takes on that follows a change within @time seconds. */
static gfloat
get_gain (const OclMotionTracks *self, gfloat time)
{
  return 1 - expf (-self->elapsed / time);
}

static gfloat
blend (gfloat value, gfloat measured, gfloat gain)
{
  return value + gain * (measured - value);
}

typedef struct
{
  gfloat shifting, growing, shrinking;
} SpanGains;

static void
update_span (gfloat *low, gfloat *high, gfloat seen_low, gfloat seen_high, SpanGains gains)
{
  const gfloat shift = gains.shifting * (MIN (seen_low - *low, 0) + MAX (seen_high - *high, 0));

  *low += shift;
  *high += shift;
  *low = blend (*low, seen_low, seen_low > *low ? gains.shrinking : gains.growing);
  *high = blend (*high, seen_high, seen_high < *high ? gains.shrinking : gains.growing);
}

static void
correct (const OclMotionTracks *self, OclMotionTrack *track)
{
  const OclSampleSet *samples = track->changed.count > 0 ? &track->changed : &track->core;
  const OclBounds seen = samples->bounds;
  const OclPoint motion = ocl_vector_scale (samples->sum, 1 / (gfloat) samples->count);
  const gboolean starts_over =
      track->sightings == 0 || !ocl_blobs_motions_agree (&self->blobs, motion, track->motion);
  const gfloat following = get_gain (self, FOLLOWING_TIME);
  SpanGains gains = { 0, following, get_gain (self, SHRINKING_TIME) };
  OclBounds *bounds = &track->bounds;

  /* Its size is known from when it was alone, and holds while it keeps its course. Part of it may
   * be hidden, so the box is moved to hold what is seen. */
  track->was_isolated &= !starts_over;
  const gboolean keeps_size = track->is_crossing && track->was_isolated;

  if (keeps_size)
    gains = (SpanGains){ following, get_gain (self, CROSSING_SIZE_TIME),
      get_gain (self, CROSSING_SIZE_TIME) };
  else if (track->id == 0 || starts_over)
    gains = (SpanGains){ 0, 1, 1 };

  if (!keeps_size && track->misses == 0)
    *bounds = ocl_bounds_move (track->before, motion.x, motion.y);
  update_span (&bounds->left, &bounds->right, seen.left, seen.right, gains);
  update_span (&bounds->top, &bounds->bottom, seen.top, seen.bottom, gains);
  track->motion = ocl_vector_blend (track->motion, motion,
      starts_over      ? 1
          : keeps_size ? get_gain (self, CROSSING_VELOCITY_TIME)
                       : following);
  track->background = ocl_vector_scale (samples->background_sum, 1 / (gfloat) samples->count);
}

static gboolean
has_travelled (const OclMotionTrack *track)
{
  return track->has_grown ||
      (track->travelled >= MIN_TRAVELLED_SAMPLES &&
          (gfloat) track->travelled >= MIN_TRAVELLED_SHARE * (gfloat) track->changed.count);
}

/* Whether `confirm-frames` alone decides. Without `min-speed`, any tremor would count as motion. */
static gboolean
counts_frames (const OclMotionTrack *track, const OclTrackerParams *params)
{
  return params->confirm_frames > 0 &&
      (params->blobs.min_speed >= 0 || ocl_vector_get_length (track->motion) >= FRAME_SPEED);
}

/* Corrects the track if it was seen, and keeps its books. */
static void
measure (const OclMotionTracks *self, const OclMotionStep *step, OclMotionTrack *track)
{
  const gboolean has_samples = track->core.count > 0 &&
      track->all.count * (track->id != 0 ? HYSTERESIS_DIVISOR : 1) >= step->min_samples;

  if (has_samples) {
    correct (self, track);
    track->sightings += track->sightings < G_MAXUINT;
    track->way = ocl_vector_add (track->way, track->motion);
    track->seen_time += self->elapsed;
    track->swaying_time = has_travelled (track) || counts_frames (track, step->params)
        ? 0
        : track->swaying_time + self->elapsed;
  }
  if (has_samples && (track->id == 0 || track->swaying_time <= MAX_SWAYING_TIME)) {
    track->misses = track->missed_frames = 0;
    track->missed_time = 0;
  } else {
    track->misses++;
    track->missed_frames++;
    track->missed_time += self->elapsed;
  }
}

static gboolean
move_alike (const OclMotionTracks *self, const OclMotionTrack *track, OclPoint motion)
{
  if (!track->was_isolated)
    return ocl_blobs_motions_agree (&self->blobs, track->motion, motion);
  return ocl_vector_get_distance (track->motion, motion) < SAME_VELOCITY_SHARE *
      MAX (ocl_vector_get_length (track->motion), ocl_vector_get_length (motion));
}

/* The one of the first @count tracks that covers @track and moves as it does, or NULL. */
static const OclMotionTrack *
find_duplicate (const OclMotionTracks *self, const OclMotionTrack *track, guint count)
{
  for (const OclMotionTrack *other = self->tracks; other < self->tracks + count; other++) {
    if (other->id != 0 && other->misses == 0 &&
        ((ocl_bounds_get_overlap (other->bounds, track->bounds) > MERGE_OVERLAP &&
             move_alike (self, track, other->motion)) ||
            (track->id == 0 &&
                ocl_motion_track_grows_into (self, other, track->bounds, track->motion))))
      return other;
  }
  return NULL;
}

static gboolean
has_lasted (const OclMotionTrack *track)
{
  return track->seen_time >= CONFIRM_TIME &&
      (gfloat) track->sightings + track->seen_time / TIME_PER_STEP >= CONFIRM_STEPS;
}

/* Flow often fails for a few frames on what is near: at the picture's edges, and in small places
 * where it covers or uncovers what is far. But nothing at rest moves against the course of the
 * rest. */
static gboolean
may_be_parallax (const OclMotionTrack *track, const OclMotionStep *step)
{
  const OclMotionGrid *grid = step->motion.grid;
  const gfloat width = (gfloat) grid->width, height = (gfloat) grid->height;
  const gfloat margin = EDGE_SHARE * MAX (width, height);
  const OclBounds box = track->bounds;
  const OclPoint course = ocl_affine_motion_at (&step->course, ocl_bounds_get_centre (box));

  return step->has_depth && track->seen_time < DEPTH_CONFIRM_TIME &&
      ocl_vector_dot (ocl_vector_add (track->motion, track->background), course) >= 0 &&
      ((gfloat) track->all.count < SMALL_SHARE * (gfloat) (grid->columns * grid->rows) ||
          MIN (MIN (box.left, width - box.right), height - box.bottom) < margin);
}

static gboolean
may_be_weather (const OclMotionTrack *track, const OclMotionStep *step)
{
  const OclMotionGrid *grid = step->motion.grid;

  return ocl_weather_explains (step->weather,
      ocl_vector_scale (track->way, 1 / (gfloat) MAX (track->sightings, 1)),
      (gfloat) track->changed.count / (gfloat) (grid->columns * grid->rows));
}

/* Its points may have their past from something else that came by, so it must have some of its own.
 */
static gboolean
is_proven (const OclMotionTrack *track, const OclMotionStep *step)
{
  if (track->sightings < step->params->confirm_frames)
    return FALSE;
  if (counts_frames (track, step->params))
    return TRUE;
  return has_lasted (track) && has_travelled (track) && !may_be_parallax (track, step) &&
      !may_be_weather (track, step) &&
      (ocl_vector_get_length (track->way) >= OWN_TRAVEL_SHARE * step->min_travel ||
          (track->has_grown && track->seen_time >= OCL_TRAJECTORY_SMOOTHING));
}

static gboolean
is_forgotten (const OclMotionTrack *track, const OclTrackerParams *params, gfloat still_time)
{
  if (track->id == 0)
    return track->misses > 0 || still_time > MAX_PADDING_TIME;
  if (params->forget_frames != OCL_TRACKER_AUTO_FORGET)
    return track->missed_frames > params->forget_frames;
  return track->missed_time + still_time > FORGET_TIME && track->missed_frames > 1;
}

/* Tentative tracks come and go on most frames. */
static OclLogLevel
get_log_level (const OclMotionTrack *track)
{
  return track->id != 0 ? OCL_LOG_LEVEL_DEBUG : OCL_LOG_LEVEL_LOG;
}

static void
forget (OclMotionTracks *self, const OclTrackerParams *params, gfloat still_time)
{
  guint kept = 0;

  for (const OclMotionTrack *track = self->tracks; track < self->tracks + self->n_tracks; track++) {
    if (is_forgotten (track, params, still_time)) {
      OCL_LOG_AT (OCL_LOG_TRACK, get_log_level (track),
          "tracker %p: track %d ends at age %u, missed in %u frames", self, track->id, track->age,
          track->missed_frames);
    } else {
      self->tracks[kept++] = *track;
    }
  }
  self->n_tracks = kept;
}

static void
confirm_and_merge (OclMotionTracks *self, const OclMotionStep *step)
{
  guint kept = 0, confirmed = 0;

  for (guint i = 0; i < self->n_tracks; i++)
    confirmed += self->tracks[i].id != 0;

  self->is_full = FALSE;
  for (OclMotionTrack *track = self->tracks; track < self->tracks + self->n_tracks; track++) {
    const OclMotionTrack *duplicate = find_duplicate (self, track, kept);

    if (track->id == 0 && duplicate == NULL && is_proven (track, step)) {
      self->is_full = confirmed++ >= OCL_TRACKER_MAX_TRACKS;
      if (!self->is_full) {
        track->id = self->last_id = self->last_id % G_MAXINT + 1;
        OCL_DEBUG (OCL_LOG_TRACK, "tracker %p: track %d starts, from %.0f,%.0f to %.0f,%.0f", self,
            track->id, track->bounds.left, track->bounds.top, track->bounds.right,
            track->bounds.bottom);
      }
    }

    track->is_established = track->id != 0 || (duplicate == NULL && has_lasted (track));
    track->duplicate_time = duplicate != NULL ? track->duplicate_time + self->elapsed : 0;
    if (duplicate != NULL && track->duplicate_time >= MAX (MERGE_TIME, 1.5f * self->elapsed)) {
      OCL_LOG_AT (OCL_LOG_TRACK, get_log_level (track), "tracker %p: track %d merges into track %d",
          self, track->id, duplicate->id);
    } else {
      self->tracks[kept++] = *track;
    }
  }
  self->n_tracks = kept;
}

void
ocl_motion_tracks_step (OclMotionTracks *self, const OclMotionStep *step)
{
  ocl_blobs_find (&self->blobs, &step->motion, &step->params->blobs);
  predict (self, step);
  ocl_motion_tracks_associate (self, step);
  for (guint i = 0; i < self->n_tracks; i++)
    measure (self, step, &self->tracks[i]);
  forget (self, step->params, 0);
  confirm_and_merge (self, step);
}

void
ocl_motion_tracks_repeat (OclMotionTracks *self, const OclTrackerParams *params, gfloat still_time)
{
  for (guint i = 0; i < self->n_tracks; i++) {
    self->tracks[i].age++;
    self->tracks[i].missed_frames++;
  }
  forget (self, params, still_time);
}

static gboolean
is_in_view (const OclMotionTrack *track)
{
  return track->id != 0 && track->missed_time <= MAX_REPORTED_MISS_TIME;
}

/* Whether it seems a part of a larger object, as a bird's head is; not so if it came from outside
 * and goes the other way. A part is still followed, and has its id again if it comes out. */
static gboolean
is_nested (const OclMotionTracks *self, const OclMotionTrack *track)
{
  const gfloat area = ocl_bounds_get_area (track->bounds);

  for (const OclMotionTrack *other = self->tracks; other < self->tracks + self->n_tracks; other++) {
    if (is_in_view (other) && area < NESTED_MAX_AREA * ocl_bounds_get_area (other->bounds) &&
        ocl_bounds_get_common_area (track->bounds, other->bounds) > NESTED_MIN_INSIDE * area &&
        !(track->was_isolated &&
            track->motion.x * other->motion.x + track->motion.y * other->motion.y <= 0))
      return TRUE;
  }
  return FALSE;
}

void
ocl_motion_tracks_list (
    OclMotionTracks *self, gint width, gint height, gfloat elapsed, GArray *regions)
{
  const OclBounds frame = { 0, 0, (gfloat) width, (gfloat) height };

  for (OclMotionTrack *track = self->tracks; track < self->tracks + self->n_tracks; track++) {
    OclBounds bounds = ocl_bounds_intersect (track->bounds, frame);
    if (!is_in_view (track) || is_nested (self, track) ||
        !(bounds.right - bounds.left >= 1 && bounds.bottom - bounds.top >= 1))
      continue;

    track->was_isolated |= !track->is_crossing;

    const gfloat steps = elapsed / self->elapsed;
    gint x = (gint) lroundf (bounds.left), y = (gint) lroundf (bounds.top);
    OclRegion region = {
      .id = track->id,
      .box = { x, y, (gint) lroundf (bounds.right) - x, (gint) lroundf (bounds.bottom) - y },
      .velocity = ocl_vector_scale (ocl_vector_add (track->motion, track->background), steps),
      .relative_velocity = ocl_vector_scale (track->motion, steps),
      .age = track->age,
      .first_time = track->first_time,
    };
    g_array_append_val (regions, region);
  }
}
