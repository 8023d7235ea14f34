/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/adaptive-interval.h"

/* Motion is watched in cells of 3 x 3 points. The points lie about as close as a detector's
 * smallest objects are wide. One point alone is noise. */
#define COLUMNS 32
#define ROWS 24
#define SIDE 3
#define MIN_MOVING_POINTS 3

/* A point moves if it shifts by more than the flow's error in pixels, and by more than this share
 * of the camera's shift, which parallax accounts for. Without flow, its luma must change by more
 * than noise and flicker do. */
#define MIN_SHIFT 0.5f
#define PARALLAX 0.5f
#define MIN_LUMA_CHANGE 20

/* Motion is new where there was none nearby for this many seconds. So a walker who goes on, or a
 * tree in the wind, is not. */
#define MOTION_MEMORY 2.0f

/* Seconds between runs. The shortest also holds for new motion and requests, and bounds the cost of
 * rain. A moving camera brings things into view that need not move themselves. */
#define SHORTEST_GAP 0.09f
#define UNTRACKED_GAP 0.2f
#define PANNING_GAP 0.5f
#define TRACKED_GAP 1.0f
#define STILL_GAP 5.0f

/* A tracker speaks every second. After this many of silence it is gone. */
#define TRACKER_TIMEOUT 3.0f

/* All times stop counting here. */
#define LONG_AGO 100.0f

struct _OclAdaptiveInterval
{
  gfloat since_run, since_new_motion, since_tracker;
  gboolean is_urgent, has_moved, has_panned; /* since the last run */

  gfloat still_time[ROWS + 2][COLUMNS + 2]; /* since motion in each cell; with a border */
  gboolean has_luma;
  guint8 luma[ROWS * SIDE][COLUMNS * SIDE];
};

/* The number of moving points in each cell. */
typedef guint8 Counts[ROWS][COLUMNS];

OclAdaptiveInterval *
ocl_adaptive_interval_new (void)
{
  OclAdaptiveInterval *self = g_new0 (OclAdaptiveInterval, 1);

  self->since_tracker = LONG_AGO;
  ocl_adaptive_interval_reset (self);
  return self;
}

void
ocl_adaptive_interval_free (OclAdaptiveInterval *self)
{
  g_free (self);
}

void
ocl_adaptive_interval_reset (OclAdaptiveInterval *self)
{
  self->since_run = self->since_new_motion = LONG_AGO;
  self->has_luma = FALSE;
  for (guint row = 0; row < ROWS + 2; row++) {
    for (guint column = 0; column < COLUMNS + 2; column++)
      self->still_time[row][column] = LONG_AGO;
  }
}

static OclPoint
get_point (guint column, guint row, gint width, gint height)
{
  return (OclPoint){ ((gfloat) column + 0.5f) * (gfloat) width / (COLUMNS * SIDE),
    ((gfloat) row + 0.5f) * (gfloat) height / (ROWS * SIDE) };
}

static void
count_moving (OclAdaptiveInterval *self, const OclField *field, Counts counts)
{
  for (guint row = 0; row < ROWS * SIDE; row++) {
    for (guint column = 0; column < COLUMNS * SIDE; column++) {
      const OclPoint point = get_point (column, row, field->width, field->height);
      const OclPoint camera = ocl_camera_get_motion (field->camera, point);
      const gfloat *vector = &field->vectors[2 * ocl_field_get_cell (field, point.x, point.y)];
      const gfloat x = vector[0] - camera.x, y = vector[1] - camera.y;
      const gfloat pan = camera.x * camera.x + camera.y * camera.y;

      counts[row / SIDE][column / SIDE] +=
          x * x + y * y > MIN_SHIFT * MIN_SHIFT + PARALLAX * PARALLAX * pan;
      self->has_panned |= pan > MIN_SHIFT * MIN_SHIFT;
    }
  }
}

static void
count_changed (OclAdaptiveInterval *self, const OclPicture *picture, Counts counts)
{
  for (guint row = 0; row < ROWS * SIDE; row++) {
    for (guint column = 0; column < COLUMNS * SIDE; column++) {
      const OclPoint point = get_point (column, row, picture->width, picture->height);
      guint8 yuv[3];

      ocl_picture_read (picture, (gint) point.x, (gint) point.y, yuv);

      /* A point keeps its luma until that has changed enough, so that slow motion adds up. */
      const gboolean has_changed = ABS (yuv[0] - self->luma[row][column]) > MIN_LUMA_CHANGE;

      if (has_changed || !self->has_luma)
        self->luma[row][column] = yuv[0];
      /* Only an object's edges change, so each point counts for more. */
      counts[row / SIDE][column / SIDE] += has_changed && self->has_luma ? 2 : 0;
    }
  }
}

static gboolean
was_still_around (const OclAdaptiveInterval *self, guint row, guint column)
{
  for (guint i = 0; i < 9; i++) {
    if (self->still_time[row + i / 3][column + i % 3] < MOTION_MEMORY)
      return FALSE;
  }
  return TRUE;
}

static gfloat
add_time (gfloat time, gfloat elapsed)
{
  return MIN (time + elapsed, LONG_AGO);
}

static void
watch_motion (OclAdaptiveInterval *self, gfloat elapsed, Counts counts)
{
  for (guint row = 0; row < ROWS; row++) {
    for (guint column = 0; column < COLUMNS; column++) {
      if (counts[row][column] < MIN_MOVING_POINTS)
        continue;
      self->has_moved = TRUE;
      if (was_still_around (self, row, column)) {
        self->is_urgent = TRUE;
        self->since_new_motion = 0;
      }
    }
  }
  for (guint row = 0; row < ROWS; row++) {
    for (guint column = 0; column < COLUMNS; column++) {
      gfloat *time = &self->still_time[row + 1][column + 1];

      *time = counts[row][column] >= MIN_MOVING_POINTS ? 0 : add_time (*time, elapsed);
    }
  }
}

static gfloat
get_gap (const OclAdaptiveInterval *self)
{
  if (self->is_urgent)
    return SHORTEST_GAP;
  if (!self->has_moved && !self->has_panned)
    return STILL_GAP;
  if (self->since_tracker > TRACKER_TIMEOUT)
    return UNTRACKED_GAP;

  /* What has just begun to come into view may be recognised only a little later. */
  const gfloat longest = self->has_panned ? PANNING_GAP : TRACKED_GAP;

  return CLAMP (self->since_new_motion / 2, UNTRACKED_GAP, longest);
}

gboolean
ocl_adaptive_interval_advance (OclAdaptiveInterval *self, gfloat elapsed, const OclField *field,
    const OclPicture *picture, OclTrackerNews news)
{
  Counts counts = { 0 };

  self->since_run = add_time (self->since_run, elapsed);
  self->since_new_motion = add_time (self->since_new_motion, elapsed);
  self->since_tracker = news != OCL_TRACKER_SILENT ? 0 : add_time (self->since_tracker, elapsed);
  self->is_urgent |= news == OCL_TRACKER_WANTS_DETECTION;

  if (field != NULL)
    count_moving (self, field, counts);
  else if (picture != NULL)
    count_changed (self, picture, counts);
  else
    self->has_moved = TRUE;
  self->has_luma = field == NULL && picture != NULL;
  watch_motion (self, elapsed, counts);
  return self->since_run + elapsed / 4 >= get_gap (self);
}

void
ocl_adaptive_interval_note_run (OclAdaptiveInterval *self)
{
  self->since_run = 0;
  self->is_urgent = self->has_moved = self->has_panned = FALSE;
}
