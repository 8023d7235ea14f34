/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame takes four steps. Prediction moves each track on by its velocity. Association gives each
 * blob that passes the photometric check to the track that predicts it, divides it sample by sample
 * if several do, or starts a tentative track. Correction updates each track from the samples that
 * it got. Last, tracks are confirmed, merged or ended. */
#include "ocl/track/tracker.h"

#include <math.h>
#include <string.h>

#include "ocl/base/log.h"
#include "ocl/track/tuning.h"

#define NO_TRACK G_MAXUINT8
G_STATIC_ASSERT (OCL_TRACKER_MAX_TRACKS <= NO_TRACK);

typedef struct
{
  guint count;
  OclPoint sum; /* of their motions */
  OclBounds bounds;
} SampleSet;

typedef struct
{
  gint id; /* 0 while it is tentative */
  OclBounds bounds; /* may reach outside the frame */
  OclPoint motion; /* against the background */
  OclPoint camera; /* the background's motion there */
  guint age;
  guint misses; /* frames in a row without a measurement */
  guint duplicate_frames; /* frames in a row as the duplicate of an older track */
  guint64 first_time;
  gboolean was_isolated; /* since it last turned, it has been a region that touched no other */

  /* For the frame at hand. */
  OclBounds before;
  OclBounds claimed; /* by its largest blob */
  gboolean is_crossing; /* it overlaps another confirmed track */
  SampleSet all;
  SampleSet core; /* without the halo */
  SampleSet changed; /* those of the core whose pixels are not the background's */
} Track;

struct _OclTracker
{
  OclBlobs blobs;
  OclReferencePatches reference;
  GArray *classes; /* guint8: each sample's OclSampleClass */
  GArray *owners; /* guint8: each sample's track */
  GArray *regions;
  Track tracks[OCL_TRACKER_MAX_TRACKS]; /* oldest first */
  guint n_tracks;
  gint last_id;
  gint width, height;
};

OclTracker *
ocl_tracker_new (void)
{
  OclTracker *tracker = g_new0 (OclTracker, 1);

  tracker->classes = g_array_new (FALSE, FALSE, sizeof (guint8));
  tracker->owners = g_array_new (FALSE, FALSE, sizeof (guint8));
  tracker->regions = g_array_new (FALSE, FALSE, sizeof (OclRegion));
  return tracker;
}

void
ocl_tracker_free (OclTracker *tracker)
{
  ocl_blobs_clear (&tracker->blobs);
  ocl_reference_patches_clear (&tracker->reference);
  g_array_unref (tracker->classes);
  g_array_unref (tracker->owners);
  g_array_unref (tracker->regions);
  g_free (tracker);
}

void
ocl_tracker_reset (OclTracker *tracker)
{
  if (tracker->n_tracks > 0)
    OCL_DEBUG (OCL_LOG_TRACK, "tracker %p: a reset ends %u tracks", tracker, tracker->n_tracks);
  tracker->n_tracks = 0;
}

gboolean
ocl_tracker_has_motion (const OclTracker *tracker)
{
  for (guint i = 0; i < tracker->n_tracks; i++) {
    if (tracker->tracks[i].id != 0)
      return TRUE;
  }
  return FALSE;
}

static gfloat
get_length (OclPoint point)
{
  return sqrtf (point.x * point.x + point.y * point.y);
}

static gfloat
get_distance (OclPoint first, OclPoint second)
{
  return get_length ((OclPoint){ first.x - second.x, first.y - second.y });
}

static gfloat
get_common_area (OclBounds first, OclBounds second)
{
  return ocl_bounds_get_area (ocl_bounds_intersect (first, second));
}

/* The common area as a share of the smaller box. */
static gfloat
get_overlap (OclBounds first, OclBounds second)
{
  gfloat smaller = MIN (ocl_bounds_get_area (first), ocl_bounds_get_area (second));
  return get_common_area (first, second) / MAX (smaller, 1);
}

