/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionframe.h"

#include "gst/common/gstoclvisionuploadmeta.h"
#include "gst/oclvision/gstoclvisionmemory-private.h"

GstBuffer *
gst_ocl_vision_frame_new_view (GstBuffer *buffer)
{
  g_autoptr (GstBuffer) view = gst_buffer_new ();

  if (!_gst_ocl_vision_memory_append_views (view, buffer))
    return NULL;
  gst_buffer_copy_into (view, buffer, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);

  /* GST_BUFFER_COPY_META would leave out those that describe the memory, such as the video meta. */
  GQuark copy = g_quark_from_static_string ("gst-copy");
  GstMetaTransformCopy whole = { .region = FALSE, .size = (gsize) -1 };
  gpointer state = NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (buffer, &state)) != NULL;) {
    if (meta->info->transform_func != NULL)
      meta->info->transform_func (view, meta, buffer, copy, &whole);
  }
  return g_steal_pointer (&view);
}

GstBuffer *
gst_ocl_vision_frame_adopt (GstBuffer *buffer)
{
  gboolean is_own = buffer->pool == NULL && gst_buffer_is_writable (buffer);

  for (guint i = 0; is_own && i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);

    is_own = gst_ocl_vision_memory_is_ours (memory) && !GST_MEMORY_IS_READONLY (memory) &&
        GST_MINI_OBJECT_REFCOUNT_VALUE (memory) == 1;
  }
  return is_own ? buffer : gst_ocl_vision_frame_new_view (buffer);
}

void
gst_ocl_vision_frame_drop_device_copy (GstBuffer *buffer)
{
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++)
    _gst_ocl_vision_memory_drop_device_copy (gst_buffer_peek_memory (buffer, i));
  gst_ocl_vision_upload_meta_remove (buffer);
}
