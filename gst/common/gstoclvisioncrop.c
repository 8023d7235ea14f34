/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisioncrop.h"

#include "gst/common/gstoclvisioncategories.h"
#include "gst/oclvision/gstoclvisionobject.h"

#define GST_CAT_DEFAULT gst_ocl_vision_debug

#define HAS_WARNED "gst-ocl-vision-has-warned-of-origin"

void
gst_ocl_vision_warn_of_assumed_origin (GstElement *element, GstBuffer *buffer)
{
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  if (crop == NULL || (crop->x == 0 && crop->y == 0) ||
      g_object_get_data (G_OBJECT (element), HAS_WARNED) != NULL)
    return;

  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);

  for (guint i = 0; i < objects->len; i++) {
    if (!((const GstOclVisionObject *) objects->pdata[i])->origin_is_assumed)
      continue;

    g_object_set_data (G_OBJECT (element), HAS_WARNED, element);
    GST_ELEMENT_WARNING (element, STREAM, FORMAT,
        ("Another plugin's regions are on a frame that is cropped in place at %u,%u, and are taken "
         "to count from that corner. If they were made before the crop, they are misplaced: crop "
         "before the element that makes them.",
            crop->x, crop->y),
        (NULL));
    return;
  }
}
