/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a tracker knows beyond the objects in view. */
#pragma once

#include <gst/gst.h>
#include <gst/oclvision/oclvision-prelude.h>

G_BEGIN_DECLS

typedef struct _GstOclVisionTracksMeta GstOclVisionTracksMeta;

/**
 * GstOclVisionTracksMeta:
 * @meta: the parent #GstMeta
 * @scene: counts from 0, and rises at each cut, seek, new stream or change of size, where all
 * tracks end
 *
 * A track has ended for good once its id is neither among a frame's objects nor hidden. That holds
 * also if frames were dropped in between, but not behind a crop, which removes the objects outside
 * it.
 */
struct _GstOclVisionTracksMeta
{
  GstMeta meta;

  guint scene;

  /*< private >*/
  GBytes *hidden;
  GBytes *shown;
  gpointer _gst_reserved[GST_PADDING];
};

#define GST_OCL_VISION_TRACKS_META_API_TYPE (gst_ocl_vision_tracks_meta_api_get_type ())
#define GST_OCL_VISION_TRACKS_META_INFO (gst_ocl_vision_tracks_meta_get_info ())

GST_OCL_VISION_API
GType gst_ocl_vision_tracks_meta_api_get_type (void);

GST_OCL_VISION_API
const GstMetaInfo *gst_ocl_vision_tracks_meta_get_info (void);

GST_OCL_VISION_API
GstOclVisionTracksMeta *gst_buffer_add_ocl_vision_tracks_meta (
    GstBuffer *buffer, guint scene, const gint *hidden_ids, guint n_hidden);

GST_OCL_VISION_API
GstOclVisionTracksMeta *gst_buffer_get_ocl_vision_tracks_meta (GstBuffer *buffer);

GST_OCL_VISION_API
const gint *gst_ocl_vision_tracks_meta_get_hidden_ids (
    const GstOclVisionTracksMeta *meta, guint *n_hidden);

G_END_DECLS