static gfloat
get_gap (OclBounds first, OclBounds second)
{
  OclBounds common = ocl_bounds_intersect (first, second);
  return MAX (MAX (common.left - common.right, common.top - common.bottom), 0);
}

static gboolean
have_same_velocity (OclPoint first, OclPoint second)
{
  return get_distance (first, second) <
      SAME_VELOCITY_SHARE * MAX (get_length (first), get_length (second));
}

static void
predict (OclTracker *tracker)
{
  Track *const end = tracker->tracks + tracker->n_tracks;

  for (Track *track = tracker->tracks; track < end; track++) {
    track->camera =
        ocl_blobs_get_camera_motion (&tracker->blobs, ocl_bounds_get_centre (track->bounds));
    track->before = ocl_bounds_move (track->bounds, track->camera.x, track->camera.y);
    track->bounds = ocl_bounds_move (track->before, track->motion.x, track->motion.y);
    track->claimed = (OclBounds){ 0 };
    track->all = track->core = track->changed = (SampleSet){ 0 };
    track->is_crossing = FALSE;
    track->age++;
  }

  for (Track *track = tracker->tracks; track < end; track++) {
    for (Track *other = track + 1; track->id != 0 && other < end; other++) {
      if (other->id != 0 && get_overlap (track->bounds, other->bounds) > CROSSING_OVERLAP &&
          MIN (track->misses, other->misses) == 0)
        track->is_crossing = other->is_crossing = TRUE;
    }
  }
}

/* The blob's own vectors say where it was, which also holds after dropped frames or a turn. */
static gboolean
is_in_gate (const Track *track, const OclBlob *blob)
{
  OclBounds before = ocl_bounds_move (blob->bounds, -blob->motion.x, -blob->motion.y);

  return MAX (get_overlap (track->bounds, blob->bounds), get_overlap (track->before, before)) >=
      GATE_OVERLAP;
}

/* A track's blobs come largest first. A later one far from the first has gone its own way, unless
 * something passes between them. */
static gboolean
has_split_off (const OclTracker *tracker, const Track *track, const OclBlob *blob)
{
  gfloat side = sqrtf (ocl_bounds_get_area (track->claimed));

  return side > 0 && !track->is_crossing &&
      get_gap (track->claimed, blob->bounds) >
      MAX (SPLIT_GAP_SAMPLES * tracker->blobs.pitch.x, SPLIT_GAP_SHARE * side);
}

/* Fills @found with the tracks that @blob continues, and returns how many. */
static guint
find_tracks (const OclTracker *tracker, const OclBlob *blob, guint8 *found)
{
  gfloat best = 0;
  guint count = 0;

  for (guint i = 0; i < tracker->n_tracks; i++) {
    const Track *track = &tracker->tracks[i];
    if (track->id != 0 && ocl_motions_agree (track->motion, blob->motion) &&
        is_in_gate (track, blob) && !has_split_off (tracker, track, blob))
      found[count++] = i;
  }
  if (count > 0)
    return count;

  /* Else a new track that goes on as it began, or a confirmed one that has turned. */
  for (guint i = 0; i < tracker->n_tracks; i++) {
    const Track *track = &tracker->tracks[i];
    gfloat iou = MAX (ocl_bounds_get_iou (track->bounds, blob->bounds), IOU_FLOOR);
    gboolean fits = track->id == 0
        ? ocl_motions_agree (track->motion, blob->motion) && is_in_gate (track, blob) &&
            !has_split_off (tracker, track, blob)
        : ocl_bounds_get_area (track->claimed) == 0 && !track->is_crossing && iou > TURN_IOU;
    if (fits && iou > best) {
      best = iou;
      found[0] = i;
    }
  }
  return best > 0;
}

/* A sample's difference from the track in velocity and in place, in the units of tuning.h. */
static gfloat
get_cost (const Track *track, const OclMotionSample *sample)
{
  const OclPoint at = sample->position, centre = ocl_bounds_get_centre (track->bounds);
  const gfloat side = sqrtf (ocl_bounds_get_area (track->bounds)) + 1;

  return get_distance (track->motion, sample->motion) /
      (COST_MOTION_NOISE + COST_MOTION_SHARE * get_length (track->motion)) +
      get_gap (track->bounds, (OclBounds){ at.x, at.y, at.x, at.y }) / (COST_GAP_SHARE * side) +
      get_distance (at, centre) / side + (track->misses > 0 ? COST_OF_MISS : 0);
}

