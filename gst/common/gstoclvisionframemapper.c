/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionframemapper.h"

#include "gst/common/gstoclvisioncategories.h"
#include "gst/common/gstoclvisioncuda.h"
#include "gst/common/gstoclvisionlayout.h"
#include "gst/common/gstoclvisionuploader.h"
#include "gst/common/gstoclvisionuploadmeta.h"
#include "gst/oclvision/gstoclvisionmemory-private.h"

#define GST_CAT_DEFAULT gst_ocl_vision_upload_debug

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
  GstOclVisionUploader *uploader;
  GArray *mappings; /* until the finish */
  gboolean sends_colour;

  guint uploads;
  gboolean read_colour;
};

static void
clear_mapping (gpointer data)
{
  ocl_buffer_unref (((Mapping *) data)->copy);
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
  self->uploader = gst_ocl_vision_uploader_new (element, stream);
  return self;
}

void
gst_ocl_vision_frame_mapper_free (GstOclVisionFrameMapper *self)
{
  if (self->mappings->len > 0)
    ocl_stream_finish (self->stream, NULL);
  g_array_unref (self->mappings);
  gst_ocl_vision_uploader_free (self->uploader);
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

/* How many of the first bytes of a frame hold the luma of its visible part. */
static gsize
get_luma_size (OclFrameLayout layout)
{
  ocl_frame_layout_drop_chroma (&layout);
  return ocl_frame_layout_get_reach (&layout) - OCL_FRAME_PADDING;
}

static void
add_found (GstOclVisionFrameMapper *self, GstBuffer *buffer, OclBuffer *taken, OclFrame *frame)
{
  Mapping mapping = { buffer, taken, .access = ACCESS_FOUND };

  frame->buffer = taken;
  g_array_append_val (self->mappings, mapping);
}

/* The first @size bytes of a frame in CUDA memory: where they are if kernels can read them there,
 * padding included, and else copied on the device. */
static OclBuffer *
get_from_cuda (
    GstOclVisionFrameMapper *self, GstBuffer *buffer, gsize size, gboolean lasts, GError **error)
{
  gboolean is_local;
  g_autoptr (OclBuffer) source =
      gst_ocl_vision_cuda_wrap (buffer, ocl_stream_get_account (self->stream), &is_local, error);

  if (source == NULL)
    return NULL;

  gboolean in_place =
      is_local && !lasts && ocl_buffer_get_size (source) >= size + OCL_FRAME_PADDING;

  GST_LOG_OBJECT (self->element,
      "the frame at %" GST_TIME_FORMAT " is in %s CUDA context, and is %s",
      GST_TIME_ARGS (GST_BUFFER_PTS (buffer)), is_local ? "our" : "another",
      in_place ? "read in place" : "copied on the device");
  if (in_place)
    return g_steal_pointer (&source);

  OclBuffer *copy = acquire (self, &self->input, size, error);
  if (copy != NULL)
    ocl_stream_copy (self->stream, copy, 0, source, 0, size);
  return copy;
}

/* Fills @mapping's copy. The first @urgent bytes come before the stream's next commands, and the
 * rest by its finish. A copy upstream of the first @luma_size bytes is not sent again. */
static gboolean
fill (GstOclVisionFrameMapper *self, const Mapping *mapping, Pools *pools, gsize luma_size,
    gsize urgent, GError **error)
{
  g_autoptr (OclBuffer) luma = find_copy (self, mapping->buffer, luma_size);
  GstOclVisionUpload upload = { mapping->buffer, mapping->copy, pools->staging,
    .start = luma != NULL ? luma_size : 0, .urgent_end = urgent, .end = mapping->size };

  if (luma != NULL)
    ocl_stream_copy (self->stream, mapping->copy, 0, luma, 0, luma_size);
  else
    self->uploads++;
  return gst_ocl_vision_uploader_queue (self->uploader, &upload, error);
}

gboolean
gst_ocl_vision_frame_mapper_map (GstOclVisionFrameMapper *self, GstBuffer *buffer,
    const GstVideoInfo *info, GstMapFlags flags, OclFrame *frame, GError **error)
{
  gboolean reads = (flags & GST_MAP_READ) != 0, writes = (flags & GST_MAP_WRITE) != 0;
  gboolean wants_luma = (flags & GST_OCL_VISION_MAP_LUMA) != 0;
  gboolean has_luma_plane = GST_VIDEO_INFO_IS_YUV (info) && GST_VIDEO_INFO_N_PLANES (info) > 1;
  Pools *pools = writes ? &self->output : &self->input;
  gsize size;

  if (!gst_ocl_vision_layout_from_buffer (&frame->layout, &size, info, buffer, error))
    return FALSE;
  frame->view = (OclView){ 0 };
  if (writes && !has_own_memory (buffer)) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "A frame cannot be written on the device, as its memory is shared or of another kind.");
    return FALSE;
  }
  if (writes)
    size = gst_buffer_get_size (buffer);

  gsize luma_size = has_luma_plane ? get_luma_size (frame->layout) : size;
  gsize needed = wants_luma ? luma_size : size;

  if (wants_luma && has_luma_plane)
    ocl_frame_layout_drop_chroma (&frame->layout);
  self->read_colour |= reads && !wants_luma;

  g_autoptr (OclBuffer) found = reads ? find_copy (self, buffer, needed) : NULL;
  if (found != NULL) {
    GST_LOG_OBJECT (self->element, "the frame at %" GST_TIME_FORMAT " is on the device already",
        GST_TIME_ARGS (GST_BUFFER_PTS (buffer)));
  } else if (gst_ocl_vision_cuda_can_read (buffer, self->context->engine)) {
    found = get_from_cuda (self, buffer, needed, (flags & GST_OCL_VISION_MAP_LASTING) != 0, error);
    if (found == NULL)
      return FALSE;
  }
  if (found != NULL && !writes) {
    add_found (self, buffer, g_steal_pointer (&found), frame);
    return TRUE;
  }

  Mapping mapping = { buffer, acquire (self, pools, size, error),
    self->sends_colour ? size : needed, writes ? ACCESS_WRITTEN : ACCESS_UPLOADED };

  if ((frame->buffer = mapping.copy) == NULL)
    return FALSE;
  if (found != NULL)
    ocl_stream_copy (self->stream, mapping.copy, 0, found, 0, size);

  gboolean queued =
      !reads || found != NULL || fill (self, &mapping, pools, luma_size, needed, error);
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
  gst_ocl_vision_uploader_reset (self->uploader);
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

gboolean
gst_ocl_vision_frame_mapper_take_read_colour (GstOclVisionFrameMapper *self)
{
  gboolean read_colour = self->read_colour;

  self->read_colour = FALSE;
  return read_colour;
}

void
gst_ocl_vision_frame_mapper_set_sends_colour (GstOclVisionFrameMapper *self, gboolean sends)
{
  self->sends_colour = sends;
}
