/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/image/thumbnail.h"

#include "ocl/image/plane.h"

struct _OclThumbnail
{
  OclStream *stream;
  OclKernel *kernel;
  OclArg planes;
  OclHostBlock *download;
  gint width, height, shift;
  OclPicture picture;
};

OclThumbnail *
ocl_thumbnail_new (OclStream *stream, gint width, gint height, gint max_pixels, gboolean has_colour,
    GError **error)
{
  OclContext *context = ocl_stream_get_context (stream);
  g_autoptr (OclThumbnail) self = g_new0 (OclThumbnail, 1);

  g_return_val_if_fail (width > 0 && height > 0 && max_pixels > 0, NULL);

  *self = (OclThumbnail){ .stream = stream, .width = width, .height = height };
  for (; (gint64) self->width * self->height > max_pixels; self->shift++) {
    self->width = ocl_divide_up (self->width, 2);
    self->height = ocl_divide_up (self->height, 2);
  }

  const gsize size = (gsize) self->width * self->height;
  g_autoptr (OclHostPool) pool = ocl_host_pool_new (context, has_colour ? 3 * size : size);

  self->kernel = ocl_kernel_new (
      context, &(OclKernelDesc){ .program = "image/thumbnail", .name = "image_thumbnail" }, error);
  if (self->kernel == NULL ||
      !ocl_plane_allocate (stream, &self->planes, "thumbnail", 3 * size, error))
    return NULL;
  self->download = ocl_host_pool_acquire (pool, error);
  if (self->download == NULL)
    return NULL;

  self->picture = (OclPicture){ .width = width, .height = height, .is_yuv = has_colour };
  for (gsize c = 0; c < G_N_ELEMENTS (self->picture.components); c++) {
    self->picture.components[c] =
        (OclPictureComponent){ (guint8 *) self->download->data + (has_colour ? c * size : 0),
          self->width, 1, self->shift, self->shift };
  }
  return g_steal_pointer (&self);
}

void
ocl_thumbnail_free (OclThumbnail *self)
{
  g_clear_pointer (&self->kernel, ocl_kernel_free);
  g_clear_pointer (&self->planes.buffer, ocl_buffer_unref);
  g_clear_pointer (&self->download, ocl_host_block_unref);
  g_free (self);
}

const OclPicture *
ocl_thumbnail_take (OclThumbnail *self, const OclFrame *frame, GError **error)
{
  g_return_val_if_fail (
      frame->layout.width == self->picture.width && frame->layout.height == self->picture.height,
      NULL);

  ocl_launch (self->stream, self->kernel, OCL_RANGE (self->width, self->height),
      OCL_BUFFER (frame->buffer, ocl_frame_layout_get_reach (&frame->layout)),
      OCL_STRUCT (frame->layout), self->planes, OCL_INT (self->width), OCL_INT (self->height),
      OCL_INT (1 << self->shift));
  ocl_stream_read (
      self->stream, self->planes.buffer, 0, self->download->data, self->download->size);
  return ocl_stream_finish (self->stream, error) ? &self->picture : NULL;
}
