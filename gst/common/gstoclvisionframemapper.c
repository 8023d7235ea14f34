/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionframemapper.h"

#include <string.h>

#include "gst/common/gstoclvisioncategories.h"
#include "gst/common/gstoclvisionlayout.h"
#include "gst/common/gstoclvisionuploadmeta.h"
#include "gst/oclvision/gstoclvisionmemory-private.h"

#define GST_CAT_DEFAULT gst_ocl_vision_upload_debug

/* Small enough that a 1080p frame's transfer overlaps its staging, large enough for few commands.
 */
#define STAGING_PIECE ((gsize) 1 << 20)

typedef enum
{
  ACCESS_FOUND,
  ACCESS_UPLOADED,
  ACCESS_WRITTEN,
} Access;

typedef struct
{
  GstBuffer *buffer; /* a reference would make it read-only */
  OclBuffer *copy;
  gsize size;
  Access access;
} Mapping;

/* Device buffers and staging blocks for frames of up to @size bytes. */
typedef struct
{
  gsize size;
  OclBufferPool *buffers;
  OclHostPool *staging;
} Pools;

struct _GstOclVisionFrameMapper
{
  GstElement *element;
  GstOclVisionContext *context;
  OclStream *stream;
  Pools input, output; /* apart, as an element may write frames of another size than it reads */
  guint uploads;

  /* Until the finish */
  GArray *mappings;
  GArray *host_maps; /* GstMapInfo, each with a reference to its memory */
  GPtrArray *staged; /* OclHostBlock */
};

static void
clear_mapping (gpointer data)
{
  ocl_buffer_unref (((Mapping *) data)->copy);
}

static void
clear_host_map (gpointer data)
{
  GstMapInfo *map = data;
  GstMemory *memory = map->memory; /* unmapping may clear @map */

  gst_memory_unmap (memory, map);
  gst_memory_unref (memory);
}

static void
clear_pools (Pools *pools)
{
  g_clear_pointer (&pools->buffers, ocl_buffer_pool_free);
  g_clear_pointer (&pools->staging, ocl_host_pool_free);
}

GstOclVisionFrameMapper *
gst_ocl_vision_frame_mapper_new (
    GstElement *element, GstOclVisionContext *context, OclStream *stream)
{
  GstOclVisionFrameMapper *self = g_new0 (GstOclVisionFrameMapper, 1);

  self->element = element;
  self->context = context;
  self->stream = stream;
  self->mappings = g_array_new (FALSE, FALSE, sizeof (Mapping));
  g_array_set_clear_func (self->mappings, clear_mapping);
  self->host_maps = g_array_new (FALSE, FALSE, sizeof (GstMapInfo));
  g_array_set_clear_func (self->host_maps, clear_host_map);
  self->staged = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_host_block_unref);
  return self;
}

void
gst_ocl_vision_frame_mapper_free (GstOclVisionFrameMapper *self)
{
  if (self->mappings->len > 0)
    ocl_stream_finish (self->stream, NULL);
  g_array_unref (self->mappings);
  g_array_unref (self->host_maps);
  g_ptr_array_unref (self->staged);
  clear_pools (&self->input);
  clear_pools (&self->output);
  g_free (self);
}

/* The pools are kept through small changes of stride, and replaced when frames shrink for good. */
static OclBuffer *
acquire (GstOclVisionFrameMapper *self, Pools *pools, gsize size, GError **error)
{
  if (size > pools->size || size < pools->size / 2) {
    GST_DEBUG_OBJECT (self->element, "new pool for frames of %" G_GSIZE_FORMAT " bytes", size);
    clear_pools (pools);
    pools->buffers = ocl_buffer_pool_new (
        ocl_stream_get_account (self->stream), "video frame", size + OCL_FRAME_PADDING);
    pools->staging = ocl_host_pool_new (self->context->engine, size);
    pools->size = size;
  }
  return ocl_buffer_pool_acquire (pools->buffers, error);
}

