/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each frame: every track is moved on by its velocity; each blob that the pixels bear out goes to
 * the track that expects it, is shared out point by point if several do, or starts a track; then
 * each track is measured from the points that it got. */
#include "ocl/track/tracker.h"

#include <math.h>
#include <string.h>

/* A blob belongs to a track if they have this share of the smaller box in common. */
#define MIN_OVERLAP 0.3f

/* Smoothing leaves a halo of slower vectors around a thing. Points count towards its box from this
 * share of its speed on. */
#define CORE_SPEED 0.35f

/* A blob is real if its own motion is decisive at this share of its points; a plain thing shows it
 * only at its edges. About so many of a blob's points are checked. */
#define MIN_MOVED 0.04f
#define MAX_CHECKS 512

/* Below this share the thing may be a small part of its blob, which a sample mostly misses. */
#define CLEARLY_MOVED 0.1f

/* How much of a new measurement a box and a velocity take on. */
#define BOX_GAIN 0.6f
#define VELOCITY_GAIN 0.6f
#define CROSSING_GAIN 0.015f

/* A box shrinks at this share of that rate, as a walker's legs stand still half of the time. */
#define SHRINKING 0.4f

/* Two tracks that overlap and move alike for this many frames are one thing. */
#define MERGE_FRAMES 6

/* A repeated frame has no motion at all, so a region outlasts this many frames unseen. */
#define BRIDGED_FRAMES 1

#define NO_TRACK G_MAXUINT8
G_STATIC_ASSERT (OCL_TRACKER_MAX_TRACKS <= NO_TRACK);

typedef struct
{
  guint count;
  OclPoint sum; /* of their motions */
  OclBounds bounds;
} Points;

typedef struct
{
  gint id; /* 0 until it is confirmed */
  OclBounds bounds; /* may reach outside the frame */
  OclPoint motion; /* against the background */
  OclPoint camera; /* the background's motion there */
  guint age, unseen, alike;
  guint64 first_time;
  gboolean was_alone; /* since it last turned, it has been a region that touched no other */

  /* For the frame at hand. */
  OclBounds before;
  OclBounds claimed; /* by its largest blob */
  gboolean is_crossing; /* it overlaps another confirmed track */
  Points all;
  Points core; /* without the halo */
  Points changed; /* those of the core whose pixels are not the background's */
} Track;

struct _OclTracker
{
  OclBlobs blobs;
  OclPhotometric photometric;
  GArray *evidence; /* guint8: each mover's OclEvidence */
  GArray *owners; /* guint8: each mover's track */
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

  tracker->evidence = g_array_new (FALSE, FALSE, sizeof (guint8));
  tracker->owners = g_array_new (FALSE, FALSE, sizeof (guint8));
  tracker->regions = g_array_new (FALSE, FALSE, sizeof (OclRegion));
  return tracker;
}

void
ocl_tracker_free (OclTracker *tracker)
{
  ocl_blobs_clear (&tracker->blobs);
  ocl_photometric_clear (&tracker->photometric);
  g_array_unref (tracker->evidence);
  g_array_unref (tracker->owners);
  g_array_unref (tracker->regions);
  g_free (tracker);
}

void
ocl_tracker_reset (OclTracker *tracker)
{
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
move_alike (OclPoint first, OclPoint second)
{
  return get_distance (first, second) < 0.25f * MAX (get_length (first), get_length (second));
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
    track->all = track->core = track->changed = (Points){ 0 };
    track->is_crossing = FALSE;
    track->age++;
  }

  for (Track *track = tracker->tracks; track < end; track++) {
    for (Track *other = track + 1; track->id != 0 && other < end; other++) {
      if (other->id != 0 && get_overlap (track->bounds, other->bounds) > 0.1f &&
          MIN (track->unseen, other->unseen) == 0)
        track->is_crossing = other->is_crossing = TRUE;
    }
  }
}

/* The blob's own vectors say where it was, which also holds after dropped frames or a turn. */
static gboolean
expects (const Track *track, const OclBlob *blob)
{
  OclBounds before = ocl_bounds_move (blob->bounds, -blob->motion.x, -blob->motion.y);

  return MAX (get_overlap (track->bounds, blob->bounds), get_overlap (track->before, before)) >=
      MIN_OVERLAP;
}

/* A track's blobs come largest first. A later one far from the first has gone its own way, unless
 * something passes between them. */
