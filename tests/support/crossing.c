/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/crossing.h"

/* A power of two, and so large that its repeats are no nearer match than the truth. */
#define TEXTURE_SIDE 1024

/* The luma of the rig's scene, and after it as much noise of unit variance, times 16. */
static const guint8 *
get_texture (void)
{
  static guint8 texture[2][TEXTURE_SIDE * TEXTURE_SIDE];
  static gboolean is_made;

  if (!is_made) {
    g_autoptr (GRand) random = g_rand_new_with_seed (1);
    GstVideoInfo info;

    gst_video_info_set_format (&info, GST_VIDEO_FORMAT_GRAY8, TEXTURE_SIDE, TEXTURE_SIDE);
    g_autoptr (GstBuffer) buffer = test_scene_new_frame (&info, 0);
    gst_buffer_extract (buffer, 0, texture[0], sizeof texture[0]);
    for (gsize i = 0; i < sizeof texture[1]; i++) {
      guint32 bits = g_rand_int (random);
      texture[1][i] = 128 - 46 + (bits & 31) + (bits >> 8 & 31) + (bits >> 16 & 31);
    }
    is_made = TRUE;
  }
  return texture[0];
}

static gsize
wrap (gint x, gint y)
{
  return (gsize) (y & (TEXTURE_SIDE - 1)) * TEXTURE_SIDE + (x & (TEXTURE_SIDE - 1));
}

GstVideoRectangle
test_thing_get_box (const TestThing *thing, guint index)
{
  return (GstVideoRectangle){ thing->x + thing->step_x * (gint) index,
    thing->y + thing->step_y * (gint) index, TEST_THING_SIDE, TEST_THING_SIDE };
}

typedef struct
{
  const TestCrossing *scene;
  gint index;
} Moment;

/* The thing that shows at a pixel, or one that stands for the background. */
static TestThing
get_thing_at (const Moment *moment, gint x, gint y)
{
  for (gint i = G_N_ELEMENTS (moment->scene->things) - 1; i >= 0; i--) {
    const TestThing *thing = &moment->scene->things[i];
    guint across = x - thing->x - thing->step_x * moment->index,
          down = y - thing->y - thing->step_y * moment->index;
    if (thing->color != TEST_THING_NONE && across < TEST_THING_SIDE && down < TEST_THING_SIDE)
      return *thing;
  }
  return (TestThing){ .step_x = moment->scene->pan_x, .step_y = moment->scene->pan_y };
}

static void
get_motion (gfloat x, gfloat y, gfloat *vector, gconstpointer moment)
{
  TestThing thing = get_thing_at (moment, (gint) x, (gint) y);

  vector[0] = (gfloat) thing.step_x;
  vector[1] = (gfloat) thing.step_y;
}

static void
paint (const Moment *moment, GstVideoFrame *frame)
{
  const guint8 chroma[][2] = { { 128, 128 }, { 100, 220 }, { 220, 110 } };
  const guint8 *texture = get_texture (), *noise = texture + (gsize) TEXTURE_SIDE * TEXTURE_SIDE;
  const gint index = moment->index;
  const gdouble gain = 1 + moment->scene->flicker * (index % 2 ? 1 : -1),
                spread = moment->scene->noise / 16;

  for (gint y = 0; y < GST_VIDEO_FRAME_HEIGHT (frame); y++) {
    guint8 *rows[3];
    for (gint c = 0; c < 3; c++)
      rows[c] = GST_VIDEO_FRAME_COMP_DATA (frame, c) +
          (gsize) (y >> (c > 0)) * GST_VIDEO_FRAME_COMP_STRIDE (frame, c);

    for (gint x = 0; x < GST_VIDEO_FRAME_WIDTH (frame); x++) {
      TestThing thing = get_thing_at (moment, x, y);
      gint shift = (gint) thing.color * 300;
      gdouble luma = gain *
              texture[wrap (x - thing.step_x * index + shift, y - thing.step_y * index + shift)] +
          spread * (noise[wrap (x + 377 * index, y + 211 * index)] - 128);

      rows[0][x] = (guint8) CLAMP (luma, 0, 255);
      rows[1][x / 2] = chroma[thing.color][0];
      rows[2][x / 2] = chroma[thing.color][1];
    }
  }
}

GstBuffer *
test_crossing_new_frame (
    const TestCrossing *scene, const GstVideoInfo *info, guint index, gboolean with_flow)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, info->size, NULL);
  const Moment moment = { scene, (gint) index };
  GstVideoFrame frame;

  fail_unless (gst_video_frame_map (&frame, info, buffer, GST_MAP_WRITE));
  paint (&moment, &frame);
  gst_video_frame_unmap (&frame);
  GST_BUFFER_PTS (buffer) = index * TEST_SCENE_INTERVAL;

  if (with_flow && index == 0) {
    gst_buffer_add_ocl_vision_flow_meta (buffer, info->width, info->height);
  } else if (with_flow) {
    GstOclVisionFlowMeta *meta = test_add_flow (buffer, info, 4, get_motion, &moment);
    meta->camera[2] = (gfloat) scene->pan_x;
    meta->camera[5] = (gfloat) scene->pan_y;
  }
  return buffer;
}
