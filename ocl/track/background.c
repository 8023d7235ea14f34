/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/background.h"

#include "ocl/track/photometric.h"
#include "ocl/track/vector.h"
#include "ocl/track/weather.h"

/* A camera is still below the first speed and travels above the second, in diagonals per second.
 * Its fit errs by the third, in pixels. */
#define STILL_SPEED 0.002f
#define TRAVEL_SPEED 0.008f
#define FIT_NOISE 0.05f

/* Seconds over which shake averages out of the camera's course. */
#define COURSE_TIME 0.5f

/* A camera whose course makes up less than this share of its motion only shakes. */
#define STEADY_SHARE 0.5f

/* Seconds after which a still camera is expected to stay so. */
#define SETTLING_TIME 0.2f

/* The picture is asked at this many places each way whether the camera has moved. */
#define PROBES 32

/* The camera is still if this share of the detail stands, which is more than captions and borders
 * make up. Once objects cover the second share of the frame, the third share is enough; and with
 * none at all it is taken to be still for so many seconds more. */
#define STANDING_SHARE 0.25f
#define LARGE_COVER 0.3f
#define STANDING_SHARE_IF_COVERED 0.03f
#define MAX_HIDDEN_TIME 4.0f

/* Detail stands if its pixels are unchanged. They hardly show a camera's motion of less than so
 * many pixels, and then the flow must also be under the second share of that. */
#define CLEAR_CAMERA 1.5f
#define STANDING_MOTION 0.25f

/* The flow follows weather if the pixels refute it at the first share of the probes, and at the
 * second share of as many as bear it out. A camera that really moves stays under a third. */
#define MIN_REFUTED_SHARE 0.01f
#define REFUTED_RATIO 0.5f

/* If all the detail that follows the camera's fit lies within this share of the frame's width, it
 * is one object on a plain background. */
#define LONE_WIDTH 0.45f

/* A camera that drives straight ahead or back may be fitted as still, since what is far stands. It
 * advances if on each side this share of the picture moves outwards or inwards, and the second
 * share of the outermost eighth. At the start only detail counts there, since an object's flow
 * spreads over plain ground. Moving takes a speed in diagonals per second, and a cosine. */
#define ADVANCING_SHARE 0.15f
#define ADVANCING_EDGE_SHARE 0.03f
#define ADVANCING_SPEED 0.008f
#define ADVANCING_COSINE 0.7f

/* The largest motion at a corner of the frame. */
static gfloat
get_extent (const OclAffineMotion *motion, const OclMotionGrid *grid)
{
  gfloat square = 0;

  for (gint i = 0; i < 4; i++) {
    const OclPoint corner = { i & 1 ? (gfloat) grid->width : 0, i & 2 ? (gfloat) grid->height : 0 };
    square = MAX (square, ocl_vector_get_square (ocl_affine_motion_at (motion, corner)));
  }
  return sqrtf (square);
}

typedef struct
{
  OclPoint position, vector;
} Probe;

static inline Probe
get_probe (const OclMotionGrid *grid, gint index)
{
  const gint column = (2 * (index % PROBES) + 1) * grid->columns / (2 * PROBES);
  const gint row = (2 * (index / PROBES) + 1) * grid->rows / (2 * PROBES);

  return (Probe){ ocl_motion_grid_get_position (grid, column, row),
    grid->vectors[row * grid->columns + column] };
}

typedef struct
{
  gfloat standing; /* the share of the detail that keeps its place */
  gfloat moving_width; /* the share of the frame's width over which the rest lies */
} Survey;

static Survey
survey_detail (const OclMotionGrid *grid, const OclLumaHistory *luma)
{
  gint detailed = 0, standing = 0, first = PROBES, last = 0;

  for (gint i = 0; i < PROBES * PROBES; i++) {
    const Probe probe = get_probe (grid, i);
    const OclPoint at = probe.position;
    const gfloat camera = ocl_vector_get_length (ocl_affine_motion_at (&grid->camera, at));

    if (!ocl_photometric_has_detail (luma, at))
      continue;
    detailed++;
    if (ocl_photometric_is_unchanged (luma, at) &&
        (camera > CLEAR_CAMERA ||
            ocl_vector_get_length (probe.vector) <= STANDING_MOTION * camera + FIT_NOISE)) {
      standing++;
    } else {
      first = MIN (first, i % PROBES);
      last = MAX (last, i % PROBES);
    }
  }
  return (Survey){ (gfloat) standing / (gfloat) MAX (detailed, 1),
    first <= last ? (gfloat) (last - first + 1) / PROBES : 1 };
}

