/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checks of what is made from frames: a net's input, a pyramid and a thumbnail. */
#include "ocl/check/check.h"
#include "ocl/check/picture.h"
#include "ocl/check/reference/pyramid.h"
#include "ocl/image/pyramid.h"
#include "ocl/image/tensor.h"
#include "ocl/image/thumbnail.h"

#define FRAME_WIDTH 75
#define FRAME_HEIGHT 54
#define WIDTH 21
#define HEIGHT 15

/* A filter is cut off at the region's edge, which bends the ramp there. */
#define MARGIN 2

/* In pixel values. A filter's taps fall unevenly when the scale is not a whole number. */
#define TOLERANCE 0.5

/* However a ramp is resampled, it stays the same ramp. */
static gdouble
paint_ramps (gdouble x, gdouble y, guint c, gconstpointer data)
{
  const OclPictureFormat *format = data;

  if (c == 0)
    return 20 + 2 * x + y;
  if (*format == OCL_PICTURE_NV12)
    return 50 * c;
  return c == 1 ? 240 - x - 2 * y : 10 + 3 * y;
}

static gboolean
compare (const gfloat *tensor, const OclTensorParams *params, const OclRect *region,
    OclPictureFormat format, GError **error)
{
  gboolean passes = TRUE;

  for (gint y = MARGIN; y < HEIGHT - MARGIN; y++) {
    for (gint x = MARGIN; x < WIDTH - MARGIN; x++) {
      for (guint c = 0; passes && c < 3; c++) {
        gdouble pixel = paint_ramps (region->x + (x + 0.5) * region->width / WIDTH - 0.5,
            region->y + (y + 0.5) * region->height / HEIGHT - 0.5, c, &format);

        passes = ocl_check_value (tensor[(y * WIDTH + x) * 3 + c],
            (pixel - params->mean[c]) * params->scale[c], TOLERANCE * params->scale[c], error,
            "channel %u at %d,%d of a net's input", c, x, y);
      }
    }
  }
  return passes;
}

static gboolean
check_format (OclStream *stream, OclPictureFormat format, GError **error)
{
  /* Shrunk, copied and enlarged. */
  static const OclRect regions[] = { { 0, 0, FRAME_WIDTH, FRAME_HEIGHT }, { 7, 4, WIDTH, HEIGHT },
    { 30, 21, 13, 9 } };
  gfloat tensors[G_N_ELEMENTS (regions)][WIDTH * HEIGHT * 3];
  OclFrame frame;
  g_autoptr (OclBuffer) pixels = ocl_check_paint (
      stream, &frame, format, FRAME_WIDTH, FRAME_HEIGHT, paint_ramps, &format, error);
  g_autoptr (OclBuffer) target = pixels != NULL
      ? ocl_buffer_new (ocl_stream_get_account (stream), "tensors", sizeof (tensors), NULL, error)
      : NULL;
  const OclTensorParams params = {
    .width = WIDTH,
    .height = HEIGHT,
    .mean = { 100, 110, 120 },
    .scale = { 0.5f, 0.25f, 2 },
    .max_batch = G_N_ELEMENTS (regions),
    .target = target,
    .batch_stride = G_N_ELEMENTS (tensors[0]),
    .channel_stride = 1,
    .row_stride = (gsize) 3 * WIDTH,
    .column_stride = 3,
  };
  g_autoptr (OclTensorConverter) converter =
      target != NULL ? ocl_tensor_converter_new (stream, &params, error) : NULL;

  if (converter == NULL)
    return FALSE;
  ocl_tensor_converter_queue (converter, &frame, regions, G_N_ELEMENTS (regions));
  ocl_stream_read (stream, target, 0, tensors, sizeof (tensors));

  gboolean passes = ocl_stream_finish (stream, error);
  for (guint i = 0; passes && i < G_N_ELEMENTS (regions); i++)
    passes = compare (tensors[i], &params, &regions[i], format, error);
  return passes;
}

static gboolean
check_tensor (OclStream *stream, const gchar *defines, GError **error)
{
  return check_format (stream, OCL_PICTURE_RGBX, error) &&
      check_format (stream, OCL_PICTURE_NV12, error);
}

/* Grey, so that it is its own luma in either format. */
static gdouble
paint_speckles (gdouble x, gdouble y, guint c, gconstpointer data)
{
  return (gint) (7 * x * x + 13 * x * y + 29 * y) % 251;
}

static guint16 *
download (OclStream *stream, OclArg plane)
{
  guint16 *values = g_malloc (plane.size);

  ocl_stream_read (stream, plane.buffer, 0, values, plane.size);
  return values;
}

