/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Searching the buffer for each region would take quadratic time. So a private meta, which comes
 * before the restored regions and is never copied, holds the set of those that are there. */
#include "gst/oclvision/gstoclvisionrestore.h"

#include "ocl/base/box-index.h"

typedef struct
{
  GstMeta meta;
  GHashTable *keys; /* from ocl_box_key() */
} RegionSetMeta;

/* Whether the key is new. */
static gboolean
add_key (RegionSetMeta *set, GQuark type, gint id)
{
  const gint64 key = ocl_box_key (type, id);

  return g_hash_table_add (set->keys, g_memdup2 (&key, sizeof key));
}

static void
add_present_regions (RegionSetMeta *set, GstBuffer *buffer)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    const GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) meta;
    add_key (set, region->roi_type, region->id);
  }
}

static gboolean
region_set_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  ((RegionSetMeta *) meta)->keys =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  return TRUE;
}

static void
region_set_free (GstMeta *meta, GstBuffer *buffer)
{
  g_hash_table_unref (((RegionSetMeta *) meta)->keys);
}

static const GstMetaInfo *
get_region_set_info (void)
{
  static const gchar *no_tags[] = { NULL };
  static const GstMetaInfo *info;

  if (g_once_init_enter (&info))
    g_once_init_leave (&info,
        gst_meta_register (gst_meta_api_type_register ("GstOclVisionRegionSetMetaAPI", no_tags),
            "GstOclVisionRegionSetMeta", sizeof (RegionSetMeta), region_set_init, region_set_free,
            NULL));
  return info;
}

static gboolean
regions_arrive_by_themselves (void)
{
#if GST_CHECK_VERSION(1, 24, 0)
  return GST_VIDEO_REGION_OF_INTEREST_META_INFO->deserialize_func != NULL;
#else
  return FALSE;
#endif
}

void
gst_ocl_vision_meta_restore_region (
    GstBuffer *buffer, GQuark type, gint id, const GstVideoRectangle *box)
{
  RegionSetMeta *set = (RegionSetMeta *) gst_buffer_get_meta (buffer, get_region_set_info ()->api);
  const gboolean is_first = set == NULL;

  if (is_first)
    set = (RegionSetMeta *) gst_buffer_add_meta (buffer, get_region_set_info (), NULL);
  if (is_first || regions_arrive_by_themselves ())
    add_present_regions (set, buffer);
  if (add_key (set, type, id))
    gst_buffer_add_video_region_of_interest_meta_id (buffer, type, box->x, box->y, box->w, box->h)
        ->id = id;
}