/* In either direction. */
static gboolean
is_along (OclPoint vector, OclPoint ray)
{
  const gfloat along = ocl_vector_dot (vector, ray);

  return along * along > ADVANCING_COSINE * ADVANCING_COSINE * ocl_vector_get_square (vector) *
      ocl_vector_get_square (ray);
}

/* The share by which the scene has spread out from the middle; negative if it has drawn in, and 0
 * unless it has on both sides. */
static gfloat
measure_advance (
    const OclMotionGrid *grid, const OclLumaHistory *luma, gfloat elapsed, gboolean was_advancing)
{
  const OclPoint middle = { (gfloat) grid->width / 2, (gfloat) grid->height / 2 };
  const gfloat least = ADVANCING_SPEED * ocl_motion_grid_get_diagonal (grid) * elapsed;
  struct
  {
    gint sides[2], edges[2];
    gfloat sum;
  } ways[2] = { 0 };

  for (gint i = 0; i < PROBES * PROBES; i++) {
    const Probe probe = get_probe (grid, i);
    const OclPoint ray = ocl_vector_subtract (probe.position, middle);
    const gfloat along = ocl_vector_dot (probe.vector, ray);

    if (ocl_vector_get_square (probe.vector) > least * least && is_along (probe.vector, ray)) {
      ways[along > 0].sides[ray.x > 0]++;
      ways[along > 0].edges[ray.x > 0] += fabsf (ray.x) > 0.75f * middle.x &&
          (was_advancing || ocl_photometric_has_detail (luma, probe.position));
      ways[along > 0].sum += along / ocl_vector_get_square (ray);
    }
  }

  const gint way = ways[1].sides[0] + ways[1].sides[1] > ways[0].sides[0] + ways[0].sides[1];

  return (gfloat) MIN (ways[way].sides[0], ways[way].sides[1]) >
              ADVANCING_SHARE * PROBES * PROBES / 2 &&
          (gfloat) MIN (ways[way].edges[0], ways[way].edges[1]) >
              ADVANCING_EDGE_SHARE * PROBES * PROBES / 8
      ? ways[way].sum / (PROBES * PROBES)
      : 0;
}

/* Whether the flow, and with it the camera's fit, follows rain or snow in front of a scene at rest.
 * The pixels do not show those. */
static gboolean
follows_weather (const OclMotionGrid *grid, const OclLumaHistory *luma)
{
  gfloat refuted = 0, confirmed = 0;

  if (luma->flicker < OCL_WEATHER_FLICKER)
    return FALSE;

  for (gint i = 0; i < PROBES * PROBES; i++) {
    const Probe probe = get_probe (grid, i);
    const gint vote = ocl_photometric_vote (luma, probe.position, probe.vector);

    refuted += (gfloat) (vote < 0);
    confirmed += (gfloat) (vote > 0);
  }
  return refuted > MAX (MIN_REFUTED_SHARE * PROBES * PROBES, REFUTED_RATIO * confirmed);
}

/* Whether the camera has stayed still although its fit says otherwise. */
static gboolean
stays_still (OclBackground *self, const OclMotionGrid *grid, const OclLumaHistory *luma,
    gfloat elapsed, gfloat covered)
{
  if (self->still_time < MIN (self->time, SETTLING_TIME))
    return FALSE;

  const Survey survey = survey_detail (grid, luma);
  const gboolean is_covered = covered >= LARGE_COVER;

  if (survey.standing >= (is_covered ? STANDING_SHARE_IF_COVERED : STANDING_SHARE) ||
      survey.moving_width < LONE_WIDTH) {
    self->hidden_time = 0;
    return TRUE;
  }
  self->hidden_time += elapsed;
  return is_covered && self->hidden_time <= MAX_HIDDEN_TIME;
}

static void
follow_camera (
    OclBackground *self, gfloat extent, gfloat advance, gfloat elapsed, gboolean is_still)
{
  const gfloat gain = elapsed / (MIN (self->time, COURSE_TIME) + elapsed);

  for (guint i = 0; i < G_N_ELEMENTS (self->camera.map); i++)
    self->velocity.map[i] += gain * (self->camera.map[i] / elapsed - self->velocity.map[i]);
  self->speed += gain * (extent / elapsed - self->speed);
  self->advance += gain * (advance / elapsed - self->advance);
  self->depth_time = MAX (self->depth_time - elapsed, 0);
  self->time = MIN (self->time + elapsed, COURSE_TIME);
  self->still_time = is_still ? MIN (self->still_time + elapsed, COURSE_TIME) : 0;
}

