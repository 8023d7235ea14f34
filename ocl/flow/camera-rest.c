/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera that starts to move takes the whole picture along at once, while a thing fills the view
 * no faster than its edges travel. */
#include "ocl/flow/camera-rest.h"

#include "ocl/image/field.h"

#include <math.h>
#include <string.h>

/* In pixels per frame: what stands, and the least speed of a thing that is told from the camera. */
#define STILL_SPEED 0.25f
#define THING_SPEED 0.5f
/* One frame may be a repeated one. */
#define MIN_STILL_FRAMES 2
/* A thing that comes nearer grows on all sides: by this many edges' worth of its mean speed. */
#define EDGES 3
/* What the cover may gain in a frame at any speed, and at most; and what it loses. */
#define MIN_GROWTH 0.01f
#define MAX_GROWTH 0.3f
#define DECAY 0.02f
/* Shares are counted on a few hundred points, of which a thing's blank parts have none. */
#define SLACK 0.2f
/* More than captions and logos take. So much of the detail cannot stand if the camera turns. */
#define BACKGROUND_SHARE 0.3f
/* With less in sight, a camera that has begun to move must be believed in the end. */
#define VISIBLE_SHARE 0.15f
#define MAX_BLIND_FRAMES 90

/* Of the points that have real detail. */
typedef struct
{
  gfloat moving; /* the share that moves */
  gfloat speed; /* their mean speed */
  gfloat contrary; /* the share that stands where the fitted camera moves */
} Census;

static gfloat
get_camera_speed (const gfloat camera[6], gfloat x, gfloat y)
{
  const OclPoint motion = ocl_camera_get_motion (camera, (OclPoint){ x, y });

  return sqrtf (motion.x * motion.x + motion.y * motion.y);
}

static Census
take_census (const OclCameraPoint *points, guint n_points, const gfloat camera[6])
{
  gfloat count = 0, moving = 0, speeds = 0, contrary = 0;

  for (const OclCameraPoint *point = points; point < points + n_points; point++) {
    const gfloat speed = sqrtf (point->u * point->u + point->v * point->v);

    if (point->confidence <= OCL_GUESS_CONFIDENCE)
      continue;
    count++;
    if (speed >= STILL_SPEED) {
      moving++;
      speeds += speed;
    } else if (get_camera_speed (camera, point->x, point->y) > 2 * THING_SPEED) {
      contrary++;
    }
  }
  return (Census){ moving / MAX (count, 1), speeds / MAX (moving, 1), contrary / MAX (count, 1) };
}

static gboolean
is_still (const gfloat camera[6], gint width, gint height)
{
  for (gint corner = 0; corner < 4; corner++) {
    if (get_camera_speed (
            camera, (gfloat) (corner % 2 * width), corner < 2 ? 0 : (gfloat) height) >= STILL_SPEED)
      return FALSE;
  }
  return TRUE;
}

void
ocl_camera_rest_update (OclCameraRest *rest, const OclCameraPoint *points, guint n_points,
    gint width, gint height, gfloat camera[6])
{
  static const gfloat identity[6] = { 1, 0, 0, 0, 1, 0 };
  const Census census = take_census (points, n_points, camera);
  const gfloat swept = EDGES * census.speed * (1 / (gfloat) width + 1 / (gfloat) height);
  const gfloat reach = rest->cover + CLAMP (swept, MIN_GROWTH, MAX_GROWTH);

  if (is_still (camera, width, height)) {
    rest->blind_frames = 0;
    rest->cover = MAX (census.moving, rest->cover - DECAY);
  } else {
    const gboolean is_thing = census.contrary >= BACKGROUND_SHARE ||
        (census.speed >= THING_SPEED && census.moving <= reach + SLACK);

    rest->blind_frames = 1 - census.moving < VISIBLE_SHARE ? rest->blind_frames + 1 : 0;
    if (!is_thing || rest->still_frames < MIN_STILL_FRAMES ||
        rest->blind_frames > MAX_BLIND_FRAMES) {
      *rest = (OclCameraRest){ 0 };
      return;
    }
    memcpy (camera, identity, sizeof identity);
    rest->cover = CLAMP (census.moving, rest->cover - DECAY, reach);
  }
  rest->still_frames = MIN (rest->still_frames + 1, MIN_STILL_FRAMES);
}
