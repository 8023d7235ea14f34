/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/object-track.h"

#include "ocl/track/object-tuning.h"

#include <math.h>

/* Labels */

static void
vote (OclObjectTrack *self, const OclObservation *observation)
{
  OclVote *votes = self->votes;
  guint place = 0;

  while (place < OCL_TRACK_VOTES - 1 && votes[place].type != observation->type)
    place++;
  if (votes[place].type != observation->type)
    votes[place].weight = 0;
  for (guint i = 0; i < OCL_TRACK_VOTES; i++)
    votes[i].weight = votes[i].weight > 1e-6f ? votes[i].weight * VOTE_MEMORY : 0;

  const OclVote cast = { observation->type, observation->index,
    votes[place].weight + MAX (observation->score * observation->score, 1e-3f) };

  for (; place > 0 && votes[place - 1].weight < cast.weight; place--)
    votes[place] = votes[place - 1];
  votes[place] = cast;
}

static gfloat
get_share_of_votes (const OclObjectTrack *self, guint32 type)
{
  for (guint i = 0; i < OCL_TRACK_VOTES; i++) {
    if (self->votes[i].type == type)
      return self->votes[i].weight / self->votes[0].weight;
  }
  return 0;
}

/* Detections */

gboolean
ocl_candidate_init (
    OclCandidate *self, const OclObservation *observation, gint source, OclBounds frame)
{
  const OclBounds given = observation->box, box = ocl_bounds_intersect (given, frame);

  if (!isfinite (given.left + given.top + given.right + given.bottom) ||
      box.right - box.left < 0.5f || box.bottom - box.top < 0.5f)
    return FALSE;

  const gfloat margin = EDGE_MARGIN * sqrtf (ocl_bounds_get_area (box));

  *self = (OclCandidate){ .observation = *observation, .source = source };
  self->observation.box = box;
  self->observation.score = observation->score > 0 ? MIN (observation->score, 1) : 0;
  self->measurement = (OclBoxMeasurement){
    .box = box,
    .noise = DETECTION_NOISE * (1 + WEAK_NOISE * (1 - self->observation.score)),
    .is_cut_x = box.left < frame.left + margin || box.right > frame.right - margin,
    .is_cut_y = box.top < frame.top + margin || box.bottom > frame.bottom - margin,
  };
  return TRUE;
}

void
ocl_object_track_init (OclObjectTrack *self, const OclCandidate *candidate)
{
  *self = (OclObjectTrack){
    .observation = candidate->source,
    .score = candidate->observation.score,
    .best_score = candidate->observation.score,
    .hits = 1,
    .last_box = candidate->measurement.box,
    .anchor = ocl_bounds_get_centre (candidate->measurement.box),
    .appearance = candidate->appearance,
  };
  ocl_box_filter_init (&self->filter, &candidate->measurement);
  vote (self, &candidate->observation);
}

gfloat
ocl_object_track_get_gain (const OclObjectTrack *self, const OclCandidate *candidate)
{
  const OclObservation *observation = &candidate->observation;
  const gfloat share = get_share_of_votes (self, observation->type);
  gfloat gain = MATCH_GAIN - ocl_box_filter_get_cost (&self->filter, &candidate->measurement) -
      LABEL_COST * (1 - share) + SCORE_GAIN * logf (MAX (observation->score, 0.01f));
  gfloat certainty;

  /* A faint answer for another class says nothing of this object. */
  if (observation->is_weak && share == 0)
    return 0;
  if (self->id == 0)
    gain -= TENTATIVE_COST;
  if (gain > -APPEARANCE_GAIN * USUAL_DIFFERENCE) {
    const gfloat difference =
        ocl_appearance_compare (&self->appearance, &candidate->appearance, &certainty);

    gain +=
        certainty * MAX (APPEARANCE_GAIN * (USUAL_DIFFERENCE - difference), -MAX_APPEARANCE_COST);
  }

  /* However odd, a clear detection on a track that has no better one is that track's. */
  if (gain < 1 && !observation->is_weak) {
    const gfloat iou =
        ocl_bounds_get_iou (ocl_box_filter_get_box (&self->filter), observation->box);

    if (share > 0 || iou > RELABEL_IOU)
      gain = MAX (gain, iou * observation->score - MIN_OVERLAP);
  }
  return gain;
}

