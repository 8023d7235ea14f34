/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/motion-association.h"

#include <string.h>

#include "ocl/track/spread.h"
#include "ocl/track/tuning.h"
#include "ocl/track/vector.h"

#define NO_TRACK OCL_MAX_MOTION_TRACKS

static gfloat
get_gap (OclBounds first, OclBounds second)
{
  OclBounds common = ocl_bounds_intersect (first, second);
  return MAX (MAX (common.left - common.right, common.top - common.bottom), 0);
}

gboolean
ocl_motion_track_grows_into (
    const OclMotionTracks *self, const OclMotionTrack *track, OclBounds bounds, OclPoint motion)
{
  if (!track->has_grown ||
      get_gap (track->bounds, bounds) >
          GROWTH_GAP_SHARE * sqrtf (ocl_bounds_get_area (track->bounds)))
    return FALSE;

  const OclPoint apart = ocl_vector_scale (
      ocl_vector_subtract (ocl_bounds_get_centre (bounds), ocl_bounds_get_centre (track->bounds)),
      track->growth);

  return ocl_vector_get_distance (motion, ocl_vector_add (track->motion, apart)) <
      GROWTH_MISS_SHARE * ocl_vector_get_length (apart) + self->blobs.slack;
}

/* The blob's own vectors say where it was, which also holds after dropped frames or a turn. */
static gboolean
is_in_gate (const OclMotionTrack *track, const OclBlob *blob)
{
  OclBounds before = ocl_bounds_move (blob->bounds, -blob->motion.x, -blob->motion.y);

  return MAX (ocl_bounds_get_overlap (track->bounds, blob->bounds),
             ocl_bounds_get_overlap (track->before, before)) >= GATE_OVERLAP;
}

/* A track's blobs come largest first. A later one far from the first has gone its own way, unless
 * something passes between them. */
static gboolean
has_split_off (const OclMotionTracks *self, const OclMotionTrack *track, const OclBlob *blob)
{
  gfloat side = sqrtf (ocl_bounds_get_area (track->claimed));

  return side > 0 && !track->is_crossing &&
      get_gap (track->claimed, blob->bounds) >
      MAX (SPLIT_GAP_SAMPLES * self->blobs.pitch.x, SPLIT_GAP_SHARE * side);
}

