/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pyramids against plain C, from every frame layout and in every family. */
#include "ocl/image/pyramid.h"
#include "ocl/check/reference/pyramid.h"
#include "tests/support/frames.h"
#include "tests/support/suite.h"

#include <math.h>

#define N_LEVELS 7

static guint16 *
download (OclArg plane)
{
  g_autoptr (GError) error = NULL;
  guint16 *data = g_malloc (plane.size);

  ocl_buffer_read (plane.buffer, 0, data, plane.size, &error);
  ck_assert_no_error (error);
  return data;
}

static void
check_features (const OclPyramidLevel *level, const guint16 *luma)
{
  g_autofree guint16 *features = download (ocl_pyramid_level_features_arg (level));

  ck_assert_double_lt (
      reference_pyramid_get_feature_error (luma, level->plane, features, level->feature_plane),
      0.75);
}

static void
check_pyramid (OclStream *stream, OclFamily family, const TestFrameParams *params)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (TestFrame) frame = test_frame_new_random (params, params->format);
  g_autoptr (OclPyramid) pyramid = ocl_pyramid_new (stream,
      &(OclPyramidParams){ family, params->width, params->height, N_LEVELS,
          params->format == TEST_FORMAT_GRAY8 ? 0 : 2, 3 },
      &error);
  g_autofree guint16 *finer = NULL;

  ck_assert_no_error (error);
  OclFrame uploaded = test_frame_upload (frame, stream);
  ocl_pyramid_build (pyramid, &uploaded);
  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);

  for (guint index = 0; index < N_LEVELS; index++) {
    const OclPyramidLevel *level = ocl_pyramid_get_level (pyramid, index);
    guint16 *luma = download (ocl_pyramid_level_luma_arg (level));
    gdouble worst = 0;

    for (gint y = 0; y < level->plane.height; y++) {
      const guint16 *row = luma + reference_index (level->plane, 1, 0, 0, y);

      for (gint x = -OCL_PLANE_APRON; x < level->plane.width + OCL_PLANE_APRON; x++) {
        gint inside = CLAMP (x, 0, level->plane.width - 1);
        gdouble expected = index == 0 ? test_frame_get_luma (frame, inside, y)
                                      : reference_pyramid_halve (finer, level[-1].plane, inside, y);
        worst = fmax (worst, fabs (row[x] - expected * OCL_LUMA_ONE));
      }
    }
    ck_assert_msg (worst < 0.52, "%s, level %u: off by %g", test_format_get_name (params->format),
        index, worst);
    if (level->features != NULL)
      check_features (level, luma);
    g_free (finer);
    finer = luma;
  }
}

START_TEST (every_layout_agrees_with_plain_c)
{
  static const gint sizes[][2] = { { 19, 3 }, { 1, 1 }, { 2, 7 }, { 32, 4 }, { 83, 21 },
    { 133, 70 } };
  OclFamily family = _i;

  if (!test_device_runs_family (family))
    return;

  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_context_new_for_family (family);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "pyramid", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);

  for (gint format = 0; format < TEST_N_FORMATS; format++) {
    for (gint i = 0; i < (test_wants_small_sizes () ? 1 : (gint) G_N_ELEMENTS (sizes)); i++)
      check_pyramid (stream, family,
          &(TestFrameParams){ format, sizes[i][0], sizes[i][1], .left = (i + 1) % 3, .top = i % 2,
              .padding = 3 * i, .full_range = i % 2, .bt709 = i > 2 });
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("pyramid");

  tcase_add_loop_test (cases, every_layout_agrees_with_plain_c, 0, OCL_N_FAMILIES);
  return test_run ("pyramid", cases);
}