void
ocl_object_track_hit (OclObjectTrack *self, const OclCandidate *candidate)
{
  const OclObservation *observation = &candidate->observation;
  const gfloat rate = (gfloat) (self->unseen_time / (self->unseen_time + APPEARANCE_TIME));

  ocl_box_filter_correct (&self->filter, &candidate->measurement);
  ocl_appearance_learn (&self->appearance, &candidate->appearance,
      MIN (rate, MAX_APPEARANCE_RATE) * observation->score);
  vote (self, observation);
  self->score += SCORE_RATE * (observation->score - self->score);
  self->observation = candidate->source;
  if (self->id == 0 && !observation->is_weak) {
    self->best_score = MAX (self->best_score, observation->score);
    self->hits++;
  }
  self->last_box = ocl_box_filter_get_box (&self->filter);
  self->misses = 0;
  self->missing_time = self->unseen_time = 0;
  self->looks_unchanged = FALSE;
}

gboolean
ocl_object_track_may_be_resting (const OclObjectTrack *self)
{
  return self->is_stationary || (self->id != 0 && self->filter.is_still);
}

/* From its first detection to its last. */
static gdouble
get_seen_time (const OclObjectTrack *self)
{
  return self->lifetime - self->unseen_time;
}

/* A bush that was once taken for a person looks unchanged too. So the picture vouches for ever only
 * for something that has been seen to move, or where the detector has not looked. */
void
ocl_object_track_miss (OclObjectTrack *self, const OclAppearance *appearance, gboolean is_searched)
{
  gfloat certainty;
  const gfloat difference = ocl_appearance_compare (&self->appearance, appearance, &certainty);

  self->misses += self->misses < G_MAXUINT;
  self->looks_unchanged = difference < UNCHANGED_DIFFERENCE && certainty > UNCHANGED_CERTAINTY &&
      (self->has_travelled || !is_searched ||
          self->unseen_time < STATIONARY_PATIENCE * MAX (get_seen_time (self), MIN_SEEN_TIME));
  if (self->looks_unchanged) {
    ocl_appearance_learn (&self->appearance, appearance, UNCHANGED_RATE);
    self->missing_time = 0;
    self->last_box = ocl_box_filter_get_box (&self->filter);
  }
  /* Whatever has moved in front of something that stands must not take its box along. */
  if (self->is_stationary && (!self->looks_unchanged || self->filter.is_still))
    ocl_box_filter_park (&self->filter, self->last_box);
}

/* Time */

void
ocl_object_track_advance (
    OclObjectTrack *self, gfloat elapsed, const gfloat *camera, const OclBoxFlow *flow)
{
  self->camera_motion = (OclPoint){ 0, 0 };
  if (camera != NULL) {
    const OclPoint shift = ocl_camera_get_motion (camera, ocl_bounds_get_centre (self->last_box));

    self->last_box = ocl_bounds_move (self->last_box, shift.x, shift.y);
    self->camera_motion = ocl_camera_get_motion (camera, ocl_box_filter_get_centre (&self->filter));
  }

  if (self->is_stationary && self->misses > 0 && !self->looks_unchanged) {
    ocl_box_filter_park (&self->filter, self->last_box);
    return;
  }
  ocl_box_filter_advance (&self->filter, elapsed, camera, flow);
  if (self->misses > 0 && self->filter.support == 0) {
    self->filter.x.velocity /= 1 + elapsed / COASTING_TIME;
    self->filter.y.velocity /= 1 + elapsed / COASTING_TIME;
  }
}

static gboolean
is_beyond (const OclObjectTrack *self, gfloat radius)
{
  const gfloat x = self->filter.x.centre - self->anchor.x;
  const gfloat y = self->filter.y.centre - self->anchor.y;

  return x * x + y * y > radius * radius * self->filter.x.size * self->filter.y.size;
}

/* Something that stands leaves only when it is found elsewhere. Where the flow sees no motion, a
 * detection that is off centre more likely shows a part of it. */
