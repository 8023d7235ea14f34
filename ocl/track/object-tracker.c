/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/object-tracker.h"

#include "ocl/track/assignment.h"
#include "ocl/track/frame-history.h"
#include "ocl/track/object-track.h"
#include "ocl/track/object-tuning.h"

#include <math.h>

/* Frames are kept for this many seconds until a result has shown how late results are. From then on
 * they are kept for a multiple of the lag, which falls slowly when results come sooner. */
#define FIRST_HISTORY 8.0f
#define HISTORY_MARGIN 3.0f
#define HISTORY_MEMORY 0.9f

/* An area holds a box from this share on. The rest allows for rounding. */
#define SEARCHED_COVER 0.99f

/* Where a track was on a past frame. */
typedef struct
{
  guint64 serial;
  OclBoxFilter filter;
  OclBounds last_box;
} Place;

struct _OclObjectTracker
{
  GArray *tracks; /* OclObjectTrack */
  GArray *objects; /* OclTrackedObject */
  gint last_id;
  guint64 last_serial;
  gboolean has_result;
  gfloat since_detection;
  gboolean wants_detection;

  OclFrameHistory *history;
  gfloat history_duration;

  /* Kept only for their memory */
  GArray *candidates, *pairs;
};

#define TRACKS(self) ((OclObjectTrack *) (self)->tracks->data)
#define PAIRS(self) ((OclPair *) (self)->pairs->data)
#define CANDIDATES(self) ((OclCandidate *) (self)->candidates->data)

OclObjectTracker *
ocl_object_tracker_new (void)
{
  OclObjectTracker *self = g_new0 (OclObjectTracker, 1);

  self->tracks = g_array_new (FALSE, FALSE, sizeof (OclObjectTrack));
  self->objects = g_array_new (FALSE, FALSE, sizeof (OclTrackedObject));
  self->candidates = g_array_new (FALSE, FALSE, sizeof (OclCandidate));
  self->pairs = g_array_new (FALSE, FALSE, sizeof (OclPair));
  self->history = ocl_frame_history_new ();
  self->history_duration = FIRST_HISTORY;
  return self;
}

void
ocl_object_tracker_free (OclObjectTracker *self)
{
  g_array_unref (self->tracks);
  g_array_unref (self->objects);
  g_array_unref (self->candidates);
  g_array_unref (self->pairs);
  ocl_frame_history_free (self->history);
  g_free (self);
}

void
ocl_object_tracker_reset (OclObjectTracker *self)
{
  g_array_set_size (self->tracks, 0);
  ocl_frame_history_clear (self->history);
  self->since_detection = 0;
}

/* Motion */

static gfloat
get_covered_share (OclBounds box, OclBounds cover)
{
  return ocl_bounds_get_area (ocl_bounds_intersect (box, cover)) /
      MAX (ocl_bounds_get_area (box), 1);
}

/* Of two things on the ground, the one whose box ends lower is nearer. That does not hold for a
 * rider and a bicycle, so it counts only within a type. And one that the detector has missed is
 * behind one that it has found. */
static gboolean
is_in_front (const OclObjectTrack *front, OclBounds front_box, const OclObjectTrack *back,
    OclBounds back_box)
{
  if (front->misses > 0 || (front->id == 0 && back->id != 0))
    return FALSE;
  return back->misses > 0 ||
      (front->votes[0].type == back->votes[0].type && front_box.bottom > back_box.bottom);
}

static void
find_occluders (OclObjectTracker *self)
{
  g_autofree OclBounds *boxes = g_new (OclBounds, self->tracks->len);

  for (guint i = 0; i < self->tracks->len; i++) {
    boxes[i] = ocl_box_filter_get_box (&TRACKS (self)[i].filter);
    TRACKS (self)[i].occluders.count = 0;
  }
  ocl_find_overlaps (boxes, self->tracks->len, boxes, self->tracks->len, self->pairs);
  for (guint i = 0; i < self->pairs->len; i++) {
    const guint back = PAIRS (self)[i].first, front = PAIRS (self)[i].second;
    OclOccluders *occluders = &TRACKS (self)[back].occluders;

    if (occluders->count < OCL_MAX_OCCLUDERS &&
        is_in_front (&TRACKS (self)[front], boxes[front], &TRACKS (self)[back], boxes[back]) &&
        get_covered_share (boxes[back], boxes[front]) > MIN_COVER)
      occluders->boxes[occluders->count++] = boxes[front];
  }
}

