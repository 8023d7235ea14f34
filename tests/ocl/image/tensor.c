/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frame-to-tensor conversion, in each kernel family, against plain C. */
#include <math.h>

#include "tests/reference/tensor.h"
#include "tests/support/suite.h"

/* What the kernel must leave between the elements. */
#define UNTOUCHED -12345.0f
/* In pixel values: the edges of a box are floats, good to 1e-4 pixels at these sizes. */
#define TOLERANCE 0.05f

static OclStream *streams[OCL_N_FAMILIES];

typedef struct
{
  OclTensorParams params; /* without buffers or strides */
  const OclRect *regions; /* NULL for the whole frame */
  guint n_regions;
  gboolean channels_last, per_pixel_mean;
  gfloat tolerance;
} Case;

static OclTensorParams
plain_params (gint width, gint height)
{
  return (OclTensorParams){ .width = width, .height = height, .scale = { 1, 1, 1 } };
}

static OclBuffer *
upload_floats (OclStream *stream, const gfloat *values, gsize count)
{
  g_autoptr (GError) error = NULL;
  OclBuffer *buffer = ocl_buffer_new (
      ocl_stream_get_account (stream), "floats", count * sizeof (gfloat), values, &error);

  ck_assert_no_error (error);
  return buffer;
}

/* Lays the tensor out with gaps on every side, and returns its size. */
static gsize
set_strides (OclTensorParams *params, gboolean channels_last)
{
  params->offset = 5;
  params->column_stride = channels_last ? 4 : 1;
  params->row_stride = (params->width + 3) * params->column_stride;
  params->channel_stride = channels_last ? 1 : (params->height + 1) * params->row_stride;
  params->batch_stride = (params->height + 1) * params->row_stride * (channels_last ? 1 : 3);
  return params->offset + params->max_batch * params->batch_stride;
}

/* Compares one item with @expected, and marks its elements UNTOUCHED. */
static void
check_item (gfloat *item, const gfloat *expected, const OclTensorParams *params, gfloat tolerance)
{
  for (gint c = 0; c < (params->channels == OCL_CHANNELS_GREY ? 1 : 3); c++) {
    for (gint y = 0; y < params->height; y++) {
      for (gint x = 0; x < params->width; x++, expected++) {
        gfloat *ours =
            item + c * params->channel_stride + y * params->row_stride + x * params->column_stride;

        if (!(fabsf (*ours - *expected) <= tolerance * fabsf (params->scale[c])))
          ck_abort_msg ("channel %d at %d,%d is %.9g, not %.9g", c, x, y, *ours, *expected);
        *ours = UNTOUCHED;
      }
    }
  }
}

static void
check_case (OclStream *stream, TestFrame *frame, const Case *test)
{
  g_autoptr (GError) error = NULL;
  OclRect whole = { 0, 0, frame->layout.width, frame->layout.height };
  const OclRect *regions = test->regions != NULL ? test->regions : &whole;
  OclTensorParams params = test->params;

  params.max_batch = MAX (test->n_regions, 1);
  gsize count = set_strides (&params, test->channels_last);
  gsize mean_count = (gsize) 3 * params.width * params.height;
  g_autofree gfloat *values = g_new (gfloat, count);
  g_autofree gfloat *mean = test_random_floats (7, mean_count, 0, 255);

  for (gsize i = 0; i < count; i++)
    values[i] = UNTOUCHED;
  g_autoptr (OclBuffer) target = upload_floats (stream, values, count);
  g_autoptr (OclBuffer) mean_image = upload_floats (stream, mean, mean_count);
  params.target = target;
  params.mean_image = test->per_pixel_mean ? mean_image : NULL;

  g_autoptr (OclTensorConverter) converter = ocl_tensor_converter_new (stream, &params, &error);
  ck_assert_no_error (error);
  OclFrame device_frame = test_frame_upload (frame, stream);
  ocl_tensor_converter_queue (converter, &device_frame, regions, params.max_batch);
  ocl_stream_read (stream, target, 0, values, count * sizeof (gfloat));
  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);

  for (guint i = 0; i < params.max_batch; i++) {
    g_autofree gfloat *expected =
        reference_tensor_convert (frame, &regions[i], &params, test->per_pixel_mean ? mean : NULL);

    check_item (
        values + params.offset + i * params.batch_stride, expected, &params, test->tolerance);
  }
  for (gsize i = 0; i < count; i++) {
    if (values[i] != UNTOUCHED)
      ck_abort_msg ("float %zu lies outside the tensor but was written", i);
  }
}

static void
check_families (TestFrame *frame, const Case *test)
{
  for (guint family = 0; family < OCL_N_FAMILIES; family++) {
    if (streams[family] != NULL)
      check_case (streams[family], frame, test);
  }
}

