/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element did to a frame, as our metas need to know it. Private to the library. */
#pragma once

#include <gst/video/video.h>

/* Scaling, flipping, quarter turns, cropping and borders. Positions count from the frame's top left
 * corner, so the first pixel's centre is (0.5, 0.5). */
typedef struct
{
  gboolean swaps_axes; /* applied first: x and y change places */
  gdouble scale[2]; /* then for x and y: position * scale + offset; negative for a flip */
  gdouble offset[2];
  guint width, height; /* of the new frame */
  GstVideoRectangle visible; /* the part of it that shows the old one */
} GstOclVisionGeometry;

/* The tags of all our metas. */
G_GNUC_INTERNAL const gchar **gst_ocl_vision_geometry_get_tags (void);

/* Reads the arguments of a GstMetaTransformFunction for a meta of a @width x @height frame. FALSE
 * if the meta cannot follow and must be dropped. */
G_GNUC_INTERNAL gboolean gst_ocl_vision_geometry_parse (
    GstOclVisionGeometry *geometry, GQuark type, gconstpointer data, guint width, guint height);

G_GNUC_INTERNAL void gst_ocl_vision_geometry_map_vector (
    const GstOclVisionGeometry *geometry, gfloat *x, gfloat *y);

/* @points are pairs of floats, or NULL. Returns a new reference, or NULL for NULL. */
G_GNUC_INTERNAL GBytes *gst_ocl_vision_geometry_map_points (
    const GstOclVisionGeometry *geometry, GBytes *points);

/* FALSE if nothing of @box stays in view. */
G_GNUC_INTERNAL gboolean gst_ocl_vision_geometry_map_box (
    const GstOclVisionGeometry *geometry, GstVideoRectangle *box);

/* Whether positions stay as they are. */
G_GNUC_INTERNAL gboolean gst_ocl_vision_geometry_is_identity (
    const GstOclVisionGeometry *geometry, guint width, guint height);

G_GNUC_INTERNAL GstVideoRectangle gst_ocl_vision_geometry_get_box (
    const GstVideoRegionOfInterestMeta *region);

/* The sum of the differences in place and size. */
G_GNUC_INTERNAL gdouble gst_ocl_vision_geometry_get_distance (
    const GstVideoRectangle *first, const GstVideoRectangle *second);

/* Whether no region of @buffer with the id of @region is nearer to @box than it is. */
G_GNUC_INTERNAL gboolean gst_ocl_vision_geometry_is_nearest_region (
    GstBuffer *buffer, const GstVideoRegionOfInterestMeta *region, const GstVideoRectangle *box);