static void
assign_samples (OclTracker *tracker, const OclBlob *blob, const guint8 *tracks, guint count)
{
  guint8 *owners = (guint8 *) tracker->owners->data;

  for (guint i = 0; i < count; i++) {
    Track *track = &tracker->tracks[tracks[i]];
    if (ocl_bounds_get_area (track->claimed) == 0)
      track->claimed = blob->bounds;
  }

  for (guint m = blob->first; count > 0 && m < blob->first + blob->count; m++) {
    gfloat least = G_MAXFLOAT;

    owners[m] = tracks[0];
    for (guint i = 0; count > 1 && i < count; i++) {
      gfloat cost = get_cost (&tracker->tracks[tracks[i]], &tracker->blobs.samples[m]);
      if (cost < least) {
        least = cost;
        owners[m] = tracks[i];
      }
    }
  }
}

/* A limb that swings back, or the wrong vectors where an object uncovers the background. */
static gboolean
is_part_of_track (const OclTracker *tracker, const OclBlob *blob)
{
  const gfloat area = ocl_bounds_get_area (blob->bounds);

  for (const Track *track = tracker->tracks; track < tracker->tracks + tracker->n_tracks; track++) {
    if (area < PART_MAX_AREA * ocl_bounds_get_area (track->claimed) &&
        MAX (get_common_area (track->claimed, blob->bounds),
            get_common_area (track->before, blob->bounds)) > PART_MIN_INSIDE * area)
      return TRUE;
  }
  return FALSE;
}

static gint
compare_blobs (gconstpointer first, gconstpointer second)
{
  const OclBlob *a = first, *b = second;
  return a->count != b->count ? (gint) b->count - (gint) a->count
                              : (gint) a->first - (gint) b->first;
}

/* The share of the blob's samples at which the pixels have moved. In a large blob, only some are
 * checked. */
static gfloat
get_moved_share (OclTracker *tracker, const OclBrightness *frame, const OclBlob *blob)
{
  guint8 *classes = (guint8 *) tracker->classes->data + blob->first;
  const OclMotionSample *samples = tracker->blobs.samples + blob->first;
  const guint step = blob->count / MAX_CHECKS + 1;
  guint counts[OCL_SAMPLE_MOVED + 1] = { 0 };

  memset (classes, OCL_SAMPLE_UNKNOWN, blob->count);
  for (guint i = 0; i < blob->count; i += step) {
    OclPoint camera = ocl_blobs_get_camera_motion (&tracker->blobs, samples[i].position);
    classes[i] = ocl_photometric_classify (&tracker->reference, frame, &samples[i], camera);
    counts[classes[i]]++;
  }

  guint checked =
      counts[OCL_SAMPLE_BACKGROUND] + counts[OCL_SAMPLE_CHANGED] + counts[OCL_SAMPLE_MOVED];
  return counts[OCL_SAMPLE_MOVED] >= MIN_MOVED_SAMPLES
      ? (gfloat) counts[OCL_SAMPLE_MOVED] / (gfloat) checked
      : 0;
}

/* Whether the blob passes the photometric check, or else its confident part does. */
static gboolean
verify_blob (OclTracker *tracker, const OclBrightness *frame, OclBlob *blob)
{
  gfloat moved = get_moved_share (tracker, frame, blob);

  if (moved < CLEARLY_MOVED_SHARE && ocl_blobs_keep_confident (&tracker->blobs, blob))
    moved = get_moved_share (tracker, frame, blob);
  return moved >= MIN_MOVED_SHARE;
}