/* Level @index, and the halving of it into the next. */
static gboolean
check_level (OclStream *stream, const OclPyramid *pyramid, guint index, GError **error)
{
  const OclPyramidLevel *fine = ocl_pyramid_get_level (pyramid, index),
                        *coarse = ocl_pyramid_get_level (pyramid, index + 1);
  g_autofree guint16 *luma = download (stream, ocl_pyramid_level_luma_arg (fine));
  g_autofree guint16 *halved = download (stream, ocl_pyramid_level_luma_arg (coarse));
  g_autofree guint16 *features = download (stream, ocl_pyramid_level_features_arg (fine));
  gboolean passes = ocl_stream_finish (stream, error);

  for (gint y = 0; y < fine->plane.height; y++) {
    for (gint x = 0; passes && x < fine->plane.width; x++) {
      passes = (index > 0 ||
                   ocl_check_value (luma[reference_index (fine->plane, 1, 0, x, y)],
                       OCL_LUMA_ONE * paint_speckles (x, y, 0, NULL), 1, error, "the luma at %d,%d",
                       x, y)) &&
          ocl_check_value (halved[reference_index (coarse->plane, 1, 0, x / 2, y / 2)],
              OCL_LUMA_ONE * reference_pyramid_halve (luma, fine->plane, x / 2, y / 2), 1, error,
              "the halved luma at %d,%d", x / 2, y / 2);
    }
  }
  return passes &&
      ocl_check_value (
          reference_pyramid_get_feature_error (luma, fine->plane, features, fine->feature_plane), 0,
          1.5, error, "the error of the gradients");
}

static gboolean
check_pyramid (OclStream *stream, const gchar *defines, GError **error)
{
  const OclPyramidParams params = { ocl_context_get_family (ocl_stream_get_context (stream)),
    FRAME_WIDTH, FRAME_HEIGHT, .n_levels = 6, .border = 3 };
  g_autoptr (OclPyramid) pyramid = ocl_pyramid_new (stream, &params, error);
  gboolean passes = pyramid != NULL;

  for (OclPictureFormat format = OCL_PICTURE_RGBX; passes && format <= OCL_PICTURE_NV12; format++) {
    OclFrame frame;
    g_autoptr (OclBuffer) pixels = ocl_check_paint (
        stream, &frame, format, FRAME_WIDTH, FRAME_HEIGHT, paint_speckles, NULL, error);

    if (pixels == NULL)
      return FALSE;
    ocl_pyramid_build (pyramid, &frame);
    for (guint index = 0; passes && index + 1 < params.n_levels; index++)
      passes = check_level (stream, pyramid, index, error);
  }
  return passes;
}

static gboolean
check_thumbnail (OclStream *stream, const gchar *defines, GError **error)
{
  const OclPictureFormat format = OCL_PICTURE_RGBX;
  OclFrame frame;
  g_autoptr (OclBuffer) pixels = ocl_check_paint (
      stream, &frame, format, FRAME_WIDTH, FRAME_HEIGHT, paint_ramps, &format, error);
  g_autoptr (OclThumbnail) thumbnail = pixels != NULL
      ? ocl_thumbnail_new (
            stream, FRAME_WIDTH, FRAME_HEIGHT, FRAME_WIDTH * FRAME_HEIGHT / 2, TRUE, error)
      : NULL;
  const OclPicture *picture =
      thumbnail != NULL ? ocl_thumbnail_take (thumbnail, &frame, error) : NULL;
  gboolean passes = picture != NULL;

  for (gint y = 1; y < FRAME_HEIGHT; y += 2) {
    for (gint x = 1; passes && x < FRAME_WIDTH; x += 2) {
      const gdouble red = paint_ramps (x, y, 0, &format), blue = paint_ramps (x, y, 2, &format);
      const gdouble grey = OCL_LUMA_RED * red + OCL_LUMA_GREEN * paint_ramps (x, y, 1, &format) +
          OCL_LUMA_BLUE * blue;
      guint8 yuv[3];

      ocl_picture_read (picture, x, y, yuv);
      passes = ocl_check_value (yuv[0], grey, 1, error, "a thumbnail's luma at %d,%d", x, y) &&
          ocl_check_value (yuv[1], 128 + (blue - grey) / 2, 1, error, "its blue at %d,%d", x, y) &&
          ocl_check_value (yuv[2], 128 + (red - grey) * 5 / 8, 1, error, "its red at %d,%d", x, y);
    }
  }
  return passes;
}

const OclCheck ocl_image_checks[] = {
  { "image/pyramid", check_pyramid },
  { "image/tensor", check_tensor },
  { "image/thumbnail", check_thumbnail },
  { NULL },
};