/* Frames that were lost after the flow was measured: the camera is taken to have kept its pace. */
static void
bridge_gap (OclObjectTracker *self, const OclFlowStep *step)
{
  static const gfloat still[6] = { 1, 0, 0, 0, 1, 0 };
  const gfloat gap = step->elapsed - step->field_span;
  gfloat camera[6];

  for (guint i = 0; i < 6; i++)
    camera[i] = still[i] + (step->field->camera[i] - still[i]) * gap / step->field_span;
  for (guint i = 0; i < self->tracks->len; i++)
    ocl_object_track_advance (&TRACKS (self)[i], gap, camera, NULL);
}

static void
move_tracks (OclObjectTracker *self, const OclFlowStep *step)
{
  find_occluders (self);
  if (step->field == NULL) {
    for (guint i = 0; i < self->tracks->len; i++)
      ocl_object_track_advance (&TRACKS (self)[i], step->elapsed, NULL, NULL);
    return;
  }
  if (step->field_span < step->elapsed)
    bridge_gap (self, step);

  g_autofree OclBoxQuery *queries = g_new (OclBoxQuery, self->tracks->len);
  g_autofree OclBoxFlow *flows = g_new (OclBoxFlow, self->tracks->len);

  for (guint i = 0; i < self->tracks->len; i++) {
    ocl_box_filter_get_query (&TRACKS (self)[i].filter, step->field_span, &queries[i]);
    queries[i].occluders = TRACKS (self)[i].occluders;
  }
  ocl_box_flow_measure (step->field, queries, flows, self->tracks->len);
  for (guint i = 0; i < self->tracks->len; i++)
    ocl_object_track_advance (&TRACKS (self)[i], step->field_span, step->field->camera, &flows[i]);
}

/* Detections */

static OclBounds
get_frame (const OclTrackerInput *input)
{
  return (OclBounds){ 0, 0, (gfloat) input->width, (gfloat) input->height };
}

static void
collect_candidates (OclObjectTracker *self, const OclTrackerInput *input)
{
  guint count = 0;

  g_array_set_size (self->candidates, MIN (input->n_observations, OCL_MAX_OBJECTS));
  for (guint i = 0; i < input->n_observations && count < self->candidates->len; i++) {
    count += ocl_candidate_init (
        &CANDIDATES (self)[count], &input->observations[i], (gint) i, get_frame (input));
  }
  g_array_set_size (self->candidates, count);
}

static const OclCandidate *
describe (OclObjectTracker *self, OclCandidate *candidate, const OclPicture *picture)
{
  if (!candidate->is_described && picture != NULL)
    ocl_appearance_describe (&candidate->appearance, picture, candidate->observation.box,
        &(OclOccluders){ 0 }, self->tracks->len);
  candidate->is_described = TRUE;
  return candidate;
}

/* Sets each candidate's entry of @owners to its track, or to -1. */
static void
associate (OclObjectTracker *self, const OclPicture *picture, gint *owners)
{
  const guint n_candidates = self->candidates->len;
  g_autofree OclBounds *gates = g_new (OclBounds, self->tracks->len);
  g_autofree OclBounds *centres = g_new (OclBounds, n_candidates);

  for (guint i = 0; i < n_candidates; i++) {
    const OclPoint centre = ocl_bounds_get_centre (CANDIDATES (self)[i].observation.box);

    centres[i] = ocl_bounds_include (OCL_NO_BOUNDS, centre, (OclPoint){ 1, 1 });
  }
  for (guint i = 0; i < self->tracks->len; i++)
    gates[i] = ocl_box_filter_get_gate (&TRACKS (self)[i].filter);
  ocl_find_overlaps (gates, self->tracks->len, centres, n_candidates, self->pairs);

  for (guint i = 0; i < self->pairs->len; i++) {
    OclPair *pair = &PAIRS (self)[i];
    OclCandidate *candidate = &CANDIDATES (self)[pair->second];

    pair->gain = ocl_object_track_get_gain (
        &TRACKS (self)[pair->first], describe (self, candidate, picture));
  }
  ocl_assign (PAIRS (self), self->pairs->len, owners, n_candidates);
}

/* Detectors often give one object a second box: a part of it, or the same under another label. */
static gboolean
is_duplicate (const OclObservation *seen, const OclObservation *other)
{
  return ocl_bounds_get_iou (seen->box, other->box) > DUPLICATE_IOU ||
      (seen->type == other->type && seen->score < other->score &&
          get_covered_share (seen->box, other->box) > DUPLICATE_COVER);
}

