/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisiontracksmeta
 * @title: GstOclVisionTracksMeta
 * @short_description: Which tracks are hidden, and where a scene ends
 *
 * `flowtrack` attaches one to every frame.
 */
#include "gst/oclvision/gstoclvisiontracksmeta-private.h"

#include "gst/oclvision/gstoclvisionserializer.h"

static gboolean
tracks_meta_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  *(GstOclVisionTracksMeta *) meta = (GstOclVisionTracksMeta){ .meta = *meta };
  return TRUE;
}

static void
tracks_meta_free (GstMeta *meta, GstBuffer *buffer)
{
  g_clear_pointer (&((GstOclVisionTracksMeta *) meta)->hidden, g_bytes_unref);
  g_clear_pointer (&((GstOclVisionTracksMeta *) meta)->shown, g_bytes_unref);
}

static GstOclVisionTracksMeta *
attach (GstBuffer *buffer, guint scene, GBytes *hidden, GBytes *shown)
{
  GstOclVisionTracksMeta *self = (GstOclVisionTracksMeta *) gst_buffer_add_meta (
      buffer, GST_OCL_VISION_TRACKS_META_INFO, NULL);

  if (self != NULL) {
    self->scene = scene;
    self->hidden = hidden != NULL ? g_bytes_ref (hidden) : NULL;
    self->shown = shown != NULL ? g_bytes_ref (shown) : NULL;
  }
  return self;
}

static gboolean
tracks_meta_transform (
    GstBuffer *target, GstMeta *meta, GstBuffer *buffer, GQuark type, gpointer data)
{
  const GstOclVisionTracksMeta *self = (GstOclVisionTracksMeta *) meta;

  return attach (target, self->scene, self->hidden, self->shown) != NULL;
}

static void
tracks_meta_write (GstOclVisionSerializer *serializer, const GstMeta *meta)
{
  GstOclVisionTracksMeta *self = (GstOclVisionTracksMeta *) meta;

  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->scene);
  gst_ocl_vision_serializer_bytes (serializer, &self->hidden);
  gst_ocl_vision_serializer_bytes (serializer, &self->shown);
}

static GstMeta *
tracks_meta_read (GstOclVisionSerializer *serializer, GstBuffer *buffer)
{
  g_autoptr (GBytes) hidden = NULL;
  g_autoptr (GBytes) shown = NULL;
  guint scene = 0;

  GST_OCL_VISION_SERIALIZER_VALUE (serializer, scene);
  gst_ocl_vision_serializer_bytes (serializer, &hidden);
  gst_ocl_vision_serializer_bytes (serializer, &shown);
  return serializer->failed ? NULL : (GstMeta *) attach (buffer, scene, hidden, shown);
}

static const gint *
get_ids (GBytes *bytes, guint *n_ids)
{
  gsize size = 0;
  const gint *ids = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;

  *n_ids = (guint) (size / sizeof *ids);
  return ids;
}

/* Without tags every element copies it. */
GType
gst_ocl_vision_tracks_meta_api_get_type (void)
{
  static const gchar *tags[] = { NULL };
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, gst_meta_api_type_register ("GstOclVisionTracksMetaAPI", tags));
  return type;
}

/**
 * gst_ocl_vision_tracks_meta_get_info:
 *
 * Returns: (transfer none): the #GstMetaInfo of #GstOclVisionTracksMeta
 */
const GstMetaInfo *
gst_ocl_vision_tracks_meta_get_info (void)
{
  static GstOclVisionMetaClass meta_class = {
    .name = "GstOclVisionTracksMeta",
    .size = sizeof (GstOclVisionTracksMeta),
    .init = tracks_meta_init,
    .free = tracks_meta_free,
    .transform = tracks_meta_transform,
    .write = tracks_meta_write,
    .read = tracks_meta_read,
  };
  return gst_ocl_vision_meta_register (&meta_class, GST_OCL_VISION_TRACKS_META_API_TYPE);
}

/**
 * gst_buffer_add_ocl_vision_tracks_meta:
 * @buffer: a writable #GstBuffer
 * @scene: the number of the frame's scene
 * @hidden_ids: (array length=n_hidden) (nullable): the tracks that are out of sight; they are
 * copied
 * @n_hidden: their number
 *
 * Returns: (transfer none): the new meta
 */
GstOclVisionTracksMeta *
gst_buffer_add_ocl_vision_tracks_meta (
    GstBuffer *buffer, guint scene, const gint *hidden_ids, guint n_hidden)
{
  g_return_val_if_fail (gst_buffer_is_writable (buffer), NULL);
  g_return_val_if_fail (hidden_ids != NULL || n_hidden == 0, NULL);

  g_autoptr (GBytes) hidden =
      n_hidden > 0 ? g_bytes_new (hidden_ids, n_hidden * sizeof *hidden_ids) : NULL;

  return attach (buffer, scene, hidden, NULL);
}

/**
 * gst_buffer_get_ocl_vision_tracks_meta:
 * @buffer: a #GstBuffer
 *
 * Returns: (transfer none) (nullable): the meta
 */
GstOclVisionTracksMeta *
gst_buffer_get_ocl_vision_tracks_meta (GstBuffer *buffer)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  return (GstOclVisionTracksMeta *) gst_buffer_get_meta (
      buffer, GST_OCL_VISION_TRACKS_META_API_TYPE);
}

/**
 * gst_ocl_vision_tracks_meta_get_hidden_ids:
 * @meta: a tracks meta
 * @n_hidden: (out): the number of ids
 *
 * Returns: (array length=n_hidden) (transfer none) (nullable): the tracks that are out of sight and
 *   may come back
 */
const gint *
gst_ocl_vision_tracks_meta_get_hidden_ids (const GstOclVisionTracksMeta *meta, guint *n_hidden)
{
  g_return_val_if_fail (meta != NULL && n_hidden != NULL, NULL);

  return get_ids (meta->hidden, n_hidden);
}

void
_gst_ocl_vision_tracks_meta_set_shown_ids (
    GstOclVisionTracksMeta *meta, const gint *ids, guint n_ids)
{
  g_clear_pointer (&meta->shown, g_bytes_unref);
  meta->shown = n_ids > 0 ? g_bytes_new (ids, n_ids * sizeof *ids) : NULL;
}

const gint *
_gst_ocl_vision_tracks_meta_get_shown_ids (const GstOclVisionTracksMeta *meta, guint *n_ids)
{
  return get_ids (meta->shown, n_ids);
}