static void
associate_blobs (OclTracker *tracker, const OclBrightness *frame, guint min_samples, guint64 time)
{
  OclBlobs *blobs = &tracker->blobs;

  qsort (blobs->blobs, blobs->n_blobs, sizeof (OclBlob), compare_blobs);
  g_array_set_size (tracker->owners, blobs->n_samples);
  g_array_set_size (tracker->classes, blobs->n_samples);

  for (guint m = 0; m < blobs->n_samples; m++)
    g_array_index (tracker->owners, guint8, m) = NO_TRACK;

  for (OclBlob *blob = blobs->blobs; blob < blobs->blobs + blobs->n_blobs; blob++) {
    guint8 tracks[OCL_TRACKER_MAX_TRACKS] = { 0 };
    gboolean is_real =
        blob->count * FRAGMENT_DIVISOR >= min_samples && verify_blob (tracker, frame, blob);
    guint count = is_real ? find_tracks (tracker, blob, tracks) : 0;

    if (is_real && count == 0 && blob->count >= min_samples &&
        tracker->n_tracks < OCL_TRACKER_MAX_TRACKS && !is_part_of_track (tracker, blob)) {
      tracks[count++] = tracker->n_tracks;
      tracker->tracks[tracker->n_tracks++] = (Track){
        .bounds = blob->bounds, .before = blob->bounds, .motion = blob->motion, .first_time = time
      };
    }
    assign_samples (tracker, blob, tracks, count);
  }
}

static void
sample_set_add (SampleSet *samples, const OclMotionSample *sample, OclPoint pitch)
{
  const OclBounds rest = samples->count++ > 0 ? samples->bounds : OCL_NO_BOUNDS;

  samples->bounds = ocl_bounds_include (rest, sample->position, pitch);
  samples->sum = (OclPoint){ samples->sum.x + sample->motion.x, samples->sum.y + sample->motion.y };
}

static OclPoint
sample_set_get_motion (const SampleSet *samples)
{
  return (OclPoint){ samples->sum.x / (gfloat) samples->count,
    samples->sum.y / (gfloat) samples->count };
}

/* Whether the pixels show sample @index as a part of @track. The second comparison is costly, and
 * matters only if the sample would widen the box. */
static gboolean
has_changed (const OclTracker *tracker, const OclBrightness *frame, const Track *track, guint index)
{
  const OclPoint at = tracker->blobs.samples[index].position;

  return g_array_index (tracker->classes, guint8, index) >= OCL_SAMPLE_CHANGED &&
      (get_gap (track->changed.bounds, (OclBounds){ at.x, at.y, at.x, at.y }) == 0 ||
          !ocl_photometric_matches_background (
              &tracker->reference, frame, at, ocl_blobs_get_camera_motion (&tracker->blobs, at)));
}

static void
gather_samples (OclTracker *tracker, const OclBrightness *frame)
{
  const OclBlobs *blobs = &tracker->blobs;
  const guint8 *owners = (guint8 *) tracker->owners->data;

  for (guint m = 0; m < blobs->n_samples; m++) {
    if (owners[m] != NO_TRACK)
      sample_set_add (&tracker->tracks[owners[m]].all, &blobs->samples[m], blobs->pitch);
  }

  for (guint m = 0; m < blobs->n_samples; m++) {
    if (owners[m] == NO_TRACK)
      continue;

    Track *track = &tracker->tracks[owners[m]];
    OclPoint sum = track->all.sum, motion = blobs->samples[m].motion;
    if ((motion.x * sum.x + motion.y * sum.y) * (gfloat) track->all.count >=
        CORE_SPEED_SHARE * (sum.x * sum.x + sum.y * sum.y)) {
      sample_set_add (&track->core, &blobs->samples[m], blobs->pitch);
      if (has_changed (tracker, frame, track, m))
        sample_set_add (&track->changed, &blobs->samples[m], blobs->pitch);
    }
  }
}

static gfloat
blend (gfloat value, gfloat measured, gfloat gain)
{
  return value + gain * (measured - value);
}

/* Part of a crossing object may be hidden, so its span is moved to hold what is seen and only
 * slowly resized. */