static void
start_tracks (
    OclObjectTracker *self, const OclPicture *picture, guint64 timestamp, const gint *owners)
{
  const guint n_candidates = self->candidates->len;
  g_autofree OclBounds *boxes = g_new (OclBounds, n_candidates);
  g_autofree OclBounds *new_boxes = g_new (OclBounds, n_candidates);
  g_autofree guint *new_ones = g_new (guint, n_candidates);
  guint n_new = 0;

  for (guint i = 0; i < n_candidates; i++) {
    boxes[i] = CANDIDATES (self)[i].observation.box;
    if (owners[i] < 0 && !CANDIDATES (self)[i].observation.is_weak) {
      new_boxes[n_new] = boxes[i];
      new_ones[n_new++] = i;
    }
  }
  ocl_find_overlaps (new_boxes, n_new, boxes, n_candidates, self->pairs);

  for (guint n = 0, p = 0; n < n_new && self->tracks->len < OCL_MAX_OBJECTS; n++) {
    OclCandidate *candidate = &CANDIDATES (self)[new_ones[n]];
    const OclObservation *seen = &candidate->observation;
    gboolean is_second = FALSE;
    OclObjectTrack track;

    for (; p < self->pairs->len && PAIRS (self)[p].first == n; p++) {
      const guint index = PAIRS (self)[p].second;
      const OclObservation *other = &CANDIDATES (self)[index].observation;
      const gboolean comes_first = owners[index] >= 0 || other->score > seen->score ||
          (other->score == seen->score && index < new_ones[n]);

      is_second |= comes_first && is_duplicate (seen, other);
    }
    if (is_second)
      continue;

    ocl_object_track_init (&track, describe (self, candidate, picture));
    track.serial = ++self->last_serial;
    track.first_timestamp = timestamp;
    g_array_append_val (self->tracks, track);
  }
}

/* A detector leaves out a bystander that the edge of its area cuts. */
static gboolean
was_searched (const OclObjectTrack *track, const OclTrackerInput *input)
{
  const OclBounds box =
      ocl_bounds_intersect (ocl_box_filter_get_box (&track->filter), get_frame (input));

  for (guint i = 0; i < input->n_areas; i++) {
    if (get_covered_share (box, input->areas[i]) > SEARCHED_COVER)
      return TRUE;
  }
  return !input->is_partial;
}

static void
take_detection (OclObjectTracker *self, const OclTrackerInput *input, const OclPicture *picture)
{
  collect_candidates (self, input);

  g_autofree gint *owners = g_new (gint, self->candidates->len);

  associate (self, picture, owners);
  for (guint i = 0; i < self->candidates->len; i++) {
    if (owners[i] >= 0)
      ocl_object_track_hit (&TRACKS (self)[owners[i]], &CANDIDATES (self)[i]);
  }
  for (guint i = 0; i < self->tracks->len; i++) {
    OclObjectTrack *track = &TRACKS (self)[i];
    const gboolean is_searched = was_searched (track, input);

    /* What stands is where it was until someone looks. What moves should have drawn a search. */
    if (track->observation >= 0 ||
        (!is_searched && track->misses == 0 && ocl_object_track_may_be_resting (track)))
      continue;

    OclAppearance appearance = { 0 };

    if (ocl_object_track_may_be_resting (track) && picture != NULL)
      ocl_appearance_describe (&appearance, picture, ocl_box_filter_get_box (&track->filter),
          &track->occluders, self->tracks->len);
    ocl_object_track_miss (track, &appearance, is_searched);
  }
  start_tracks (self, picture, input->timestamp, owners);
  self->since_detection = 0;
}

/* Late detections */

static void
save_places (const OclObjectTracker *self, GByteArray *notes)
{
  Place *places = (Place *) g_byte_array_set_size (notes, self->tracks->len * sizeof (Place))->data;

  for (guint i = 0; i < self->tracks->len; i++) {
    const OclObjectTrack *track = &TRACKS (self)[i];

    places[i] = (Place){ track->serial, track->filter, track->last_box };
  }
}

static void
restore_places (OclObjectTracker *self, const GByteArray *notes)
{
  const Place *places = (const Place *) notes->data;

  for (guint i = 0, t = 0; i < notes->len / sizeof (Place) && t < self->tracks->len; i++) {
    OclObjectTrack *track = &TRACKS (self)[t];

    if (places[i].serial == track->serial) {
      track->filter = places[i].filter;
      track->last_box = places[i].last_box;
      t++;
    }
  }
}

/* Goes back to the frame that the detector saw, takes its result there, and moves all boxes through
 * the flow since then once more. */
