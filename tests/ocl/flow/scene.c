/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/flow/scene.h"

#include <math.h>

static gdouble
get_knot (guint seed, gint x, gint y)
{
  guint32 bits = seed * 0x632be5abu + (guint32) x * 0x1b873593u + (guint32) y * 0xcc9e2d51u;

  bits = (bits ^ bits >> 15) * 0x85ebca6bu;
  bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
  return (bits >> 8) / (gdouble) (1 << 23) - 1;
}

/* Smoothly joined random knots at four spacings. */
static gdouble
get_texture (guint seed, gdouble x, gdouble y)
{
  gdouble sum = 120, spacing = 3.3;

  for (guint octave = 0; octave < 4; octave++) {
    gint left = (gint) floor (x / spacing), top = (gint) floor (y / spacing);
    gdouble across = x / spacing - left, down = y / spacing - top;

    across *= across * (3 - 2 * across);
    down *= down * (3 - 2 * down);
    for (gint i = 0; i < 4; i++)
      sum += 30 * get_knot (seed * 4 + octave, left + i % 2, top + i / 2) *
          (i % 2 ? across : 1 - across) * (i / 2 ? down : 1 - down);
    spacing *= 2.4;
  }
  return sum;
}

guint8 *
scene_draw (const Scene *scene, gint width, gint height)
{
  guint8 *pixels = g_malloc ((gsize) width * height);

  for (gint i = 0; i < width * height; i++) {
    gint x = i % width, y = i / width, thing_x = x - scene->thing_x, thing_y = y - scene->thing_y;
    gdouble value = 140 + scene->shade * ((gdouble) y / height - 0.5);

    if (MIN (thing_x, thing_y) >= 0 && MAX (thing_x, thing_y) < scene->thing_size)
      value = get_texture (scene->seed + 100, thing_x - scene->thing_shift, thing_y);
    else if (x >= scene->wall)
      value = get_texture (
          scene->seed, (x - scene->x) / (1 + scene->zoom), (y - scene->y) / (1 + scene->zoom));
    value = (value + scene->haze * (120 - value)) * (1 + scene->gain);
    /* Three uniform values have a variance of one. */
    for (guint draw = 0; draw < 3 && scene->noise > 0; draw++)
      value += scene->noise * get_knot (1000 + scene->noise_seed * 3 + draw, x, y);
    pixels[i] = (guint8) CLAMP (value + 0.5, 0, 255);
  }
  return pixels;
}

Viewer *
viewer_new (const gchar *limits, OclFlowParams params)
{
  g_autoptr (GError) error = NULL;
  Viewer *viewer = g_new0 (Viewer, 1);

  params.grid_size = MAX (params.grid_size, 1);
  viewer->params = params;
  viewer->frame = (TestFrameParams){ .width = params.width, .height = params.height };
  /* Building programs is the slow part, so the usual context lasts for the whole program. */
  static OclContext *usual;
  if (limits == NULL && usual == NULL)
    usual = test_context_new (NULL);
  viewer->context = limits == NULL ? ocl_context_ref (usual) : test_context_new (limits);
  viewer->stream = ocl_stream_new (viewer->context, "viewer", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  viewer->flow = ocl_flow_new (viewer->stream, &params, &error);
  ck_assert_no_error (error);
  return viewer;
}

void
viewer_free (Viewer *viewer)
{
  ocl_flow_result_clear (&viewer->result);
  ocl_flow_free (viewer->flow);
  ocl_stream_free (viewer->stream);
  ocl_context_unref (viewer->context);
  g_free (viewer);
}

OclFlowStatus
viewer_show_frame (Viewer *viewer, TestFrame *frame)
{
  g_autoptr (GError) error = NULL;
  OclFrame uploaded = test_frame_upload (frame, viewer->stream);
  OclFlowResult *result = &viewer->result;

  ocl_flow_result_clear (result);
  ocl_flow_process (viewer->flow, &uploaded, result, &error);
  ck_assert_no_error (error);
  viewer->vectors = result->vectors != NULL ? g_bytes_get_data (result->vectors, NULL) : NULL;
  viewer->confidence =
      result->confidence != NULL ? g_bytes_get_data (result->confidence, NULL) : NULL;
  return result->status;
}

OclFlowStatus
viewer_show (Viewer *viewer, Scene scene)
{
  g_autofree guint8 *pixels = scene_draw (&scene, viewer->frame.width, viewer->frame.height);
  g_autoptr (TestFrame) frame = test_frame_new_from_grey (&viewer->frame, pixels);

  return viewer_show_frame (viewer, frame);
}

gdouble
viewer_get_error (
    const Viewer *viewer, gdouble u, gdouble v, gint left, gint top, gint right, gint bottom)
{
  gint size = (gint) viewer->params.grid_size, count = 0;
  gdouble sum = 0;

  ck_assert_int_eq (viewer->result.status, OCL_FLOW_STATUS_OK);
  for (gint y = (top + size - 1) / size; y * size < bottom; y++) {
    for (gint x = (left + size - 1) / size; x * size < right; x++, count++) {
      const gfloat *vector = viewer->vectors + 2 * ((gsize) y * viewer->result.grid_width + x);
      sum += hypot (vector[0] - u, vector[1] - v);
    }
  }
  return sum / count;
}
