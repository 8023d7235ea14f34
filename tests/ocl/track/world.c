/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/track/world.h"

#define WIDTH TEST_WORLD_WIDTH
#define HEIGHT TEST_WORLD_HEIGHT
#define WEAK_SCORE 0.3f

void
test_world_clear (TestWorld *world)
{
  g_clear_pointer (&world->tracker, ocl_object_tracker_free);
  g_clear_pointer (&world->random, g_rand_free);
  g_free (world->vectors);
  g_free (world->pixels);
}

static const TestActor *
find_actor_at (const TestWorld *world, gfloat x, gfloat y)
{
  for (gint i = TEST_WORLD_ACTORS - 1; i >= 0; i--) {
    const OclBounds box = world->actors[i].box;

    if (x >= box.left && x < box.right && y >= box.top && y < box.bottom)
      return &world->actors[i];
  }
  return NULL;
}

static void
draw_field (TestWorld *world)
{
  const gint size = world->grid_size > 0 ? world->grid_size : 4;
  gfloat *vector = world->vectors;

  world->field = (OclField){ WIDTH, HEIGHT, WIDTH / size, HEIGHT / size, 0, 0, (gfloat) size,
    (gfloat) size, world->vectors, NULL, { 1, 0, world->pan.x, 0, 1, world->pan.y },
    world->on_reference, TRUE };
  for (gint y = size / 2; y < HEIGHT; y += size) {
    for (gint x = size / 2; x < WIDTH; x += size, vector += 2) {
      const TestActor *actor = find_actor_at (world, (gfloat) x, (gfloat) y);

      vector[0] = world->pan.x;
      vector[1] = world->pan.y;
      if (actor != NULL) {
        const OclPoint centre = ocl_bounds_get_centre (actor->box);

        vector[0] += actor->step.x + actor->growth * ((gfloat) x - centre.x);
        vector[1] += actor->step.y + actor->growth * ((gfloat) y - centre.y);
      }
    }
  }
}

/* At a quarter of the size, which the picture's subsampling hides. */
static void
draw_picture (TestWorld *world)
{
  static const guint8 ground[3] = { 128, 128, 128 };
  guint8 *pixel = world->pixels;

  world->picture = (OclPicture){ .width = WIDTH, .height = HEIGHT };
  for (guint c = 0; c < 3; c++)
    world->picture.components[c] = (OclPictureComponent){ pixel + c, 3 * WIDTH / 4, 3, 2, 2 };
  for (gint y = 2; y < HEIGHT; y += 4) {
    for (gint x = 2; x < WIDTH; x += 4, pixel += 3) {
      const TestActor *actor = find_actor_at (world, (gfloat) x, (gfloat) y);

      memcpy (pixel, actor != NULL ? actor->color : ground, 3);
    }
  }
}

static void
move_actors (TestWorld *world)
{
  for (guint i = 0; i < TEST_WORLD_ACTORS; i++) {
    TestActor *actor = &world->actors[i];
    const OclBounds box =
        ocl_bounds_move (actor->box, actor->step.x + world->pan.x, actor->step.y + world->pan.y);
    const gfloat x = actor->growth * (box.right - box.left) / 2;
    const gfloat y = actor->growth * (box.bottom - box.top) / 2;

    actor->box = (OclBounds){ box.left - x, box.top - y, box.right + x, box.bottom + y };
  }
}

void
test_world_step (TestWorld *world)
{
  gboolean is_moving = world->pan.x != 0 || world->pan.y != 0;

  if (world->vectors == NULL) {
    world->vectors = g_new (gfloat, (gsize) 2 * WIDTH * HEIGHT);
    world->pixels = g_malloc ((gsize) 3 * WIDTH * HEIGHT / 16);
  }
  for (guint i = 0; i < TEST_WORLD_ACTORS; i++) {
    const TestActor *actor = &world->actors[i];

    is_moving |= actor->step.x != 0 || actor->step.y != 0 || actor->growth != 0;
  }
  if (is_moving || !world->is_drawn) {
    if (world->on_reference)
      draw_field (world);
    move_actors (world);
    if (!world->on_reference)
      draw_field (world);
    draw_picture (world);
  }
  world->is_drawn = !is_moving;
  world->frame++;
}

static gfloat
shake (TestWorld *world, gfloat edge)
{
  return edge + world->jitter * (gfloat) g_rand_double_range (world->random, -1, 1);
}

static void
detect (TestWorld *world)
{
  world->n_observations = 0;
  for (guint i = 0; i < TEST_WORLD_ACTORS; i++) {
    const TestActor *actor = &world->actors[i];
    OclBounds box = actor->box;
    gfloat hidden = 0;

    for (guint front = i + 1; front < TEST_WORLD_ACTORS; front++)
      hidden += ocl_bounds_get_area (ocl_bounds_intersect (box, world->actors[front].box));
    if (actor->score == 0 || hidden > ocl_bounds_get_area (box) / 2)
      continue;
    box.left = shake (world, box.left);
    box.top = shake (world, box.top);
    box.right = shake (world, box.right);
    box.bottom = shake (world, box.bottom);
    world->observations[world->n_observations++] = (OclObservation){ box, actor->score, actor->type,
      (gint) actor->type, actor->score < WEAK_SCORE };
  }
}

void
test_world_run (TestWorld *world, guint count)
{
  const gfloat elapsed = 1 / (world->rate > 0 ? world->rate : 25);

  if (world->tracker == NULL) {
    world->tracker = ocl_object_tracker_new ();
    world->random = g_rand_new_with_seed (1);
  }
  while (count-- > 0) {
    const guint frame = world->frame, interval = MAX (world->interval, 1);
    const gboolean looks = frame % interval == 0;

    test_world_step (world);
    if (looks && world->lag == 0)
      detect (world);

    const OclTrackerInput input = {
      .width = WIDTH,
      .height = HEIGHT,
      .elapsed = elapsed,
      .timestamp = frame,
      .picture = &world->picture,
      .field = world->has_no_flow ? NULL : &world->field,
      .field_span = elapsed,
      .is_detected = frame >= world->lag && (frame - world->lag) % interval == 0,
      .observations = world->observations,
      .n_observations = world->n_observations,
      .lag = (gfloat) world->lag * elapsed,
    };

    world->objects =
        ocl_object_tracker_update (world->tracker, &input, &OCL_OBJECT_TRACKER_DEFAULTS);
    if (looks && world->lag > 0)
      detect (world);
  }
}

OclTrackedObject
test_world_find (const TestWorld *world, guint actor, gfloat *iou)
{
  OclTrackedObject best = { 0 };
  gfloat best_iou = 0;

  for (guint i = 0; i < world->objects->len; i++) {
    const OclTrackedObject *object = &g_array_index (world->objects, OclTrackedObject, i);
    const gfloat overlap = ocl_bounds_get_iou (object->box, world->actors[actor].box);

    if (!object->is_hidden && overlap > best_iou) {
      best = *object;
      best_iou = overlap;
    }
  }
  if (iou != NULL)
    *iou = best_iou;
  return best;
}