static void
update_span (
    gfloat *low, gfloat *high, gfloat seen_low, gfloat seen_high, gfloat gain, gboolean keeps_size)
{
  gfloat growing = gain, shrinking = gain < 1 ? gain * SHRINK_SHARE : 1;

  if (keeps_size) {
    gfloat shift = gain * (MIN (seen_low - *low, 0) + MAX (seen_high - *high, 0));
    *low += shift;
    *high += shift;
    growing = shrinking = CROSSING_SIZE_GAIN;
  }
  *low = blend (*low, seen_low, seen_low > *low ? shrinking : growing);
  *high = blend (*high, seen_high, seen_high < *high ? shrinking : growing);
}

static void
correct (const OclTracker *tracker, Track *track)
{
  const SampleSet *samples = track->changed.count > 0 ? &track->changed : &track->core;
  const OclBounds seen = samples->bounds;
  const OclPoint motion = sample_set_get_motion (samples);
  const gboolean starts_over = track->age == 0 || !ocl_motions_agree (motion, track->motion);
  const gfloat box_gain = track->id == 0 || starts_over ? 1 : BOX_GAIN;
  OclBounds *bounds = &track->bounds;

  /* Its size is known from when it was alone, and holds while it keeps its course. */
  track->was_isolated &= !starts_over;
  const gboolean keeps_size = track->is_crossing && track->was_isolated;
  const gfloat gain = starts_over ? 1 : keeps_size ? CROSSING_VELOCITY_GAIN : VELOCITY_GAIN;

  if (!keeps_size && track->misses == 0)
    *bounds = ocl_bounds_move (track->before, motion.x, motion.y);
  update_span (&bounds->left, &bounds->right, seen.left, seen.right, box_gain, keeps_size);
  update_span (&bounds->top, &bounds->bottom, seen.top, seen.bottom, box_gain, keeps_size);
  track->motion = (OclPoint){ blend (track->motion.x, motion.x, gain),
    blend (track->motion.y, motion.y, gain) };
  track->camera = ocl_blobs_get_camera_motion (&tracker->blobs, ocl_bounds_get_centre (*bounds));
}

/* The one of the @count older tracks that covers @track and moves as it does, or NULL. */
static const Track *
find_duplicate (const Track *track, const Track *older, guint count)
{
  for (const Track *other = older; other < older + count; other++) {
    if (other->id != 0 && other->misses == 0 &&
        get_overlap (other->bounds, track->bounds) > MERGE_OVERLAP &&
        (track->was_isolated ? have_same_velocity : ocl_motions_agree) (
            other->motion, track->motion))
      return other;
  }
  return NULL;
}

/* Corrects, confirms, merges and ends tracks. */
static void
update_tracks (OclTracker *tracker, const OclTrackerParams *params, guint min_samples)
{
  guint kept = 0;

  for (guint i = 0; i < tracker->n_tracks; i++) {
    Track *track = &tracker->tracks[i];
    gboolean is_seen = track->core.count > 0 &&
        track->all.count * (track->id != 0 ? HYSTERESIS_DIVISOR : 1) >= min_samples;

    if (is_seen)
      correct (tracker, track);
    track->misses = is_seen ? 0 : track->misses + 1;

    const Track *duplicate = find_duplicate (track, tracker->tracks, kept);
    track->duplicate_frames = duplicate != NULL ? track->duplicate_frames + 1 : 0;

    if (track->id == 0 && is_seen && track->age + 1 >= params->confirm_frames &&
        track->duplicate_frames == 0) {
      track->id = tracker->last_id = tracker->last_id % G_MAXINT + 1;
      OCL_DEBUG (OCL_LOG_TRACK, "tracker %p: track %d starts, from %.0f,%.0f to %.0f,%.0f", tracker,
          track->id, track->bounds.left, track->bounds.top, track->bounds.right,
          track->bounds.bottom);
    }

    /* Tentative tracks come and go on most frames. */
    const OclLogLevel level = track->id != 0 ? OCL_LOG_LEVEL_DEBUG : OCL_LOG_LEVEL_LOG;
    if (duplicate != NULL && track->duplicate_frames >= MERGE_FRAMES) {
      OCL_LOG_AT (OCL_LOG_TRACK, level, "tracker %p: track %d merges into track %d", tracker,
          track->id, duplicate->id);
    } else if (track->misses > (track->id != 0 ? params->forget_frames : 0)) {
      OCL_LOG_AT (OCL_LOG_TRACK, level, "tracker %p: track %d ends at age %u, missed in %u frames",
          tracker, track->id, track->age, track->misses);
    } else {
      tracker->tracks[kept++] = *track;
    }
  }
  tracker->n_tracks = kept;
}

