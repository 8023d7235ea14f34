/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionuploader.h"

#include <string.h>

#include "gst/common/gstoclvisioncategories.h"
#include "gst/oclvision/gstoclvisionmemory-private.h"
#include "ocl/base/host.h"
#include "ocl/base/workers.h"

#define GST_CAT_DEFAULT gst_ocl_vision_upload_debug

/* Small enough that a 1080p frame's transfer overlaps its staging, large enough for few commands.
 */
#define STAGING_PIECE ((gsize) 1 << 20)

/* One core stages 1080p luma in about 0.4 ms, so other threads help with spans of a piece or more.
 * That costs CPU time, and gains nothing once so many streams stage that they keep the GPU busy. */
#define MAX_HELPED_STREAMS 4

static gint n_staging_streams; /* atomic: the uploaders that have workers */

/* Bytes that go through page-locked memory. */
typedef struct
{
  OclBuffer *target;
  gsize offset, size;
  const guint8 *data;
  guint8 *staged;
} Span;

struct _GstOclVisionUploader
{
  GstElement *element;
  OclStream *stream;
  GArray *maps; /* GstMapInfo, each with a reference to its memory */
  GPtrArray *blocks; /* OclHostBlock */
  GArray *postponed; /* Span */
  OclWorkers *workers; /* from the first large span on */
};

static void
clear_map (gpointer data)
{
  GstMapInfo *map = data;
  GstMemory *memory = map->memory; /* unmapping may clear @map */

  gst_memory_unmap (memory, map);
  gst_memory_unref (memory);
}

GstOclVisionUploader *
gst_ocl_vision_uploader_new (GstElement *element, OclStream *stream)
{
  GstOclVisionUploader *self = g_new0 (GstOclVisionUploader, 1);

  self->element = element;
  self->stream = stream;
  self->maps = g_array_new (FALSE, FALSE, sizeof (GstMapInfo));
  g_array_set_clear_func (self->maps, clear_map);
  self->blocks = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_host_block_unref);
  self->postponed = g_array_new (FALSE, FALSE, sizeof (Span));
  return self;
}

void
gst_ocl_vision_uploader_reset (GstOclVisionUploader *self)
{
  g_array_set_size (self->maps, 0);
  g_ptr_array_set_size (self->blocks, 0);
  g_array_set_size (self->postponed, 0);
}

void
gst_ocl_vision_uploader_free (GstOclVisionUploader *self)
{
  if (self->workers != NULL) {
    g_atomic_int_add (&n_staging_streams, -1);
    ocl_workers_release (self->workers);
  }
  g_array_unref (self->maps);
  g_ptr_array_unref (self->blocks);
  g_array_unref (self->postponed);
  g_free (self);
}

static gboolean
gets_help (GstOclVisionUploader *self, const Span *span)
{
  if (span->size < STAGING_PIECE)
    return FALSE;
  if (self->workers == NULL) {
    self->workers = ocl_workers_acquire (ocl_host_get_cpu_count (OCL_HOST_ROOT));
    g_atomic_int_inc (&n_staging_streams);
  }
  return g_atomic_int_get (&n_staging_streams) <= MAX_HELPED_STREAMS;
}

static void
stage (GstOclVisionUploader *self, const Span *span)
{
  if (gets_help (self, span)) {
    ocl_workers_copy (self->workers, span->staged, span->data, span->size);
    ocl_stream_write (self->stream, span->target, span->offset, span->staged, span->size);
    return;
  }
  for (gsize done = 0; done < span->size; done += STAGING_PIECE) {
    gsize piece = MIN (STAGING_PIECE, span->size - done);

    memcpy (span->staged + done, span->data + done, piece);
    ocl_stream_write (self->stream, span->target, span->offset + done, span->staged + done, piece);
  }
}

static void
stage_postponed (gpointer data)
{
  GstOclVisionUploader *self = data;

  for (guint i = 0; i < self->postponed->len; i++)
    stage (self, &g_array_index (self->postponed, Span, i));
  g_array_set_size (self->postponed, 0);
}

/* Staging takes longer than the transfer, so what is not urgent is staged while the kernels run. */
static void
queue_staged (GstOclVisionUploader *self, Span span, gsize urgent_end)
{
  gsize urgent = CLAMP (urgent_end, span.offset, span.offset + span.size) - span.offset;
  Span rest = { span.target, span.offset + urgent, span.size - urgent, span.data + urgent,
    span.staged + urgent };

  span.size = urgent;
  stage (self, &span);
  if (rest.size > 0) {
    g_array_append_val (self->postponed, rest);
    ocl_stream_call_meanwhile (self->stream, stage_postponed, self);
  }
}

static const guint8 *
map_memory (GstOclVisionUploader *self, GstMemory *memory, GError **error)
{
  GstMapInfo map;

  if (!gst_memory_map (memory, &map, GST_MAP_READ)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "A frame's memory, of type %s, cannot be mapped for reading. Have the element that "
        "produces it deliver system memory.",
        memory->allocator->mem_type);
    return NULL;
  }
  gst_memory_ref (memory);
  g_array_append_val (self->maps, map);
  return map.data;
}

/* Memory by memory, since mapping them as one would merge them in a copy. A discrete GPU reads
 * page-locked memory by itself. For any other the driver makes a copy of its own, which is slower
 * than staging and holds up the other streams. */
gboolean
gst_ocl_vision_uploader_queue (
    GstOclVisionUploader *self, const GstOclVisionUpload *upload, GError **error)
{
  gboolean is_unified =
      ocl_context_get_device (ocl_stream_get_context (self->stream))->unified_memory;
  OclHostBlock *block = NULL;

  for (gsize i = 0, next = 0; next < upload->end; i++) {
    GstMemory *memory = gst_buffer_peek_memory (upload->source, (guint) i);
    gsize first = next, start = MAX (first, upload->start);

    next += memory->size;
    if (start >= next)
      continue;

    const guint8 *data = map_memory (self, memory, error);
    if (data == NULL)
      return FALSE;

    Span span = { upload->target, start, MIN (next, upload->end) - start, data + start - first };
    if (is_unified || _gst_ocl_vision_memory_is_pinned (memory)) {
      ocl_stream_write (self->stream, span.target, span.offset, span.data, span.size);
      continue;
    }
    if (block == NULL) {
      if ((block = ocl_host_pool_acquire (upload->staging, error)) == NULL)
        return FALSE;
      g_ptr_array_add (self->blocks, block);
    }
    span.staged = (guint8 *) block->data + start;
    queue_staged (self, span, upload->urgent_end);
  }

  GST_LOG_OBJECT (self->element,
      "uploading the frame at %" GST_TIME_FORMAT ": %" G_GSIZE_FORMAT " bytes, %s",
      GST_TIME_ARGS (GST_BUFFER_PTS (upload->source)), upload->end - upload->start,
      block != NULL ? "through page-locked staging memory" : "directly");
  return TRUE;
}