/* A new reference to the one device buffer that starts with the first @size bytes of @buffer. */
static OclBuffer *
find_copy (GstOclVisionFrameMapper *self, GstBuffer *buffer, gsize size)
{
  OclContext *context = self->context->engine;
  OclBuffer *foreign = gst_ocl_vision_upload_meta_find (buffer, context, size);
  g_autoptr (OclBuffer) copy = NULL;

  if (foreign != NULL)
    return ocl_buffer_ref (foreign);
  for (gsize i = 0, done = 0; done < size; i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, (guint) i);
    gsize part = MIN (memory->size, size - done), offset = 0;

    if (part == 0)
      continue;

    g_autoptr (OclBuffer) holder =
        _gst_ocl_vision_memory_find_device_copy (memory, context, part, &offset);
    if (holder == NULL || offset != done || (copy != NULL && holder != copy))
      return NULL;
    if (copy == NULL)
      copy = g_steal_pointer (&holder);
    done += part;
  }
  return ocl_buffer_get_size (copy) >= size + OCL_FRAME_PADDING ? g_steal_pointer (&copy) : NULL;
}

static void
queue_staged (OclStream *stream, OclBuffer *copy, gsize offset, const guint8 *data, gsize size,
    OclHostBlock *staging)
{
  for (gsize done = 0; done < size; done += STAGING_PIECE) {
    gsize piece = MIN (STAGING_PIECE, size - done);
    guint8 *staged = (guint8 *) staging->data + offset + done;

    memcpy (staged, data + done, piece);
    ocl_stream_write (stream, copy, offset + done, staged, piece);
  }
}

/* Memory by memory, since mapping them as one would merge them in a copy. A discrete GPU reads
 * page-locked memory by itself. For any other the driver makes a copy of its own, which is slower
 * than staging and holds up the other streams. */
static gboolean
queue_upload (GstOclVisionFrameMapper *self, const Mapping *mapping, Pools *pools, GError **error)
{
  gboolean is_unified = ocl_context_get_device (self->context->engine)->unified_memory;
  OclHostBlock *staging = NULL;

  for (gsize i = 0, done = 0; done < mapping->size; i++) {
    GstMemory *memory = gst_buffer_peek_memory (mapping->buffer, (guint) i);
    gsize part = MIN (memory->size, mapping->size - done);
    GstMapInfo map;

    if (part == 0)
      continue;
    if (!gst_memory_map (memory, &map, GST_MAP_READ)) {
      g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
          "A frame's memory, of type %s, cannot be mapped for reading. Have the element that "
          "produces it deliver system memory.",
          memory->allocator->mem_type);
      return FALSE;
    }
    gst_memory_ref (memory);
    g_array_append_val (self->host_maps, map);

    if (is_unified || _gst_ocl_vision_memory_is_pinned (memory)) {
      ocl_stream_write (self->stream, mapping->copy, done, map.data, part);
    } else {
      if (staging == NULL) {
        if ((staging = ocl_host_pool_acquire (pools->staging, error)) == NULL)
          return FALSE;
        g_ptr_array_add (self->staged, staging);
      }
      queue_staged (self->stream, mapping->copy, done, map.data, part, staging);
    }
    done += part;
  }

  GST_LOG_OBJECT (self->element,
      "uploading the frame at %" GST_TIME_FORMAT ": %" G_GSIZE_FORMAT " bytes, %s",
      GST_TIME_ARGS (GST_BUFFER_PTS (mapping->buffer)), mapping->size,
      staging != NULL ? "through page-locked staging memory" : "directly");
  self->uploads++;
  return TRUE;
}

/* Whether every memory of @buffer can be told of a device copy. */
static gboolean
has_own_memory (GstBuffer *buffer)
{
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);

    if (!gst_ocl_vision_memory_is_ours (memory) || GST_MEMORY_IS_READONLY (memory) ||
        !gst_memory_is_writable (memory))
      return FALSE;
  }
  return gst_buffer_is_writable (buffer);
}