static gboolean
is_in_view (const Track *track)
{
  return track->id != 0 && track->misses <= MAX_REPORTED_MISSES;
}

/* Whether it seems a part of a larger object, as a bird's head is; not so if it came from outside
 * and goes the other way. A part is still followed, and has its id again if it comes out. */
static gboolean
is_nested (const OclTracker *tracker, const Track *track)
{
  const gfloat area = ocl_bounds_get_area (track->bounds);

  for (const Track *other = tracker->tracks; other < tracker->tracks + tracker->n_tracks; other++) {
    if (is_in_view (other) && area < NESTED_MAX_AREA * ocl_bounds_get_area (other->bounds) &&
        get_common_area (track->bounds, other->bounds) > NESTED_MIN_INSIDE * area &&
        !(track->was_isolated &&
            track->motion.x * other->motion.x + track->motion.y * other->motion.y <= 0))
      return TRUE;
  }
  return FALSE;
}

static void
list_regions (OclTracker *tracker)
{
  const OclBounds frame = { 0, 0, (gfloat) tracker->width, (gfloat) tracker->height };

  g_array_set_size (tracker->regions, 0);
  for (Track *track = tracker->tracks; track < tracker->tracks + tracker->n_tracks; track++) {
    OclBounds bounds = ocl_bounds_intersect (track->bounds, frame);
    if (!is_in_view (track) || is_nested (tracker, track) ||
        !(bounds.right - bounds.left >= 1 && bounds.bottom - bounds.top >= 1))
      continue;

    track->was_isolated |= !track->is_crossing;

    gint x = (gint) lroundf (bounds.left), y = (gint) lroundf (bounds.top);
    OclRegion region = {
      .id = track->id,
      .box = { x, y, (gint) lroundf (bounds.right) - x, (gint) lroundf (bounds.bottom) - y },
      .velocity = { track->motion.x + track->camera.x, track->motion.y + track->camera.y },
      .relative_velocity = track->motion,
      .age = track->age,
      .first_time = track->first_time,
    };
    g_array_append_val (tracker->regions, region);
  }
}

static void
track_frame (
    OclTracker *tracker, const OclBrightness *frame, guint64 time, const OclTrackerParams *params)
{
  const OclPoint pitch = tracker->blobs.pitch;
  const gdouble automatic =
      MAX (AUTO_AREA_FLOOR, (gdouble) frame->width * frame->height / AUTO_AREA_DIVISOR);
  const gdouble samples =
      ceil ((params->min_area > 0 ? params->min_area : automatic) / pitch.x / pitch.y);
  const guint min_samples = (guint) CLAMP (samples, 1, G_MAXINT);

  predict (tracker);
  associate_blobs (tracker, frame, min_samples, time);
  gather_samples (tracker, frame);
  update_tracks (tracker, params, min_samples);
}

const GArray *
ocl_tracker_update (OclTracker *tracker, const OclBrightness *frame, const OclField *field,
    guint64 time, const OclTrackerParams *params)
{
  if (field == NULL || frame->width != tracker->width || frame->height != tracker->height)
    ocl_tracker_reset (tracker);
  tracker->width = frame->width;
  tracker->height = frame->height;

  if (field != NULL) {
    ocl_blobs_find (&tracker->blobs, field, &params->blobs);
    track_frame (tracker, frame, time, params);
  }
  ocl_reference_patches_store (&tracker->reference, frame);
  list_regions (tracker);
  return tracker->regions;
}
