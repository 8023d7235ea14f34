/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionuploader.h"

#include <string.h>

#include "gst/common/gstoclvisionframememory.h"
#include "gst/common/gstoclvisionlayout.h"
#include "gst/common/gstoclvisionuploadmeta.h"

/* Small enough that a 1080p frame's transfer overlaps its staging, large enough for few commands.
 */
#define STAGING_PIECE ((gsize) 1 << 20)

struct _GstOclVisionUploader
{
  OclStream *stream;
  OclBufferPool *pool;
  gsize pool_extent; /* the largest frame that the pool's buffers take */
  OclHostBlock *staging; /* of that size too, once it is needed */
  guint count;

  /* The upload under way */
  gconstpointer source; /* the GstBuffer; only compared, as a reference would make it read-only */
  OclBuffer *copy;
  gsize extent;
  GArray *maps; /* GstMapInfo, each with a reference to its memory */
};

static void
unmap (gpointer data)
{
  GstMapInfo *map = data;
  GstMemory *memory = map->memory; /* unmapping may clear @map */

  gst_memory_unmap (memory, map);
  gst_memory_unref (memory);
}

GstOclVisionUploader *
gst_ocl_vision_uploader_new (OclStream *stream)
{
  GstOclVisionUploader *self = g_new0 (GstOclVisionUploader, 1);

  self->stream = stream;
  self->maps = g_array_new (FALSE, FALSE, sizeof (GstMapInfo));
  g_array_set_clear_func (self->maps, unmap);
  return self;
}

void
gst_ocl_vision_uploader_free (GstOclVisionUploader *self)
{
  gst_ocl_vision_uploader_end (self, NULL, NULL);
  g_clear_pointer (&self->pool, ocl_buffer_pool_free);
  g_clear_pointer (&self->staging, ocl_host_block_unref);
  g_array_unref (self->maps);
  g_free (self);
}

/* The pool is kept through small changes of stride, and replaced when frames shrink for good. */
static OclBuffer *
acquire_copy (GstOclVisionUploader *self, gsize extent, GError **error)
{
  if (extent > self->pool_extent || extent < self->pool_extent / 2) {
    g_clear_pointer (&self->pool, ocl_buffer_pool_free);
    g_clear_pointer (&self->staging, ocl_host_block_unref);
    self->pool = ocl_buffer_pool_new (
        ocl_stream_get_account (self->stream), "video frame", extent + OCL_FRAME_PADDING);
    self->pool_extent = extent;
  }
  return ocl_buffer_pool_acquire (self->pool, error);
}

/* A discrete GPU reads page-locked memory by itself. For any other the driver makes a copy of its
 * own, which is slower and holds up the other streams. */
static gboolean
queue_write (GstOclVisionUploader *self, const GstMapInfo *map, gsize offset, GError **error)
{
  OclContext *context = ocl_stream_get_context (self->stream);
  gsize size = MIN (map->size, self->extent - offset);

  if (ocl_context_get_device (context)->unified_memory ||
      gst_ocl_vision_frame_memory_is_pooled (map->memory)) {
    ocl_stream_write (self->stream, self->copy, offset, map->data, size);
    return TRUE;
  }

  if (self->staging == NULL) {
    g_autoptr (OclHostPool) blocks = ocl_host_pool_new (context, self->pool_extent);

    self->staging = ocl_host_pool_acquire (blocks, error);
    if (self->staging == NULL)
      return FALSE;
  }
  for (gsize done = 0; done < size; done += STAGING_PIECE) {
    gsize piece = MIN (STAGING_PIECE, size - done);
    guint8 *staged = (guint8 *) self->staging->data + offset + done;

    memcpy (staged, map->data + done, piece);
    ocl_stream_write (self->stream, self->copy, offset + done, staged, piece);
  }
  return TRUE;
}

/* Memory by memory, since mapping them as one would merge them in a copy. */
static gboolean
queue_writes (GstOclVisionUploader *self, GstBuffer *buffer, GError **error)
{
  gsize done = 0;

  for (guint i = 0; done < self->extent; i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);
    GstMapInfo map;

    if (memory->size == 0)
      continue;
    if (!gst_memory_map (memory, &map, GST_MAP_READ)) {
      g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
          "A frame's memory, of type %s, cannot be mapped for reading. Have the element that "
          "produces it deliver system memory.",
          memory->allocator->mem_type);
      return FALSE;
    }
    gst_memory_ref (memory);
    g_array_append_val (self->maps, map);

    if (!queue_write (self, &map, done, error))
      return FALSE;
    done += map.size;
  }
  return TRUE;
}

gboolean
gst_ocl_vision_uploader_begin (GstOclVisionUploader *self, GstBuffer *buffer,
    const GstVideoInfo *info, OclFrame *frame, GError **error)
{
  gsize extent;

  if (!gst_ocl_vision_uploader_end (self, NULL, error) ||
      !gst_ocl_vision_layout_from_buffer (&frame->layout, &extent, info, buffer, error))
    return FALSE;

  frame->buffer =
      gst_ocl_vision_upload_meta_find (buffer, ocl_stream_get_context (self->stream), extent);
  if (frame->buffer != NULL)
    return TRUE;

  frame->buffer = self->copy = acquire_copy (self, extent, error);
  if (self->copy == NULL)
    return FALSE;
  self->extent = extent;
  if (!queue_writes (self, buffer, error))
    return FALSE;
  self->source = buffer;
  self->count++;
  return TRUE;
}

gboolean
gst_ocl_vision_uploader_end (GstOclVisionUploader *self, GstBuffer *share_with, GError **error)
{
  if (self->copy == NULL)
    return TRUE;

  g_autoptr (OclBuffer) copy = g_steal_pointer (&self->copy);
  gconstpointer source = g_steal_pointer (&self->source);
  gboolean finished = ocl_stream_finish (self->stream, error);

  g_array_set_size (self->maps, 0);
  if (finished && share_with != NULL && share_with == source)
    gst_ocl_vision_upload_meta_set (share_with, copy, self->extent);
  return finished;
}

guint
gst_ocl_vision_uploader_take_count (GstOclVisionUploader *self)
{
  guint count = self->count;

  self->count = 0;
  return count;
}