START_TEST (every_format_converts_with_crop_and_padding)
{
  TestFrameParams layout = { _i, 23, 17, .left = 3, .top = 1, .padding = 5, .bt709 = _i % 2 };
  g_autoptr (TestFrame) frame = test_frame_new_random (&layout, _i);
  Case test = { plain_params (5, 9), .tolerance = TOLERANCE };

  check_families (frame, &test);
  test.params = plain_params (3, 2);
  test.params.channels = OCL_CHANNELS_GREY;
  check_families (frame, &test);
}
END_TEST

START_TEST (a_frame_of_the_same_size_is_copied_exactly)
{
  static const TestFormat formats[] = { TEST_FORMAT_GRAY8, TEST_FORMAT_RGB, TEST_FORMAT_XBGR };
  TestFrameParams layout = { formats[_i], 67, 3, .left = 1, .top = 2 };
  g_autoptr (TestFrame) frame = test_frame_new_random (&layout, 3);

  check_families (frame, &(Case){ plain_params (67, 3), .tolerance = 0 });
}
END_TEST

static const struct
{
  TestFrameParams frame;
  gint width, height;
  gboolean is_large;
} sizes[] = {
  { { TEST_FORMAT_NV12, 1, 1 }, 3, 2 },
  { { TEST_FORMAT_I420, 7, 5 }, 1, 1 },
  { { TEST_FORMAT_YUY2, 5, 21 }, 11, 9 }, /* enlarged across and shrunk down */
  { { TEST_FORMAT_RGB, 451, 3 }, 2, 2 }, /* boxes and pixels that span the CPU kernel's chunks */
  { { TEST_FORMAT_P010, 333, 2, .left = 1 }, 3, 1 },
  { { TEST_FORMAT_P010, 5, 3, .left = 1 }, 5, 9 }, /* the same width, with shared chroma */
  { { TEST_FORMAT_NV12, 1920, 1080 }, 224, 224, TRUE },
  { { TEST_FORMAT_BGRX, 641, 479 }, 227, 227, TRUE },
  { { TEST_FORMAT_UYVY, 33, 47 }, 129, 131, TRUE },
};

START_TEST (every_mode_resizes_between_any_sizes)
{
  if (sizes[_i].is_large && test_wants_small_sizes ())
    return;

  g_autoptr (TestFrame) frame = test_frame_new_random (&sizes[_i].frame, _i);
  Case test = { plain_params (sizes[_i].width, sizes[_i].height), .tolerance = TOLERANCE };

  for (OclResizeMode mode = OCL_RESIZE_STRETCH; mode <= OCL_RESIZE_LETTERBOX; mode++) {
    test.params.resize_mode = mode;
    check_families (frame, &test);
  }
}
END_TEST

START_TEST (a_batch_of_regions_is_normalised)
{
  static const OclRect regions[] = { { 0, 0, 41, 29 }, { 40, 28, 1, 1 }, { 3, 5, 4, 23 },
    { 10, 1, 31, 3 } };
  TestFrameParams layout = { TEST_FORMAT_NV21, 41, 29, .left = 2, .top = 3, .full_range = TRUE };
  g_autoptr (TestFrame) frame = test_frame_new_random (&layout, 5);
  Case test = {
    { 7, 10, OCL_CHANNELS_BGR, _i, .mean = { 104, 117, 123 }, .scale = { 0.5f, -2, 0.01f } },
    regions,
    G_N_ELEMENTS (regions),
    .channels_last = _i != OCL_RESIZE_CROP,
    .per_pixel_mean = _i != OCL_RESIZE_STRETCH,
    .tolerance = TOLERANCE,
  };

  check_families (frame, &test);
}
END_TEST

START_TEST (regions_are_turned_upright_and_keep_their_shape)
{
  static const OclRect regions[] = { { 0, 0, 41, 29 }, { 3, 5, 8, 23 }, { 10, 1, 31, 6 } };
  TestFrameParams layout = { TEST_FORMAT_I420, 41, 29, .left = 1, .top = 3 };
  g_autoptr (TestFrame) frame = test_frame_new_random (&layout, 5);
  Case test = { plain_params (7, 18), regions, G_N_ELEMENTS (regions), .tolerance = TOLERANCE };

  frame->view = (OclView){ _i, 16, 11 };
  for (guint c = 0; c < 3; c++)
    test.params.padding[c] = 114 + c;
  for (guint i = 0; i < 4; i++) {
    test.params.resize_mode = MIN (i, OCL_RESIZE_LETTERBOX);
    test.params.alignment = i == 3 ? OCL_ALIGN_TOP_LEFT : OCL_ALIGN_CENTRE;
    test.channels_last = test.per_pixel_mean = i % 2;
    check_families (frame, &test);
  }
}
END_TEST