static gboolean
has_moved_on (const OclObjectTrack *self)
{
  if (!self->is_stationary)
    return is_beyond (self, REST_RADIUS);
  return (self->observation >= 0 || self->looks_unchanged) &&
      is_beyond (self, self->filter.is_still ? 2 * DEPARTURE_RADIUS : DEPARTURE_RADIUS);
}

static void
update_rest (OclObjectTrack *self, gfloat elapsed, gfloat stationary_time)
{
  const OclPoint centre = ocl_box_filter_get_centre (&self->filter);

  self->anchor.x += self->camera_motion.x;
  self->anchor.y += self->camera_motion.y;
  if (has_moved_on (self)) {
    self->anchor = centre;
    self->resting_time = 0;
    self->has_travelled |= self->misses == 0 && !self->filter.is_still;
    self->is_stationary = FALSE;
  } else if (self->misses == 0 || self->looks_unchanged) {
    self->resting_time += elapsed;
    self->is_stationary = self->resting_time >= stationary_time;
  }

  /* Tiny errors of the camera's motion would add up over hours. */
  if (self->is_stationary) {
    const gfloat share = elapsed / (elapsed + ANCHOR_TIME);

    self->anchor.x += share * (centre.x - self->anchor.x);
    self->anchor.y += share * (centre.y - self->anchor.y);
  }
}

static gfloat
get_share_in_view (const OclObjectTrack *self, OclBounds frame)
{
  const OclBounds box = ocl_box_filter_get_box (&self->filter);

  return ocl_bounds_get_area (ocl_bounds_intersect (box, frame)) /
      (self->filter.x.size * self->filter.y.size);
}

gboolean
ocl_object_track_finish_frame (
    OclObjectTrack *self, gfloat elapsed, OclBounds frame, const OclObjectTrackerParams *params)
{
  update_rest (self, elapsed, params->stationary_time);
  self->lifetime += elapsed;
  self->unseen_time += elapsed;

  const gdouble patience = self->is_stationary
      ? MAX (params->forget_time,
            MIN (self->resting_time, STATIONARY_PATIENCE * params->forget_time))
      : params->forget_time;
  const gboolean lives = self->id != 0 ? self->misses == 0 || self->missing_time < patience
                                       : self->misses <= TENTATIVE_MISSES;

  if (self->misses > 0 && !self->looks_unchanged)
    self->missing_time += elapsed;
  /* Written so that a box that is not finite ends. */
  return lives && get_share_in_view (self, frame) > 0;
}

gboolean
ocl_object_track_is_confirmed (const OclObjectTrack *self, const OclObjectTrackerParams *params)
{
  /* What a detector is unsure of is often a shape in the background, which never moves. */
  return self->best_score >= params->confirm_score ||
      (self->hits >= CONFIRM_HITS && self->misses == 0 && self->has_travelled);
}

gboolean
ocl_object_track_is_hidden (const OclObjectTrack *self, OclBounds frame)
{
  const gdouble seen_time = get_seen_time (self);

  if (get_share_in_view (self, frame) <
      (self->misses > 0 ? MIN_MISSING_SHARE_IN_VIEW : MIN_SHARE_IN_VIEW))
    return self->observation < 0;
  if (self->misses == 0)
    return FALSE;
  if (self->looks_unchanged)
    return !self->has_travelled && self->unseen_time > seen_time;
  return self->unseen_time > seen_time || self->missing_time > HOLD_TIME ||
      ocl_box_filter_get_uncertainty (&self->filter) > MAX_SHOWN_UNCERTAINTY;
}

gboolean
ocl_object_track_wants_detection (const OclObjectTrack *self, gfloat since_detection)
{
  if (since_detection < RETRY_TIME)
    return FALSE;
  if (self->is_stationary)
    return self->misses == 0 && !self->filter.is_still && is_beyond (self, DEPARTURE_RADIUS);
  if (self->looks_unchanged)
    return FALSE;
  /* The longer it has been missing, the less a quick second look promises. */
  if (self->misses > 0)
    return since_detection >= self->missing_time / 2;
  if (self->id == 0)
    return self->hits < CONFIRM_HITS && since_detection >= self->lifetime / 2;
  return self->filter.has_faltered ||
      ocl_box_filter_get_uncertainty (&self->filter) > WANTED_UNCERTAINTY;
}
