/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionuploadmeta.h"

#include <gst/video/video.h>

/* One of the buffer's memories at the time of the upload. */
typedef struct
{
  GstMemory *memory;
  gsize offset, size;
} Source;

typedef struct
{
  GstMeta meta;
  OclBuffer *copy;
  gsize size;
  guint n_sources;
  Source sources[GST_VIDEO_MAX_PLANES];
} UploadMeta;

static Source
describe (GstMemory *memory)
{
  return (Source){ memory, memory->offset, memory->size };
}

static gboolean
is_current (const UploadMeta *meta, GstBuffer *buffer)
{
  if (gst_buffer_n_memory (buffer) != meta->n_sources)
    return FALSE;
  for (guint i = 0; i < meta->n_sources; i++) {
    const Source *then = &meta->sources[i];
    Source now = describe (gst_buffer_peek_memory (buffer, i));

    if (now.memory != then->memory || now.offset != then->offset || now.size != then->size)
      return FALSE;
  }
  return TRUE;
}

static gboolean
upload_meta_init (GstMeta *base, gpointer params, GstBuffer *buffer)
{
  UploadMeta *meta = (UploadMeta *) base;

  *meta = (UploadMeta){ .meta = *base };
  return TRUE;
}

static void
upload_meta_free (GstMeta *base, GstBuffer *buffer)
{
  UploadMeta *meta = (UploadMeta *) base;

  for (guint i = 0; i < meta->n_sources; i++) {
    GstMemory *memory = meta->sources[i].memory;

    gst_memory_unlock (memory, GST_LOCK_FLAG_EXCLUSIVE);
    gst_memory_unref (memory);
  }
  g_clear_pointer (&meta->copy, ocl_buffer_unref);
}

static gboolean
upload_meta_transform (
    GstBuffer *target, GstMeta *base, GstBuffer *source, GQuark type, gpointer data)
{
  const UploadMeta *meta = (UploadMeta *) base;

  if (is_current (meta, target))
    gst_ocl_vision_upload_meta_set (target, meta->copy, meta->size);
  return TRUE;
}

static gpointer
register_meta (gpointer unused)
{
  static const gchar *tags[] = { GST_META_TAG_MEMORY_STR, NULL };
  GType api = gst_meta_api_type_register ("GstOclVisionUploadMetaAPI", tags);

  return (gpointer) gst_meta_register (api, "GstOclVisionUploadMeta", sizeof (UploadMeta),
      upload_meta_init, upload_meta_free, upload_meta_transform);
}

static const GstMetaInfo *
get_info (void)
{
  static GOnce info = G_ONCE_INIT;

  return g_once (&info, register_meta, NULL);
}

void
gst_ocl_vision_upload_meta_set (GstBuffer *buffer, OclBuffer *copy, gsize size)
{
  gst_ocl_vision_upload_meta_remove (buffer);

  UploadMeta *meta = (UploadMeta *) gst_buffer_add_meta (buffer, get_info (), NULL);
  meta->copy = ocl_buffer_ref (copy);
  meta->size = size;

  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);

    if (i == G_N_ELEMENTS (meta->sources) || !gst_memory_lock (memory, GST_LOCK_FLAG_EXCLUSIVE)) {
      gst_buffer_remove_meta (buffer, &meta->meta);
      return;
    }
    meta->sources[meta->n_sources++] = describe (gst_memory_ref (memory));
  }
}

OclBuffer *
gst_ocl_vision_upload_meta_find (GstBuffer *buffer, OclContext *context, gsize size)
{
  const UploadMeta *meta = (UploadMeta *) gst_buffer_get_meta (buffer, get_info ()->api);

  if (meta == NULL || ocl_buffer_get_context (meta->copy) != context || meta->size < size ||
      !is_current (meta, buffer))
    return NULL;
  return meta->copy;
}

void
gst_ocl_vision_upload_meta_remove (GstBuffer *buffer)
{
  GstMeta *meta = gst_buffer_get_meta (buffer, get_info ()->api);

  if (meta != NULL)
    gst_buffer_remove_meta (buffer, meta);
}