gboolean
gst_ocl_vision_frame_mapper_map (GstOclVisionFrameMapper *self, GstBuffer *buffer,
    const GstVideoInfo *info, GstMapFlags flags, OclFrame *frame, GError **error)
{
  gboolean reads = (flags & GST_MAP_READ) != 0, writes = (flags & GST_MAP_WRITE) != 0;
  Mapping mapping = { buffer };
  Pools *pools = writes ? &self->output : &self->input;

  if (!gst_ocl_vision_layout_from_buffer (&frame->layout, &mapping.size, info, buffer, error))
    return FALSE;
  frame->view = (OclView){ 0 };
  if (writes && !has_own_memory (buffer)) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "A frame cannot be written on the device, as its memory is shared or of another kind.");
    return FALSE;
  }
  if (writes)
    mapping.size = gst_buffer_get_size (buffer);

  g_autoptr (OclBuffer) found = reads ? find_copy (self, buffer, mapping.size) : NULL;
  if (found != NULL && !writes) {
    GST_LOG_OBJECT (self->element, "the frame at %" GST_TIME_FORMAT " is on the device already",
        GST_TIME_ARGS (GST_BUFFER_PTS (buffer)));
    frame->buffer = mapping.copy = g_steal_pointer (&found);
    g_array_append_val (self->mappings, mapping);
    return TRUE;
  }

  frame->buffer = mapping.copy = acquire (self, pools, mapping.size, error);
  if (mapping.copy == NULL)
    return FALSE;
  if (found != NULL)
    ocl_stream_copy (self->stream, mapping.copy, 0, found, 0, mapping.size);

  gboolean queued = !reads || found != NULL || queue_upload (self, &mapping, pools, error);
  mapping.access = writes ? ACCESS_WRITTEN : ACCESS_UPLOADED;
  if (!queued)
    mapping.buffer = NULL; /* the finish waits for what was queued, and keeps nothing of it */
  g_array_append_val (self->mappings, mapping);
  return queued;
}

static void
keep_copy (GstOclVisionFrameMapper *self, const Mapping *mapping)
{
  if (!has_own_memory (mapping->buffer)) {
    gst_ocl_vision_upload_meta_set (mapping->buffer, mapping->copy, mapping->size);
    return;
  }
  for (gsize i = 0, done = 0; done < mapping->size; i++) {
    GstMemory *memory = gst_buffer_peek_memory (mapping->buffer, (guint) i);
    gsize part = MIN (memory->size, mapping->size - done);

    _gst_ocl_vision_memory_set_device_copy (
        memory, self->context, mapping->copy, done, part, mapping->access == ACCESS_WRITTEN);
    done += part;
  }
}

gboolean
gst_ocl_vision_frame_mapper_finish (
    GstOclVisionFrameMapper *self, GstBuffer *keep_with, GError **error)
{
  gboolean waits = FALSE;

  for (guint i = 0; i < self->mappings->len; i++)
    waits |= g_array_index (self->mappings, Mapping, i).access != ACCESS_FOUND;

  gboolean finished = !waits || ocl_stream_finish (self->stream, error);
  g_array_set_size (self->host_maps, 0);
  g_ptr_array_set_size (self->staged, 0);
  for (guint i = 0; finished && i < self->mappings->len; i++) {
    const Mapping *mapping = &g_array_index (self->mappings, Mapping, i);

    if (mapping->buffer != NULL &&
        (mapping->access == ACCESS_WRITTEN ||
            (mapping->access == ACCESS_UPLOADED && mapping->buffer == keep_with)))
      keep_copy (self, mapping);
  }
  g_array_set_size (self->mappings, 0);
  return finished;
}

guint
gst_ocl_vision_frame_mapper_take_uploads (GstOclVisionFrameMapper *self)
{
  guint uploads = self->uploads;

  self->uploads = 0;
  return uploads;
}