/* The bright pixels of a tensor, found as a detector would, are mapped to where they were drawn. */
START_TEST (a_box_is_mapped_back_to_the_frame)
{
  static const OclRect region = { 2, 1, 10, 8 };
  guint8 grey[13 * 9] = { 0 };

  for (guint i = 0; i < 6; i++)
    grey[(2 + i / 3) * 13 + 4 + i % 3] = 255;

  g_autoptr (TestFrame) frame =
      test_frame_new_from_grey (&(TestFrameParams){ TEST_FORMAT_GRAY8, 13, 9 }, grey);
  OclTensorParams params = plain_params (
      _i & OCL_ORIENTATION_TRANSPOSE ? 11 : 20, _i & OCL_ORIENTATION_TRANSPOSE ? 20 : 11);
  OclStream *stream = streams[OCL_FAMILY_PORTABLE];
  OclBounds found = OCL_NO_BOUNDS;

  frame->view = (OclView){ _i, 2, 1 };
  params.resize_mode = OCL_RESIZE_LETTERBOX;
  params.max_batch = 1;
  g_autoptr (OclBuffer) target = ocl_buffer_new (ocl_stream_get_account (stream), "tensor",
      set_strides (&params, FALSE) * sizeof (gfloat), NULL, NULL);
  params.target = target;
  g_autofree gfloat *values = reference_tensor_convert (frame, &region, &params, NULL);
  for (gint i = 0; i < params.width * params.height; i++) {
    gint x = i % params.width, y = i / params.width;

    if (values[i] > 128)
      found = ocl_bounds_include (found, (OclPoint){ x + 0.5f, y + 0.5f }, (OclPoint){ 1, 1 });
  }

  g_autoptr (OclTensorConverter) converter = ocl_tensor_converter_new (stream, &params, NULL);
  OclTensorMapping mapping = ocl_tensor_converter_get_mapping (converter, &frame->view, &region);
  OclBounds box = ocl_tensor_mapping_bounds_to_frame (&mapping, found);

  ck_assert_float_eq_tol (box.left, 4, 1e-4f);
  ck_assert_float_eq_tol (box.top, 2, 1e-4f);
  ck_assert_float_eq_tol (box.right, 7, 1e-4f);
  ck_assert_float_eq_tol (box.bottom, 4, 1e-4f);
}
END_TEST

/* Stripes one pixel wide, shrunk by 4.6: point or bilinear sampling swings over most of 0...255. */
START_TEST (shrinking_does_not_alias)
{
  guint8 stripes[46 * 2];

  for (guint i = 0; i < sizeof (stripes); i++)
    stripes[i] = i % 2 ? 255 : 0;

  g_autoptr (TestFrame) frame =
      test_frame_new_from_grey (&(TestFrameParams){ TEST_FORMAT_GRAY8, 46, 2 }, stripes);
  Case test = { plain_params (10, 1), .tolerance = TOLERANCE };
  g_autofree gfloat *values =
      reference_tensor_convert (frame, &(OclRect){ 0, 0, 46, 2 }, &test.params, NULL);

  for (guint x = 0; x < 10; x++)
    ck_assert_float_eq_tol (values[x], 127.5f, 20);
  check_families (frame, &test);
}
END_TEST

int
main (void)
{
  OclContext *contexts[OCL_N_FAMILIES] = { NULL };
  TCase *cases = tcase_create ("tensor");

  for (OclFamily family = 0; family < OCL_N_FAMILIES; family++) {
    if (test_device_runs_family (family)) {
      contexts[family] = test_context_new_for_family (family);
      streams[family] = ocl_stream_new (contexts[family], "test", OCL_STREAM_DEFAULT, NULL);
      g_assert_nonnull (streams[family]);
    }
  }
  tcase_add_loop_test (cases, every_format_converts_with_crop_and_padding, 0, TEST_N_FORMATS);
  tcase_add_loop_test (cases, a_frame_of_the_same_size_is_copied_exactly, 0, 3);
  tcase_add_loop_test (cases, every_mode_resizes_between_any_sizes, 0, G_N_ELEMENTS (sizes));
  tcase_add_loop_test (cases, a_batch_of_regions_is_normalised, 0, OCL_RESIZE_LETTERBOX + 1);
  tcase_add_loop_test (
      cases, regions_are_turned_upright_and_keep_their_shape, 0, OCL_N_ORIENTATIONS);
  tcase_add_loop_test (cases, a_box_is_mapped_back_to_the_frame, 0, OCL_N_ORIENTATIONS);
  tcase_add_test (cases, shrinking_does_not_alias);

  int status = test_run ("tensor", cases);

  for (OclFamily family = 0; family < OCL_N_FAMILIES; family++) {
    g_clear_pointer (&streams[family], ocl_stream_free);
    g_clear_pointer (&contexts[family], ocl_context_unref);
  }
  return status;
}
