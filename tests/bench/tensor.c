/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times frame-to-tensor conversion on the device that GST_OCLVISION_DEVICE names: from the launch
 * to the end of the wait, for a frame that is already there. */
#include "ocl/image/tensor.h"
#include "tests/support/frames.h"
#include "tests/support/support.h"

#define SIDE 224
#define CHANNELS 3
#define MAX_REGIONS 16
#define RUNS 101

static const struct
{
  TestFrameParams frame;
  guint n_regions; /* of 200x300 pixels; 0 for the whole frame */
  gint side; /* of a detector's letterboxed input; 0 for a classifier's */
  OclOrientation orientation;
} cases[] = {
  { { TEST_FORMAT_RGB, SIDE, SIDE } },
  { { TEST_FORMAT_NV12, SIDE, SIDE } },
  { { TEST_FORMAT_I420, 1280, 720 } },
  { { TEST_FORMAT_NV12, 1920, 1080 } },
  { { TEST_FORMAT_YUY2, 1920, 1080 } },
  { { TEST_FORMAT_BGRX, 1920, 1080 } },
  { { TEST_FORMAT_NV12, 3840, 2160 } },
  { { TEST_FORMAT_NV12, 1920, 1080 }, MAX_REGIONS },
  { { TEST_FORMAT_I420, 1280, 720 }, .side = 416 },
  { { TEST_FORMAT_I420, 1280, 720 }, .side = 640 },
  { { TEST_FORMAT_I420, 1920, 1080 }, .side = 640 },
  { { TEST_FORMAT_I420, 1920, 1080 }, .side = 640,
      OCL_ORIENTATION_MIRROR_Y | OCL_ORIENTATION_TRANSPOSE },
  { { TEST_FORMAT_I420_10LE, 1920, 1080 }, .side = 640 },
  { { TEST_FORMAT_GRAY16_LE, 1920, 1080 }, .side = 640 },
};

static int
compare_times (const void *a, const void *b)
{
  return *(const gint *) a - *(const gint *) b;
}

static gboolean
time_case (OclStream *stream, OclTensorConverter *converter, guint index, gint side, GError **error)
{
  const TestFrameParams *params = &cases[index].frame;
  g_autoptr (TestFrame) frame = test_frame_new_random (params, 1);
  OclFrame device_frame = test_frame_upload (frame, stream);
  OclRect regions[MAX_REGIONS] = { { 0, 0, params->width, params->height } };
  guint count = MAX (cases[index].n_regions, 1);
  gint times[RUNS];

  device_frame.view.orientation = cases[index].orientation;
  for (guint i = 0; i < cases[index].n_regions; i++)
    regions[i] = (OclRect){ 100 * (gint) i, 40 * (gint) i, 200, 300 };
  for (guint run = 0; run < RUNS; run++) {
    gint64 start = g_get_monotonic_time ();

    ocl_tensor_converter_queue (converter, &device_frame, regions, count);
    if (!ocl_stream_finish (stream, error))
      return FALSE;
    times[run] = (gint) (g_get_monotonic_time () - start);
  }
  qsort (times, RUNS, sizeof (times[0]), compare_times);
  gint median = times[RUNS / 2];
  g_print ("%-9s %4dx%-4d to %2u x %dx%d%s: median %.3f ms\n",
      test_format_get_name (params->format), params->width, params->height, count, side, side,
      cases[index].orientation != 0 ? ", turned" : "", median / 1e3);
  return TRUE;
}

static gboolean
plan_and_time_case (OclContext *context, guint index, GError **error)
{
  const gint side = cases[index].side != 0 ? cases[index].side : SIDE;
  g_autoptr (OclStream) stream = ocl_stream_new (context, "benchmark", OCL_STREAM_DEFAULT, error);

  if (stream == NULL)
    return FALSE;

  /* Channels last, as the nets take them. */
  OclTensorParams params = { side, side,
    .resize_mode = side != SIDE ? OCL_RESIZE_LETTERBOX : OCL_RESIZE_STRETCH, .scale = { 1, 1, 1 },
    .max_batch = MAX (cases[index].n_regions, 1), .batch_stride = (gsize) side * side * CHANNELS,
    .channel_stride = 1, .row_stride = (gsize) side * CHANNELS, .column_stride = CHANNELS };
  g_autoptr (OclBuffer) target = ocl_buffer_new (ocl_stream_get_account (stream), "tensor",
      params.max_batch * params.batch_stride * sizeof (gfloat), NULL, error);

  params.target = target;

  g_autoptr (OclTensorConverter) converter =
      target != NULL ? ocl_tensor_converter_new (stream, &params, error) : NULL;
  return converter != NULL && time_case (stream, converter, index, side, error);
}

int
main (void)
{
  g_autoptr (OclContext) context = test_context_new (g_getenv ("GST_OCLVISION_LIMITS"));
  g_autoptr (GError) error = NULL;

  g_print ("%s\n", ocl_context_get_device (context)->name);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    if (!plan_and_time_case (context, i, &error)) {
      g_printerr ("%s\n", error->message);
      return EXIT_FAILURE;
    }
  }
  return EXIT_SUCCESS;
}