static void
take_late_detection (OclObjectTracker *self, const OclTrackerInput *input, guint age)
{
  const OclPastFrame *past = ocl_frame_history_get (self->history, age);

  restore_places (self, past->notes);
  take_detection (self, input, past->picture);
  save_places (self, past->notes);
  while (age-- > 0) {
    past = ocl_frame_history_get (self->history, age);
    move_tracks (self, &past->step);
    save_places (self, past->notes);
  }
}

/* Results */

static OclTrackedObject
get_object (const OclObjectTrack *track, gfloat elapsed, OclBounds frame)
{
  const OclBounds box = ocl_box_filter_get_box (&track->filter);
  const gboolean is_hidden = ocl_object_track_is_hidden (track, frame);
  const OclPoint own = { track->filter.x.velocity * elapsed, track->filter.y.velocity * elapsed };

  return (OclTrackedObject){
    .id = track->id,
    .is_hidden = is_hidden,
    .is_stationary = track->is_stationary,
    .box = is_hidden ? box : ocl_bounds_intersect (box, frame),
    .type = track->votes[0].type,
    .index = track->votes[0].index,
    .score = track->score,
    .observation = track->observation,
    .velocity = { own.x + track->camera_motion.x, own.y + track->camera_motion.y },
    .relative_velocity = own,
    .age = track->age,
    .first_timestamp = track->first_timestamp,
  };
}

static void
finish_frame (
    OclObjectTracker *self, gfloat elapsed, OclBounds frame, const OclObjectTrackerParams *params)
{
  guint n_tracks = 0, n_objects = 0;

  g_array_set_size (self->objects, self->tracks->len);
  self->since_detection += elapsed;
  self->wants_detection = FALSE;
  for (guint i = 0; i < self->tracks->len; i++) {
    OclObjectTrack *track = &TRACKS (self)[i];

    if (!ocl_object_track_finish_frame (track, elapsed, frame, params))
      continue;
    if (track->id == 0 && ocl_object_track_is_confirmed (track, params))
      track->id = self->last_id = self->last_id % G_MAXINT + 1;
    if (track->id != 0)
      g_array_index (self->objects, OclTrackedObject, n_objects++) =
          get_object (track, elapsed, frame);
    self->wants_detection |= ocl_object_track_wants_detection (track, self->since_detection);
    track->age += track->age < G_MAXUINT;
    track->observation = -1;
    if (n_tracks++ != i)
      TRACKS (self)[n_tracks - 1] = *track;
  }
  g_array_set_size (self->tracks, n_tracks);
  g_array_set_size (self->objects, n_objects);
}

/* The field may come from anywhere. Written so that NaN fails. */
static gboolean
is_plausible (const OclField *field)
{
  for (guint i = 0; i < 6; i++) {
    if (!(fabsf (field->camera[i]) <= (i % 3 == 2 ? (gfloat) (field->width + field->height) : 2)))
      return FALSE;
  }
  return TRUE;
}

gboolean
ocl_object_tracker_needs_picture (const OclObjectTracker *self)
{
  return self->history_duration > 0;
}

const GArray *
ocl_object_tracker_update (
    OclObjectTracker *self, const OclTrackerInput *input, const OclObjectTrackerParams *params)
{
  const OclField *field = input->field != NULL && is_plausible (input->field) ? input->field : NULL;
  const OclFlowStep step = { input->elapsed, field, MIN (input->field_span, input->elapsed) };
  const gboolean is_late = input->is_detected && input->lag >= input->elapsed / 2;

  if (is_late)
    self->history_duration =
        MAX (HISTORY_MARGIN * input->lag, HISTORY_MEMORY * self->history_duration);
  else if (input->is_detected || (!self->has_result && self->since_detection > FIRST_HISTORY))
    self->history_duration = 0;
  if (self->history_duration > 0)
    ocl_frame_history_add (self->history, &step, input->picture, self->history_duration);
  else
    ocl_frame_history_clear (self->history);

  const gint age = is_late ? ocl_frame_history_find (self->history, input->lag) : -1;

  if (age > 0) {
    take_late_detection (self, input, age);
  } else {
    move_tracks (self, &step);
    if (input->is_detected && !is_late)
      take_detection (self, input, input->picture);
    if (self->history_duration > 0)
      save_places (self, ocl_frame_history_get (self->history, 0)->notes);
  }
  self->has_result |= input->is_detected;
  finish_frame (self, input->elapsed, get_frame (input), params);
  return self->objects;
}

gboolean
ocl_object_tracker_wants_detection (const OclObjectTracker *self)
{
  return self->wants_detection;
}
