/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The zones and lines that are watched in a frame, with their counts so far. */
#pragma once

#include <gst/gst.h>
#include <gst/oclvision/oclvision-prelude.h>

G_BEGIN_DECLS

typedef struct _GstOclVisionPlace GstOclVisionPlace;

/**
 * GstOclVisionPlace:
 * @name: its name; an interned string
 * @is_line: whether it is a line, with two points, or a zone, with three or more
 * @inside: how many objects are in the zone
 * @entered: how often an object has entered the zone
 * @left: how many crossings have ended on the line's left, seen on the picture while going from its
 *   first point to its second
 * @right: and how many on its right
 *
 * A zone or a line. It is a copy that does not depend on the buffer. Only
 * gst_ocl_vision_place_new() and gst_ocl_vision_place_copy() make one.
 */
struct _GstOclVisionPlace
{
  const gchar *name;
  gboolean is_line;
  guint inside;
  guint64 entered;
  guint64 left;
  guint64 right;

  /*< private >*/
  GBytes *points;
  gpointer _gst_reserved[GST_PADDING];
};

#define GST_TYPE_OCL_VISION_PLACE (gst_ocl_vision_place_get_type ())

GST_OCL_VISION_API
GType gst_ocl_vision_place_get_type (void);

GST_OCL_VISION_API
GstOclVisionPlace *gst_ocl_vision_place_new (
    const gchar *name, const gfloat *values, guint n_values);

GST_OCL_VISION_API
GstOclVisionPlace *gst_ocl_vision_place_copy (const GstOclVisionPlace *place);

GST_OCL_VISION_API
void gst_ocl_vision_place_free (GstOclVisionPlace *place);

GST_OCL_VISION_API
const gfloat *gst_ocl_vision_place_get_points (const GstOclVisionPlace *place, guint *n_values);

GST_OCL_VISION_API
void gst_buffer_add_ocl_vision_place (
    GstBuffer *buffer, guint width, guint height, const GstOclVisionPlace *place);

GST_OCL_VISION_API
GPtrArray *gst_buffer_list_ocl_vision_places (GstBuffer *buffer, guint width, guint height);

GST_OCL_VISION_API
const GstMetaInfo *gst_ocl_vision_place_meta_get_info (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstOclVisionPlace, gst_ocl_vision_place_free)

G_END_DECLS
