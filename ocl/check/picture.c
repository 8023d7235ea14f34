/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/picture.h"

#include <math.h>

static OclFrameLayout
make_layout (OclPictureFormat format, gint width, gint height)
{
  OclFrameLayout layout = {
    .width = width, .height = height, .is_yuv = format == OCL_PICTURE_NV12
  };
  gint stride = 4 * width;

  for (gint c = 0; c < 3; c++) {
    if (!layout.is_yuv)
      layout.component[c] = (OclComponentLayout){ c, stride, 4 };
    else if (c == 0)
      layout.component[c] = (OclComponentLayout){ 0, stride, 1 };
    else
      layout.component[c] = (OclComponentLayout){ stride * height + c - 1, stride, 2, 1, 1 };
    OCL_TO_RGB (&layout, c)[c] = 1;
  }
  return layout;
}

OclBuffer *
ocl_check_paint (OclStream *stream, OclFrame *frame, OclPictureFormat format, gint width,
    gint height, OclPaintFunc paint, gconstpointer data, GError **error)
{
  *frame = (OclFrame){ .layout = make_layout (format, width, height) };

  gsize size = ocl_frame_layout_get_reach (&frame->layout);
  g_autofree guint8 *bytes = g_malloc0 (size);

  for (guint c = 0; c < 3; c++) {
    const OclComponentLayout *component = &frame->layout.component[c];

    for (gint y = 0; y < height; y += 1 << component->shift_y) {
      for (gint x = 0; x < width; x += 1 << component->shift_x) {
        gint place = component->offset + (y >> component->shift_y) * component->stride +
            (x >> component->shift_x) * component->step;
        gdouble value = paint (x, y, c, data);

        bytes[place] = (guint8) lround (CLAMP (value, 0, 255));
      }
    }
  }
  frame->buffer = ocl_buffer_new (ocl_stream_get_account (stream), "frame", size, bytes, error);
  return frame->buffer;
}