static gboolean
has_left (const OclTracker *tracker, const Track *track, const OclBlob *blob)
{
  gfloat side = sqrtf (ocl_bounds_get_area (track->claimed));

  return side > 0 && !track->is_crossing &&
      get_gap (track->claimed, blob->bounds) > MAX (2 * tracker->blobs.pitch.x, 0.15f * side);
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
        expects (track, blob) && !has_left (tracker, track, blob))
      found[count++] = i;
  }
  if (count > 0)
    return count;

  /* Else a new track that goes on as it began, or a confirmed one that has turned. */
  for (guint i = 0; i < tracker->n_tracks; i++) {
    const Track *track = &tracker->tracks[i];
    gfloat iou = MAX (ocl_bounds_get_iou (track->bounds, blob->bounds), 1e-3f);
    gboolean fits = track->id == 0
        ? ocl_motions_agree (track->motion, blob->motion) && expects (track, blob) &&
            !has_left (tracker, track, blob)
        : ocl_bounds_get_area (track->claimed) == 0 && !track->is_crossing && iou > 0.4f;
    if (fits && iou > best) {
      best = iou;
      found[0] = i;
    }
  }
  return best > 0;
}

/* A mover's difference from the track in velocity and in place, each against what is usual. */
static gfloat
get_cost (const Track *track, const OclMover *mover)
{
  const OclPoint at = mover->position, centre = ocl_bounds_get_centre (track->bounds);
  const gfloat side = sqrtf (ocl_bounds_get_area (track->bounds)) + 1;

  return get_distance (track->motion, mover->motion) / (0.5f + 0.3f * get_length (track->motion)) +
      get_gap (track->bounds, (OclBounds){ at.x, at.y, at.x, at.y }) / (0.1f * side) +
      get_distance (at, centre) / side + (track->unseen > 0 ? 1.0f : 0);
}

static void
share_blob (OclTracker *tracker, const OclBlob *blob, const guint8 *tracks, guint count)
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
      gfloat cost = get_cost (&tracker->tracks[tracks[i]], &tracker->blobs.movers[m]);
      if (cost < least) {
        least = cost;
        owners[m] = tracks[i];
      }
    }
  }
}

