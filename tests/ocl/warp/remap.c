/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames bent along a mesh against plain C, from every layout and in every family. */
#include "ocl/check/reference/texels.h"
#include "tests/support/frames.h"
#include "tests/support/suite.h"

#include <math.h>

/* Every byte that is no sample must stay as it was. */
static void
check_other_bytes (const TestFrame *frame, const OclTexelFrame *texels, guint8 *result)
{
  for (guint p = 0; p < texels->n_planes; p++) {
    const OclTexelPlane *plane = &texels->planes[p];

    for (gint i = 0; i < plane->width * plane->height * plane->channels; i++) {
      gint texel = i / plane->channels;
      gint at = plane->offset + texel / plane->width * plane->stride +
          texel % plane->width * plane->step + i % plane->channels * plane->spacing;

      memcpy (result + at, frame->data + at, ocl_sample_get_size (plane->sample));
    }
  }
  ck_assert_mem_eq (result, frame->data, frame->size);
}

/* The mesh has a @bend of 0, or one that enlarges, or one that shrinks. */
static void
check_remap (OclStream *stream, const TestFrameParams *params, gfloat bend)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (TestFrame) from = test_frame_new_random (params, 1);
  g_autoptr (TestFrame) to = test_frame_new_random (
      &(TestFrameParams){ params->format, params->width, params->height }, 2);
  OclTexelFrame source = test_frame_upload_texels (from, params->format, stream);
  OclTexelFrame target = test_frame_upload_texels (to, params->format, stream);
  g_autoptr (OclRemap) remap = ocl_remap_new (stream, &target, &error);
  g_autofree guint8 *result = g_malloc (to->size);

  ck_assert_no_error (error);

  const OclMesh *mesh = ocl_remap_get_mesh (remap);
  for (gint i = 0; i < mesh->rows * mesh->columns; i++) {
    gfloat column = (gfloat) (i % mesh->columns),
           row = floorf ((gfloat) i / (gfloat) mesh->columns);

    mesh->nodes[i] = (OclPoint){ bend * (2.3f - 3 * column + row * column), bend * (column - row) };
  }
  ocl_remap_queue (remap, &source, &target);
  ocl_stream_read (stream, target.buffer, 0, result, to->size);
  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);

  /* A float places a sample to about a hundred-thousandth of a pixel. */
  gdouble allowed = bend == 0 ? 0 : 0.5 + ldexp (3e-5, MAX (from->layout.sample.depth, 8));
  gdouble worst = reference_remap_get_error (from->data, &source, result, &target, mesh);
  ck_assert_msg (worst <= allowed, "%s, %dx%d, bent by %g: off by %g",
      test_format_get_name (params->format), params->width, params->height, bend, worst);

  /* The planes describe the same samples as the layout does. */
  if (bend == 0) {
    TestFrame written = { .layout = to->layout, .data = result };
    gfloat one_code = ldexpf (256, -MAX (to->layout.sample.depth, 8));

    for (gint i = 0; i < 3 * params->width * params->height; i++) {
      gint x = i / 3 % params->width, y = i / 3 / params->width;

      if (fabsf (test_frame_get_component (&written, i % 3, x, y) -
              test_frame_get_component (from, i % 3, x, y)) >= one_code)
        ck_abort_msg ("%s changed at %d,%d", test_format_get_name (params->format), x, y);
    }
  }
  check_other_bytes (to, &target, result);
}

START_TEST (every_layout_agrees_with_plain_c)
{
  static const gint sizes[][2] = { { 19, 3 }, { 83, 37 }, { 1, 1 }, { 2, 7 }, { 64, 4 } };
  OclFamily family = _i;

  if (!test_device_runs_family (family))
    return;

  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_context_new_for_family (family);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "remap", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);

  for (gint format = 0; format < TEST_N_FORMATS; format++) {
    TestFrameParams params = { format, sizes[0][0], sizes[0][1], .left = 2, .padding = 5 };

    if (test_wants_small_sizes ()) {
      if (format % 4 == 1)
        check_remap (stream, &params, 1);
      continue;
    }
    for (gint i = 0; i < (gint) G_N_ELEMENTS (sizes); i++) {
      params = (TestFrameParams){ format, sizes[i][0], sizes[i][1], 2 * i, 2, .padding = 3 * i };
      check_remap (stream, &params, 0);
      params.left = params.top = i;
      check_remap (stream, &params, i % 2 == format % 2 ? 1 : -1.7f);
    }
  }
}
END_TEST

START_TEST (chroma_lies_where_the_format_sites_it)
{
  g_autoptr (TestFrame) frame =
      test_frame_new_random (&(TestFrameParams){ TEST_FORMAT_NV21, 8, 8, .left = 3, .top = 2 }, 1);
  OclTexelFrame texels = ocl_texel_frame_make (
      &(OclFrame){ .layout = frame->layout }, &(OclTexelFormat){ .is_cosited_x = TRUE });

  ck_assert_int_eq (texels.n_planes, 2);
  ck_assert_float_eq (texels.planes[1].origin_x, -1);
  ck_assert_float_eq (texels.planes[1].origin_y, 0.5f);
  ck_assert_int_eq (texels.planes[1].width, 5);
  ck_assert_int_eq (texels.planes[1].height, 4);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("remap");

  tcase_add_loop_test (cases, every_layout_agrees_with_plain_c, 0, OCL_N_FAMILIES);
  tcase_add_test (cases, chroma_lies_where_the_format_sites_it);
  return test_run ("remap", cases);
}