/* The advance is added as a zoom about the middle. */
static OclAffineMotion
get_course (const OclBackground *self, const OclMotionGrid *grid, gfloat elapsed)
{
  const gboolean is_steady = get_extent (&self->velocity, grid) > STEADY_SHARE * self->speed;
  const gfloat zoom = self->advance * elapsed;
  OclAffineMotion course = { { zoom, 0, -zoom * (gfloat) grid->width / 2, 0, zoom,
      -zoom * (gfloat) grid->height / 2 } };

  for (guint i = 0; is_steady && i < G_N_ELEMENTS (course.map); i++)
    course.map[i] += self->velocity.map[i] * elapsed;
  return course;
}

/* Far scenery has too little parallax for an epipolar fit, which other traffic then decides. So
 * whatever streams past an advancing camera is taken to be at rest. */
static void
add_passing_scenery (OclBackground *self, const OclMotionGrid *grid)
{
  const OclPoint middle = { (gfloat) grid->width / 2, (gfloat) grid->height / 2 };

  for (gint row = 0, i = 0; row < grid->rows; row++) {
    for (gint column = 0; column < grid->columns; column++, i++) {
      const OclPoint ray =
          ocl_vector_subtract (ocl_motion_grid_get_position (grid, column, row), middle);

      if (ocl_vector_dot (grid->vectors[i], ray) * self->advance > 0 &&
          is_along (grid->vectors[i], ray))
        self->motions[i] = grid->vectors[i];
    }
  }
}

void
ocl_background_update (OclBackground *self, const OclMotionGrid *grid, const OclLumaHistory *luma,
    gfloat elapsed, gfloat covered)
{
  const gfloat diagonal = ocl_motion_grid_get_diagonal (grid);
  const gboolean was_advancing = fabsf (self->advance) / 2 > TRAVEL_SPEED;
  const gfloat advance = measure_advance (grid, luma, elapsed, was_advancing);
  gboolean is_still = get_extent (&grid->camera, grid) < STILL_SPEED * diagonal * elapsed;

  self->camera = grid->camera;
  self->course = (OclAffineMotion){ 0 };
  if (was_advancing) {
    is_still = FALSE;
  } else if (is_still) {
    self->hidden_time = 0;
  } else if (stays_still (self, grid, luma, elapsed, covered) || follows_weather (grid, luma)) {
    self->camera = (OclAffineMotion){ 0 };
    is_still = TRUE;
  }
  follow_camera (self, get_extent (&self->camera, grid), advance, elapsed, is_still);

  if (self->motions == NULL)
    self->motions = g_new (OclPoint, OCL_MOTION_GRID_MAX_BLOCKS);

  const OclAffineMotion camera = self->camera;
  OclPoint *motion = self->motions;

  for (gint row = 0; row < grid->rows; row++) {
    for (gint column = 0; column < grid->columns; column++)
      *motion++ = ocl_affine_motion_at (&camera, ocl_motion_grid_get_position (grid, column, row));
  }

  if (was_advancing ||
      (self->still_time < SETTLING_TIME && self->speed > TRAVEL_SPEED * diagonal)) {
    self->course = get_course (self, grid, elapsed);
    if (self->parallax == NULL)
      self->parallax = ocl_parallax_new ();
    if (ocl_parallax_find (self->parallax, grid, &self->course, self->motions))
      self->depth_time = COURSE_TIME;
    if (was_advancing && self->depth_time > 0)
      add_passing_scenery (self, grid);
  }
}

void
ocl_background_wait (OclBackground *self, gfloat elapsed)
{
  self->camera = (OclAffineMotion){ 0 };
  follow_camera (self, 0, 0, elapsed, TRUE);
}

void
ocl_background_reset (OclBackground *self)
{
  *self = (OclBackground){ .motions = self->motions, .parallax = self->parallax };
}

void
ocl_background_clear (OclBackground *self)
{
  g_free (self->motions);
  ocl_parallax_free (self->parallax);
  *self = (OclBackground){ 0 };
}