/* A limb that swings back, or the wrong vectors where a thing uncovers the background. */
static gboolean
is_part_of_track (const OclTracker *tracker, const OclBlob *blob)
{
  const gfloat area = ocl_bounds_get_area (blob->bounds);

  for (const Track *track = tracker->tracks; track < tracker->tracks + tracker->n_tracks; track++) {
    if (area < 0.4f * ocl_bounds_get_area (track->claimed) &&
        MAX (get_common_area (track->claimed, blob->bounds),
            get_common_area (track->before, blob->bounds)) > 0.3f * area)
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

/* The share of the blob's points at which its own motion is decisive. Large blobs are sampled. */
static gfloat
judge_blob (OclTracker *tracker, const OclBrightness *frame, const OclBlob *blob)
{
  guint8 *evidence = (guint8 *) tracker->evidence->data + blob->first;
  const OclMover *movers = tracker->blobs.movers + blob->first;
  const guint step = blob->count / MAX_CHECKS + 1;
  guint counts[OCL_EVIDENCE_MOVED + 1] = { 0 };

  memset (evidence, OCL_EVIDENCE_NONE, blob->count);
  for (guint i = 0; i < blob->count; i += step) {
    OclPoint camera = ocl_blobs_get_camera_motion (&tracker->blobs, movers[i].position);
    evidence[i] = ocl_photometric_check (&tracker->photometric, frame, &movers[i], camera);
    counts[evidence[i]]++;
  }

  guint judged =
      counts[OCL_EVIDENCE_BACKGROUND] + counts[OCL_EVIDENCE_CHANGED] + counts[OCL_EVIDENCE_MOVED];
  return counts[OCL_EVIDENCE_MOVED] >= 2 ? (gfloat) counts[OCL_EVIDENCE_MOVED] / (gfloat) judged
                                         : 0;
}

/* Whether the pixels bear the blob out, or else the part that the flow is sure of. */
static gboolean
verify_blob (OclTracker *tracker, const OclBrightness *frame, OclBlob *blob)
{
  gfloat moved = judge_blob (tracker, frame, blob);

  if (moved < CLEARLY_MOVED && ocl_blobs_strip_spread (&tracker->blobs, blob))
    moved = judge_blob (tracker, frame, blob);
  return moved >= MIN_MOVED;
}

static void
assign_blobs (OclTracker *tracker, const OclBrightness *frame, guint min_points, guint64 time)
{
  OclBlobs *blobs = &tracker->blobs;

  qsort (blobs->blobs, blobs->n_blobs, sizeof (OclBlob), compare_blobs);
  g_array_set_size (tracker->owners, blobs->n_movers);
  g_array_set_size (tracker->evidence, blobs->n_movers);

  for (guint m = 0; m < blobs->n_movers; m++)
    g_array_index (tracker->owners, guint8, m) = NO_TRACK;

  for (OclBlob *blob = blobs->blobs; blob < blobs->blobs + blobs->n_blobs; blob++) {
    guint8 tracks[OCL_TRACKER_MAX_TRACKS] = { 0 };
    gboolean is_real = blob->count * 4 >= min_points && verify_blob (tracker, frame, blob);
    guint count = is_real ? find_tracks (tracker, blob, tracks) : 0;

    if (is_real && count == 0 && blob->count >= min_points &&
        tracker->n_tracks < OCL_TRACKER_MAX_TRACKS && !is_part_of_track (tracker, blob)) {
      tracks[count++] = tracker->n_tracks;
      tracker->tracks[tracker->n_tracks++] = (Track){
        .bounds = blob->bounds, .before = blob->bounds, .motion = blob->motion, .first_time = time
      };
    }
    share_blob (tracker, blob, tracks, count);
  }
}

static void
points_add (Points *points, const OclMover *mover, OclPoint pitch)
{
  const OclBounds rest = points->count++ > 0 ? points->bounds : OCL_NO_BOUNDS;

  points->bounds = ocl_bounds_include (rest, mover->position, pitch);
  points->sum = (OclPoint){ points->sum.x + mover->motion.x, points->sum.y + mover->motion.y };
}

static OclPoint
points_get_motion (const Points *points)
{
  return (
      OclPoint){ points->sum.x / (gfloat) points->count, points->sum.y / (gfloat) points->count };
}

/* Whether the pixels show mover @index as a part of @track. Asking them again is dear, and matters
 * only if the point would widen the box. */
static gboolean
has_changed (const OclTracker *tracker, const OclBrightness *frame, const Track *track, guint index)
{
  const OclPoint at = tracker->blobs.movers[index].position;

  return g_array_index (tracker->evidence, guint8, index) >= OCL_EVIDENCE_CHANGED &&
      (get_gap (track->changed.bounds, (OclBounds){ at.x, at.y, at.x, at.y }) == 0 ||
          !ocl_photometric_sees_background (
              &tracker->photometric, frame, at, ocl_blobs_get_camera_motion (&tracker->blobs, at)));
}

static void
gather_points (OclTracker *tracker, const OclBrightness *frame)
{
  const OclBlobs *blobs = &tracker->blobs;
  const guint8 *owners = (guint8 *) tracker->owners->data;

  for (guint m = 0; m < blobs->n_movers; m++) {
    if (owners[m] != NO_TRACK)
      points_add (&tracker->tracks[owners[m]].all, &blobs->movers[m], blobs->pitch);
  }

  for (guint m = 0; m < blobs->n_movers; m++) {
    if (owners[m] == NO_TRACK)
      continue;

    Track *track = &tracker->tracks[owners[m]];
    OclPoint sum = track->all.sum, motion = blobs->movers[m].motion;
    if ((motion.x * sum.x + motion.y * sum.y) * (gfloat) track->all.count >=
        CORE_SPEED * (sum.x * sum.x + sum.y * sum.y)) {
      points_add (&track->core, &blobs->movers[m], blobs->pitch);
      if (has_changed (tracker, frame, track, m))
        points_add (&track->changed, &blobs->movers[m], blobs->pitch);
    }
  }
}

static gfloat
approach (gfloat value, gfloat measured, gfloat gain)
{
  return value + gain * (measured - value);
}

/* Part of a crossing thing may be hidden, so its span is moved to hold what is seen and only slowly
 * resized. */
static void
update_span (
    gfloat *low, gfloat *high, gfloat seen_low, gfloat seen_high, gfloat gain, gboolean keeps_size)
{
  gfloat growing = gain, shrinking = gain < 1 ? gain * SHRINKING : 1;

  if (keeps_size) {
    gfloat shift = gain * (MIN (seen_low - *low, 0) + MAX (seen_high - *high, 0));
    *low += shift;
    *high += shift;
    growing = shrinking = CROSSING_GAIN;
  }
  *low = approach (*low, seen_low, seen_low > *low ? shrinking : growing);
  *high = approach (*high, seen_high, seen_high < *high ? shrinking : growing);
}

static void
measure (const OclTracker *tracker, Track *track)
{
  const Points *points = track->changed.count > 0 ? &track->changed : &track->core;
  const OclBounds seen = points->bounds;
  const OclPoint motion = points_get_motion (points);
  const gboolean starts_over = track->age == 0 || !ocl_motions_agree (motion, track->motion);
  const gfloat box_gain = track->id == 0 || starts_over ? 1 : BOX_GAIN;
  OclBounds *bounds = &track->bounds;

  /* Its size is known from when it was alone, and holds while it keeps its course. */
  track->was_alone &= !starts_over;
  const gboolean keeps_size = track->is_crossing && track->was_alone;
  const gfloat gain = starts_over ? 1 : keeps_size ? VELOCITY_GAIN / 3 : VELOCITY_GAIN;

  if (!keeps_size && track->unseen == 0)
    *bounds = ocl_bounds_move (track->before, motion.x, motion.y);
  update_span (&bounds->left, &bounds->right, seen.left, seen.right, box_gain, keeps_size);
  update_span (&bounds->top, &bounds->bottom, seen.top, seen.bottom, box_gain, keeps_size);
  track->motion = (OclPoint){ approach (track->motion.x, motion.x, gain),
    approach (track->motion.y, motion.y, gain) };
  track->camera = ocl_blobs_get_camera_motion (&tracker->blobs, ocl_bounds_get_centre (*bounds));
}

/* Whether one of the @count older tracks covers @track and moves as it does. One that came from
 * outside may be overtaking, so for it the iou must be close. */
static gboolean
has_twin (const Track *track, const Track *older, guint count)
{
  for (const Track *other = older; other < older + count; other++) {
    if (other->id != 0 && other->unseen == 0 && get_overlap (other->bounds, track->bounds) > 0.4f &&
        (track->was_alone ? move_alike : ocl_motions_agree) (other->motion, track->motion))
      return TRUE;
  }
  return FALSE;
}

/* Measures, confirms and forgets. */
static void
update_tracks (OclTracker *tracker, const OclTrackerParams *params, guint min_points)
{
  guint kept = 0;

  for (guint i = 0; i < tracker->n_tracks; i++) {
    Track *track = &tracker->tracks[i];
    /* It takes less to keep a region than to make one, or those near the limit would flicker. */
    gboolean is_seen =
        track->core.count > 0 && track->all.count * (track->id != 0 ? 2 : 1) >= min_points;

    if (is_seen)
      measure (tracker, track);
    track->unseen = is_seen ? 0 : track->unseen + 1;
    track->alike = has_twin (track, tracker->tracks, kept) ? track->alike + 1 : 0;

    if (track->id == 0 && is_seen && track->age + 1 >= params->confirm_frames && track->alike == 0)
      track->id = tracker->last_id = tracker->last_id % G_MAXINT + 1;
    if (track->unseen <= (track->id != 0 ? params->forget_frames : 0) &&
        track->alike < MERGE_FRAMES)
      tracker->tracks[kept++] = *track;
  }
  tracker->n_tracks = kept;
}

static gboolean
is_in_view (const Track *track)
{
  return track->id != 0 && track->unseen <= BRIDGED_FRAMES;
}

/* Whether it seems a part of a larger thing, as a bird's head is; not so if it came from outside
 * and goes the other way. A part is still followed, and has its id again if it comes out. */
static gboolean
is_nested (const OclTracker *tracker, const Track *track)
{
  const gfloat area = ocl_bounds_get_area (track->bounds);

  for (const Track *other = tracker->tracks; other < tracker->tracks + tracker->n_tracks; other++) {
    if (is_in_view (other) && area < 0.5f * ocl_bounds_get_area (other->bounds) &&
        get_common_area (track->bounds, other->bounds) > 0.7f * area &&
        !(track->was_alone &&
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

    track->was_alone |= !track->is_crossing;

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
follow (
    OclTracker *tracker, const OclBrightness *frame, guint64 time, const OclTrackerParams *params)
{
  const OclPoint pitch = tracker->blobs.pitch;
  const gdouble automatic = MAX (256, (gdouble) frame->width * frame->height / 1000);
  const gdouble points =
      ceil ((params->min_area > 0 ? params->min_area : automatic) / pitch.x / pitch.y);
  const guint min_points = (guint) CLAMP (points, 1, G_MAXINT);

  predict (tracker);
  assign_blobs (tracker, frame, min_points, time);
  gather_points (tracker, frame);
  update_tracks (tracker, params, min_points);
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
    follow (tracker, frame, time, params);
  }
  ocl_photometric_remember (&tracker->photometric, frame);
  list_regions (tracker);
  return tracker->regions;
}
