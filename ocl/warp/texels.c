/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/warp/texels.h"

/* Where the texel that holds the first visible pixel lies, counted from that pixel. */
static gfloat
get_origin (gint cropped, gint shift, gboolean is_cosited)
{
  gint pixels = 1 << shift;

  return (is_cosited ? 0 : (gfloat) (pixels - 1) / 2) - (gfloat) (cropped % pixels);
}

/* A plane of one channel. */
static OclTexelPlane
describe_component (const OclFrameLayout *layout, guint c, const OclTexelFormat *format)
{
  const OclComponentLayout *component = &layout->component[c];
  gint left = layout->left >> component->shift_x, top = layout->top >> component->shift_y;

  return (OclTexelPlane){
    .offset = component->offset + top * component->stride + left * component->step,
    .stride = component->stride,
    .step = component->step,
    .channels = 1,
    .spacing = (gint) ocl_sample_get_size (layout->sample),
    .width = ((layout->left + layout->width - 1) >> component->shift_x) - left + 1,
    .height = ((layout->top + layout->height - 1) >> component->shift_y) - top + 1,
    .shift_x = component->shift_x,
    .shift_y = component->shift_y,
    .origin_x = get_origin (layout->left, component->shift_x, format->is_cosited_x),
    .origin_y = get_origin (layout->top, component->shift_y, format->is_cosited_y),
    .sample = layout->sample,
  };
}

OclTexelFrame
ocl_texel_frame_make (const OclFrame *frame, const OclTexelFormat *format)
{
  OclTexelFrame texels = { frame->buffer, OCL_MAX_TEXEL_PLANES };
  OclTexelPlane *planes = texels.planes;

  for (guint c = 0; c < OCL_MAX_TEXEL_PLANES; c++)
    planes[c] = describe_component (&frame->layout, c, format);

  if (!frame->layout.is_yuv) {
    planes[0].offset = MIN (planes[0].offset, planes[2].offset) - (format->alpha_is_first ? 1 : 0);
    planes[0].channels = planes[0].step;
    texels.n_planes = 1;
  } else if (format->is_grey) {
    texels.n_planes = 1;
  } else if (planes[1].step > planes[1].spacing) {
    planes[1].spacing = planes[1].step / 2;
    planes[1].offset = MIN (planes[1].offset, planes[2].offset);
    planes[1].channels = 2;
    texels.n_planes = 2;
  }
  return texels;
}

OclArg
ocl_texel_frame_get_arg (const OclTexelFrame *frame)
{
  gsize reach = 0;

  for (guint i = 0; i < frame->n_planes; i++) {
    const OclTexelPlane *plane = &frame->planes[i];

    reach = MAX (reach,
        plane->offset + (gsize) (plane->height - 1) * plane->stride +
            (gsize) (plane->width - 1) * plane->step + 1);
  }
  return OCL_BUFFER (frame->buffer, reach + OCL_FRAME_PADDING);
}

OclBuffer *
ocl_texel_frame_new_blank (
    OclTexelFrame *blank, const OclTexelFrame *shape, OclStream *stream, GError **error)
{
  *blank = *shape;
  for (guint i = 0; i < blank->n_planes; i++) {
    OclTexelPlane *plane = &blank->planes[i];

    plane->offset = 0;
    plane->stride = (plane->width - 1) * plane->step + (plane->channels - 1) * plane->spacing +
        (gint) ocl_sample_get_size (plane->sample);
  }
  blank->buffer = ocl_buffer_new (ocl_stream_get_account (stream), "blank frame",
      ocl_texel_frame_get_arg (blank).size, NULL, error);
  return blank->buffer;
}

void
ocl_texel_frame_get_bindings (
    const OclTexelFrame *frame, OclBinding bindings[OCL_TEXEL_FRAME_BINDINGS])
{
  bindings[0] = OCL_BIND_BUFFER (frame->buffer, ocl_texel_frame_get_arg (frame).size);
  bindings[1] = OCL_BIND_MEMORY (frame->planes, sizeof (frame->planes));
}
