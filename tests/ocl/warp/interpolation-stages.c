/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of frame interpolation against plain C and known answers, in every family. */
#include "ocl/check/interpolation.h"
#include "tests/support/frames.h"
#include "tests/support/suite.h"

#include <math.h>

static const gint sizes[][2] = { { 27, 9 }, { 83, 37 }, { 1, 1 }, { 2, 19 }, { 64, 8 } };

static OclStream *
open_stream (OclFamily family)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_context_new_for_family (family);
  OclStream *stream = ocl_stream_new (context, "interpolation", OCL_STREAM_DEFAULT, &error);

  ck_assert_no_error (error);
  return stream;
}

static OclCheckInterval *
new_interval (OclStream *stream, const gint size[2])
{
  g_autoptr (GError) error = NULL;
  OclCheckInterval *interval = ocl_check_interval_new (stream, size[0], size[1], &error);

  ck_assert_no_error (error);
  return interval;
}

static gpointer
download (OclStream *stream, OclBuffer *buffer)
{
  g_autoptr (GError) error = NULL;
  gpointer data = g_malloc (ocl_buffer_get_size (buffer));

  ocl_stream_read (stream, buffer, 0, data, ocl_buffer_get_size (buffer));
  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);
  return data;
}

static void
check_luma (OclCheckInterval *interval, TestFrame *frame)
{
  OclFrame uploaded = test_frame_upload (frame, interval->stream);
  const OclInterpolationGrid *grid = &interval->grid;

  ocl_interpolation_stages_luma (interval->stages, &uploaded, interval->interval.lumas[0]);

  g_autofree guint8 *luma = download (interval->stream, interval->interval.lumas[0]);
  for (gint i = 0; i < grid->width * grid->height; i++) {
    gint x = i % grid->width, y = i / grid->width;
    gint ours = luma[(y + OCL_LUMA_BORDER) * grid->luma_pitch + x + OCL_LUMA_BORDER];

    if (fabs (ours - (gdouble) test_frame_get_luma (frame, x, y)) > 0.51)
      ck_abort_msg ("the luma at %d,%d is %d", x, y, ours);
  }
}

/* The two frames differ in their crop and their strides. */
static void
check_format (OclCheckInterval *interval, TestFormat format)
{
  gint width = interval->grid.width, height = interval->grid.height;
  g_autoptr (TestFrame) earlier =
      test_frame_new_random (&(TestFrameParams){ format, width, height, 2, 0, .padding = 5 }, 1);
  g_autoptr (TestFrame) later =
      test_frame_new_random (&(TestFrameParams){ format, width, height, 1, 3 }, 2);
  g_autoptr (TestFrame) new =
      test_frame_new_random (&(TestFrameParams){ format, width, height }, 3);
  g_autoptr (GError) error = NULL;

  check_luma (interval, later);

  const OclTexelFrame frames[2] = { test_frame_upload_texels (earlier, format, interval->stream),
    test_frame_upload_texels (later, format, interval->stream) };
  const OclTexelFrame target = test_frame_upload_texels (new, format, interval->stream);

  if (!ocl_check_compensation (
          interval, frames, (const guint8 *[]){ earlier->data, later->data }, &target, &error))
    ck_abort_msg ("%s, %dx%d: %s", test_format_get_name (format), width, height, error->message);
}

START_TEST (every_layout_agrees_with_plain_c)
{
  if (!test_device_runs_family (_i))
    return;

  g_autoptr (OclStream) stream = open_stream (_i);
  gboolean is_small = test_wants_small_sizes ();

  for (guint i = 0; i < (is_small ? 1 : G_N_ELEMENTS (sizes)); i++) {
    g_autoptr (OclCheckInterval) interval = new_interval (stream, sizes[i]);

    /* Every format at the first size, and a spread of them at the others. */
    for (gint format = (gint) i; format < TEST_N_FORMATS; format += is_small ? 9 : i == 0 ? 1 : 5)
      check_format (interval, format);
  }
}
END_TEST

START_TEST (an_accelerating_pan_behind_a_caption_is_followed)
{
  g_autoptr (OclStream) stream = open_stream (OCL_FAMILY_PORTABLE);
  g_autoptr (GError) error = NULL;

  ocl_check_hypotheses (stream, NULL, &error);
  ck_assert_no_error (error);
}
END_TEST

START_TEST (wild_motion_stays_within_the_arrays)
{
  g_autoptr (OclStream) stream = open_stream (OCL_FAMILY_PORTABLE);
  const OclInterpolationTime time = ocl_interpolation_time_make (0.3, 0.5, 2);

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i += test_wants_small_sizes () ? 3 : 1) {
    g_autoptr (OclCheckInterval) rig = new_interval (stream, sizes[i]);
    g_autoptr (TestFrame) frame = test_frame_new_random (
        &(TestFrameParams){ TEST_FORMAT_GRAY8, sizes[i][0], sizes[i][1] }, i);
    g_autofree gfloat *motion =
        test_random_floats (i, rig->sizes.motion / sizeof (gfloat), -9000, 9000);

    check_luma (rig, frame);
    rig->interval.lumas[1] = rig->interval.lumas[0];
    for (guint k = 0; k < G_N_ELEMENTS (rig->interval.motions); k++)
      ocl_stream_write (stream, rig->interval.motions[k], 0, motion, rig->sizes.motion);
    ocl_interpolation_stages_repair (rig->stages, &rig->interval);
    ocl_interpolation_stages_overlay (rig->stages, &rig->interval);
    ocl_interpolation_stages_hypotheses (rig->stages, &rig->interval, &time);

    g_autofree OclHypotheses *corners = download (stream, rig->interval.hypotheses);
    for (gsize corner = 0; corner < rig->sizes.hypotheses / sizeof (OclHypotheses); corner++) {
      gfloat sum = 0;

      for (guint k = 0; k < 2 * OCL_MAX_HYPOTHESES; k++)
        sum += corners[corner].frames[k % 2].weights[k / 2];
      ck_assert_float_eq_tol (sum, 1, 1e-4f);
    }
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("interpolation-stages");

  tcase_add_loop_test (cases, every_layout_agrees_with_plain_c, 0, OCL_N_FAMILIES);
  tcase_add_test (cases, an_accelerating_pan_behind_a_caption_is_followed);
  tcase_add_test (cases, wild_motion_stays_within_the_arrays);
  return test_run ("interpolation-stages", cases);
}