/* Fills @found with the tracks that @blob continues, and returns how many. */
static guint
find_tracks (const OclMotionTracks *self, const OclBlob *blob, guint8 *found)
{
  gfloat best = 0;
  guint count = 0;

  for (guint i = 0; i < self->n_tracks; i++) {
    const OclMotionTrack *track = &self->tracks[i];
    if (track->is_established &&
        ((ocl_blobs_motions_agree (&self->blobs, track->motion, blob->motion) &&
             is_in_gate (track, blob) && !has_split_off (self, track, blob)) ||
            (track->id != 0 &&
                ocl_motion_track_grows_into (self, track, blob->bounds, blob->motion))))
      found[count++] = i;
  }
  if (count > 0)
    return count;

  /* Else a new track that goes on as it began, or a confirmed one that has turned. */
  for (guint i = 0; i < self->n_tracks; i++) {
    const OclMotionTrack *track = &self->tracks[i];
    gfloat iou = MAX (ocl_bounds_get_iou (track->bounds, blob->bounds), IOU_FLOOR);
    gboolean fits = track->id == 0
        ? ocl_blobs_motions_agree (&self->blobs, track->motion, blob->motion) &&
            is_in_gate (track, blob) && !has_split_off (self, track, blob)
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
get_cost (const OclMotionTrack *track, const OclMotionSample *sample)
{
  const OclPoint at = sample->position, centre = ocl_bounds_get_centre (track->bounds);
  const gfloat side = sqrtf (ocl_bounds_get_area (track->bounds)) + 1;

  return ocl_vector_get_distance (track->motion, sample->motion) /
      (COST_MOTION_NOISE + COST_MOTION_SHARE * ocl_vector_get_length (track->motion)) +
      get_gap (track->bounds, (OclBounds){ at.x, at.y, at.x, at.y }) / (COST_GAP_SHARE * side) +
      ocl_vector_get_distance (at, centre) / side + (track->misses > 0 ? COST_OF_MISS : 0);
}

static void
assign_samples (OclMotionTracks *self, const OclBlob *blob, const guint8 *tracks, guint count)
{
  guint8 *owners = self->owners;

  for (guint i = 0; i < count; i++) {
    OclMotionTrack *track = &self->tracks[tracks[i]];
    if (ocl_bounds_get_area (track->claimed) == 0)
      track->claimed = blob->bounds;
  }

  for (guint m = blob->first; count > 0 && m < blob->first + blob->count; m++) {
    gfloat least = G_MAXFLOAT;

    owners[m] = tracks[0];
    for (guint i = 0; count > 1 && i < count; i++) {
      gfloat cost = get_cost (&self->tracks[tracks[i]], &self->blobs.samples[m]);
      if (cost < least) {
        least = cost;
        owners[m] = tracks[i];
      }
    }
  }
}

/* A limb that swings back, or the wrong vectors where an object uncovers the background. */
static gboolean
is_part_of_track (const OclMotionTracks *self, const OclBlob *blob)
{
  const gfloat area = ocl_bounds_get_area (blob->bounds);

  for (const OclMotionTrack *track = self->tracks; track < self->tracks + self->n_tracks; track++) {
    if (area < PART_MAX_AREA * ocl_bounds_get_area (track->claimed) &&
        MAX (ocl_bounds_get_common_area (track->claimed, blob->bounds),
            ocl_bounds_get_common_area (track->before, blob->bounds)) > PART_MIN_INSIDE * area)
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

/* Whether captions and logos could have this box. What the camera follows keeps its place in the
 * picture too, but nearer to the middle. */
static gboolean
could_be_caption (const OclMotionGrid *grid, OclBounds bounds)
{
  const OclPoint centre = ocl_bounds_get_centre (bounds);
  const gfloat width = bounds.right - bounds.left, height = bounds.bottom - bounds.top;

  return fabsf (centre.x / (gfloat) grid->width - 0.5f) > 0.5f - CAPTION_MARGIN ||
      fabsf (centre.y / (gfloat) grid->height - 0.5f) > 0.5f - CAPTION_MARGIN ||
      width > (height < WORD_HEIGHT * (gfloat) grid->height ? 1 : CAPTION_ASPECT) * height;
}

/* The share of the blob's samples at which the pixels have moved. In a large blob, only some are
 * checked. */
static gfloat
get_moved_share (OclMotionTracks *self, const OclMotionStep *step, const OclBlob *blob)
{
  guint8 *classes = self->classes + blob->first;
  const OclMotionSample *samples = self->blobs.samples + blob->first;
  const guint stride = blob->count / MAX_CHECKS + 1;
  guint counts[OCL_SAMPLE_N_CLASSES] = { 0 }, checked = 0;

  memset (classes, OCL_SAMPLE_UNKNOWN, blob->count);
  for (guint i = 0; i < blob->count; i += stride) {
    classes[i] = ocl_photometric_classify (step->luma, &samples[i]);
    counts[classes[i]]++;
    checked += classes[i] != OCL_SAMPLE_UNKNOWN;
  }

  const guint moved = counts[OCL_SAMPLE_MOVED] + counts[OCL_SAMPLE_PINNED];

  if (moved < MIN_MOVED_SAMPLES ||
      ((gfloat) counts[OCL_SAMPLE_PINNED] > CAPTION_PINNED_SHARE * (gfloat) moved &&
          could_be_caption (step->motion.grid, blob->bounds)))
    return 0;
  return (gfloat) moved / (gfloat) checked;
}

/* Whether the blob passes the photometric check, or else its confident part does. */
static gboolean
verify_blob (OclMotionTracks *self, const OclMotionStep *step, OclBlob *blob)
{
  gfloat moved = get_moved_share (self, step, blob);

  if (moved < CLEARLY_MOVED_SHARE && ocl_blobs_keep_confident (&self->blobs, blob))
    moved = get_moved_share (self, step, blob);
  return moved >= MIN_MOVED_SHARE;
}

static void
associate_blobs (OclMotionTracks *self, const OclMotionStep *step)
{
  OclBlobs *blobs = &self->blobs;

  qsort (blobs->blobs, blobs->n_blobs, sizeof (OclBlob), compare_blobs);
  memset (self->owners, NO_TRACK, blobs->n_samples);

  for (OclBlob *blob = blobs->blobs; blob < blobs->blobs + blobs->n_blobs; blob++) {
    if (blob->count * FRAGMENT_DIVISOR < step->min_samples || !verify_blob (self, step, blob))
      continue;

    guint8 tracks[OCL_MAX_MOTION_TRACKS] = { 0 };
    guint count = find_tracks (self, blob, tracks);

    if (count == 0 && blob->count >= step->min_samples && self->n_tracks < OCL_MAX_MOTION_TRACKS &&
        !is_part_of_track (self, blob)) {
      tracks[count++] = self->n_tracks;
      self->tracks[self->n_tracks++] = (OclMotionTrack){ .bounds = blob->bounds,
        .before = blob->bounds,
        .motion = blob->motion,
        .first_time = step->time };
    }
    assign_samples (self, blob, tracks, count);
  }
}

static void
sample_set_add (OclSampleSet *samples, const OclMotionSample *sample, OclPoint pitch)
{
  const OclBounds rest = samples->count++ > 0 ? samples->bounds : OCL_NO_BOUNDS;

  samples->bounds = ocl_bounds_include (rest, sample->position, pitch);
  samples->sum = ocl_vector_add (samples->sum, sample->motion);
  samples->background_sum = ocl_vector_add (samples->background_sum, sample->background);
}

/* Whether the pixels show sample @index as a part of @track. The second comparison is costly, and
 * matters only if the sample would widen the box. */
static gboolean
has_changed (const OclMotionTracks *self, const OclMotionStep *step, const OclMotionTrack *track,
    guint index)
{
  const OclMotionSample *sample = &self->blobs.samples[index];
  const OclPoint at = sample->position;

  return self->classes[index] >= OCL_SAMPLE_CHANGED &&
      (get_gap (track->changed.bounds, (OclBounds){ at.x, at.y, at.x, at.y }) == 0 ||
          !ocl_photometric_matches_background (step->luma, sample));
}

/* Whether @motion is more than the halo of the track's. A slow thing has no halo to speak of, and
 * if it comes closer, its sides move apart. */
static gboolean
is_in_core (const OclMotionTracks *self, const OclMotionTrack *track, OclPoint motion)
{
  const OclPoint mean = ocl_vector_scale (track->all.sum, 1 / (gfloat) track->all.count);

  return track->has_grown || ocl_vector_get_length (mean) < SLOW_SLACKS * self->blobs.slack ||
      ocl_vector_dot (motion, mean) >= CORE_SPEED_SHARE * ocl_vector_get_square (mean);
}

/* Fills the tracks' sets. Only the samples that have changed keep their owner. */
static void
gather_samples (OclMotionTracks *self, const OclMotionStep *step)
{
  const OclBlobs *blobs = &self->blobs;

  for (guint m = 0; m < blobs->n_samples; m++) {
    if (self->owners[m] != NO_TRACK)
      sample_set_add (&self->tracks[self->owners[m]].all, &blobs->samples[m], blobs->pitch);
  }

  for (guint m = 0; m < blobs->n_samples; m++) {
    if (self->owners[m] == NO_TRACK)
      continue;

    OclMotionTrack *track = &self->tracks[self->owners[m]];
    const OclMotionSample *sample = &blobs->samples[m];
    const gboolean is_core = is_in_core (self, track, sample->motion);

    if (is_core)
      sample_set_add (&track->core, sample, blobs->pitch);
    if (is_core && has_changed (self, step, track, m))
      sample_set_add (&track->changed, sample, blobs->pitch);
    else
      self->owners[m] = NO_TRACK;
  }
}

/* Finds how far each track's samples have come, and takes the strays out of its changed ones. */
static void
weigh_samples (OclMotionTracks *self, const OclMotionStep *step)
{
  const OclBlobs *blobs = &self->blobs;
  OclSpread past[OCL_MAX_MOTION_TRACKS] = { 0 }, present[OCL_MAX_MOTION_TRACKS] = { 0 };
  OclBounds limits[OCL_MAX_MOTION_TRACKS] = { 0 };

  for (guint m = 0; m < blobs->n_samples; m++) {
    const OclMotionSample *sample = &blobs->samples[m];
    const OclTrajectory *trajectory = &step->motion.trajectories[sample->block];
    const guint owner = self->owners[m];

    if (owner != NO_TRACK) {
      self->tracks[owner].travelled += ocl_trajectory_has_travelled (trajectory, step->min_travel);
      ocl_spread_add (&past[owner], sample->position, trajectory->displacement);
      ocl_spread_add (&present[owner], sample->position, sample->motion);
    }
  }

  for (guint i = 0; i < self->n_tracks; i++) {
    OclMotionTrack *track = &self->tracks[i];

    track->has_grown =
        fabsf (ocl_spread_get_growth (&past[i])) > MIN_GROWTH && ocl_spread_grows_evenly (&past[i]);
    track->growth = ocl_spread_get_growth (&present[i]);
    track->changed = (OclSampleSet){ 0 };
    limits[i] = ocl_spread_get_bounds (&present[i], BOX_DEVIATIONS);
  }

  for (guint m = 0; m < blobs->n_samples; m++) {
    const OclPoint at = blobs->samples[m].position;
    const guint owner = self->owners[m];

    if (owner == NO_TRACK || get_gap (limits[owner], (OclBounds){ at.x, at.y, at.x, at.y }) > 0)
      continue;
    sample_set_add (&self->tracks[owner].changed, &blobs->samples[m], blobs->pitch);
  }
}

void
ocl_motion_tracks_associate (OclMotionTracks *self, const OclMotionStep *step)
{
  associate_blobs (self, step);
  gather_samples (self, step);
  weigh_samples (self, step);
}
