/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Registers our metas and, from GStreamer 1.24 on, serialises them. Private to the library. */
#pragma once

#include <gst/video/video.h>

/* A byte stream that is being either written or read, so that one function per meta lists its
 * members for both. Values are in the host's byte order, which the version byte records. After a
 * failure every call does nothing. */
typedef struct
{
  gpointer output; /* a GstByteArrayInterface; NULL when reading */
  const guint8 *input;
  gsize remaining;
  gboolean failed;
} GstOclVisionSerializer;

G_GNUC_INTERNAL void gst_ocl_vision_serializer_data (
    GstOclVisionSerializer *serializer, gpointer data, gsize size);

#define GST_OCL_VISION_SERIALIZER_VALUE(serializer, value) \
  gst_ocl_vision_serializer_data ((serializer), &(value), sizeof (value))

/* A frame's size; fails on an impossible one. */
G_GNUC_INTERNAL void gst_ocl_vision_serializer_size (
    GstOclVisionSerializer *serializer, guint *width, guint *height);

/* Returns the value written or read; fails on one that @type does not have. */
G_GNUC_INTERNAL gint gst_ocl_vision_serializer_enum (
    GstOclVisionSerializer *serializer, gint value, GType type);

/* These three may be NULL or 0, and must be before they are read. Empty ones arrive so too. */
G_GNUC_INTERNAL void gst_ocl_vision_serializer_bytes (
    GstOclVisionSerializer *serializer, GBytes **bytes);
G_GNUC_INTERNAL void gst_ocl_vision_serializer_string (
    GstOclVisionSerializer *serializer, gchar **string);
G_GNUC_INTERNAL void gst_ocl_vision_serializer_quark (
    GstOclVisionSerializer *serializer, GQuark *quark);

typedef struct
{
  const gchar *name;
  gsize size;
  GstMetaInitFunction init;
  GstMetaFreeFunction free;
  GstMetaTransformFunction transform;
  void (*write) (GstOclVisionSerializer *serializer, const GstMeta *meta);
  GstMeta *(*read) (GstOclVisionSerializer *serializer, GstBuffer *buffer); /* NULL on bad data */
  const GstMetaInfo *info; /* set by registering */
} GstOclVisionMetaClass;

/* Both register once, and keep the result in their first argument, which is static. */
G_GNUC_INTERNAL GType gst_ocl_vision_meta_register_api (gsize *type, const gchar *name);
G_GNUC_INTERNAL const GstMetaInfo *gst_ocl_vision_meta_register (
    GstOclVisionMetaClass *meta_class, GType api);
