/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/reference/tensor.h"

#include <math.h>

/* The largest rectangle of the given shape that is centred in @outer. */
static OclRect
fit_inside (OclRect outer, gdouble width, gdouble height)
{
  OclRect inner = outer;

  if (width * outer.height > height * outer.width)
    inner.height = MAX (1, (gint) lround ((gdouble) outer.width * height / width));
  else
    inner.width = MAX (1, (gint) lround ((gdouble) outer.height * width / height));
  inner.x += (outer.width - inner.width) / 2;
  inner.y += (outer.height - inner.height) / 2;
  return inner;
}

/* Component @c of pixel (@x, @y) of @region, as it is seen upright. */
static gdouble
get_upright (const TestFrame *frame, const OclRect *region, guint c, gint x, gint y)
{
  OclOrientation orientation = frame->view.orientation;
  gint column = orientation & OCL_ORIENTATION_TRANSPOSE ? y : x;
  gint row = orientation & OCL_ORIENTATION_TRANSPOSE ? x : y;

  return test_frame_get_component (frame, c,
      region->x + (orientation & OCL_ORIENTATION_MIRROR_X ? region->width - 1 - column : column),
      region->y + (orientation & OCL_ORIENTATION_MIRROR_Y ? region->height - 1 - row : row));
}

/* The three components under a box, as far as that lies in @source, a part of the upright @region.
 */
static void
average_box (const TestFrame *frame, const OclRect *region, OclRect source, gdouble centre_x,
    gdouble centre_y, gdouble width, gdouble height, gdouble components[3])
{
  gdouble left = fmax (centre_x - width / 2, 0), right = fmin (centre_x + width / 2, source.width);
  gdouble top = fmax (centre_y - height / 2, 0);
  gdouble bottom = fmin (centre_y + height / 2, source.height);

  components[0] = components[1] = components[2] = 0;
  for (gint y = (gint) top; y < bottom; y++) {
    for (gint x = (gint) left; x < right; x++) {
      gdouble area =
          (fmin (x + 1, right) - fmax (x, left)) * (fmin (y + 1, bottom) - fmax (y, top));

      for (guint c = 0; c < 3; c++)
        components[c] += area / ((right - left) * (bottom - top)) *
            get_upright (frame, region, c, source.x + x, source.y + y);
    }
  }
}

static void
to_channels (const OclFrameLayout *layout, OclChannels order, gdouble components[3], gdouble out[3])
{
  gdouble rgb[3];

  if (order == OCL_CHANNELS_GREY && layout->is_yuv)
    components[1] = components[2] = 128;
  for (guint c = 0; c < 3; c++) {
    const gfloat *row = OCL_TO_RGB (layout, c);
    gdouble value = row[0] * components[0] + row[1] * components[1] + row[2] * components[2];

    rgb[c] = CLAMP (value + row[3], 0, 255);
  }
  for (guint c = 0; c < 3; c++)
    out[c] = rgb[order == OCL_CHANNELS_BGR ? 2 - c : c];
  if (order == OCL_CHANNELS_GREY && !layout->is_yuv)
    out[0] = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
}

gfloat *
reference_tensor_convert (const TestFrame *frame, const OclRect *region,
    const OclTensorParams *params, const gfloat *mean_image)
{
  gsize channels = params->channels == OCL_CHANNELS_GREY ? 1 : 3;
  gfloat *tensor = g_new (gfloat, channels * params->height * params->width);
  OclRect source = { 0, 0, region->width, region->height };
  OclRect target = { 0, 0, params->width, params->height };
  gdouble aspect = (gdouble) MAX (frame->view.pixel_width, 1) / MAX (frame->view.pixel_height, 1);

  if (frame->view.orientation & OCL_ORIENTATION_TRANSPOSE) {
    source = (OclRect){ 0, 0, region->height, region->width };
    aspect = 1 / aspect;
  }
  if (params->resize_mode == OCL_RESIZE_CROP)
    source = fit_inside (source, params->width, params->height * aspect);
  if (params->resize_mode == OCL_RESIZE_LETTERBOX)
    target = fit_inside (target, source.width * aspect, source.height);
  if (params->alignment == OCL_ALIGN_TOP_LEFT)
    target.x = target.y = 0;

  gdouble step_x = (gdouble) source.width / target.width;
  gdouble step_y = (gdouble) source.height / target.height;

  for (gint y = 0; y < params->height; y++) {
    for (gint x = 0; x < params->width; x++) {
      gint u = x - target.x, v = y - target.y;
      gdouble components[3],
          pixel[3] = { params->padding[0], params->padding[1], params->padding[2] };

      if (u >= 0 && u < target.width && v >= 0 && v < target.height) {
        average_box (frame, region, source, (u + 0.5) * step_x, (v + 0.5) * step_y,
            fmax (step_x, 1), fmax (step_y, 1), components);
        to_channels (&frame->layout, params->channels, components, pixel);
      }
      for (gsize c = 0; c < channels; c++) {
        gsize at = (c * params->height + y) * params->width + x;
        gdouble mean = params->mean[c] + (mean_image != NULL ? mean_image[at] : 0);

        tensor[at] = (gfloat) ((pixel[c] - mean) * params->scale[c]);
      }
    }
  }
  return tensor;
}
