/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionfiltermetas.h"

#include <gst/video/video.h>

#include "gst/oclvision/gstoclvisiondetectionmeta.h"
#include "gst/oclvision/gstoclvisiontracksmeta.h"

static gboolean
describes_memory (GType api)
{
  return api == GST_PARENT_BUFFER_META_API_TYPE || api == GST_VIDEO_CROP_META_API_TYPE ||
      gst_meta_api_type_has_tag (api, g_quark_from_static_string (GST_META_TAG_MEMORY_STR));
}

static gboolean
is_plain (GType api)
{
  const gchar *const *tags = gst_meta_api_type_get_tags (api);

  for (; tags != NULL && *tags != NULL; tags++) {
    if (!g_str_equal (*tags, GST_META_TAG_VIDEO_STR) &&
        !g_str_equal (*tags, GST_META_TAG_VIDEO_COLORSPACE_STR))
      return FALSE;
  }
  /* Without their regions, these two would say that nothing is there. */
  return api != GST_OCL_VISION_DETECTION_META_API_TYPE &&
      api != GST_OCL_VISION_TRACKS_META_API_TYPE && !describes_memory (api);
}

void
gst_ocl_vision_filter_copy_plain_metas (GstBuffer *output, GstBuffer *source)
{
  GQuark copy = g_quark_from_static_string ("gst-copy");
  GstMetaTransformCopy whole = { .region = FALSE, .size = (gsize) -1 };
  gboolean is_repeat = output->pool == NULL;
  gpointer state = NULL;

  for (GstMeta *meta; !is_repeat && (meta = gst_buffer_iterate_meta (source, &state)) != NULL;) {
    if (meta->info->transform_func != NULL && is_plain (meta->info->api))
      meta->info->transform_func (output, meta, source, copy, &whole);
  }
}

static gboolean
drop_if_geometric (GstBuffer *buffer, GstMeta **meta, gpointer data)
{
  if (!is_plain ((*meta)->info->api) && !describes_memory ((*meta)->info->api))
    *meta = NULL;
  return TRUE;
}

void
gst_ocl_vision_filter_drop_geometric_metas (GstBuffer *output)
{
  gst_buffer_foreach_meta (output, drop_if_geometric, NULL);
}
