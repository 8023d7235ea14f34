/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionpicture.h"

const OclPicture *
gst_ocl_vision_picture_map (GstOclVisionPicture *self, const GstVideoInfo *info, GstBuffer *buffer,
    OclRangeFollower *follower)
{
  const GstMapFlags flags = GST_MAP_READ | (GstMapFlags) GST_VIDEO_FRAME_MAP_FLAG_NO_REF;
  OclFrameLayout layout;
  gsize extent;

  self->is_mapped = gst_ocl_vision_layout_from_buffer (&layout, &extent, info, buffer, NULL) &&
      gst_video_frame_map (&self->video, info, buffer, flags);
  if (!self->is_mapped)
    return NULL;

  const OclBrightness brightness = gst_ocl_vision_get_brightness (&self->video, &layout, follower);
  const gboolean is_grey = GST_VIDEO_INFO_IS_GRAY (info);

  self->picture = (OclPicture){
    .left = layout.left,
    .top = layout.top,
    .width = layout.width,
    .height = layout.height,
    .is_yuv = layout.is_yuv && !is_grey,
    .black = brightness.black,
    .gain = (gfloat) brightness.gain / 65536,
    .is_big_endian = layout.sample.is_big_endian,
  };
  for (guint c = 0; c < G_N_ELEMENTS (self->picture.components); c++) {
    const guint source = is_grey ? 0 : c;
    const OclComponentLayout *component = &layout.component[source];

    self->picture.components[c] = (OclPictureComponent){
      GST_VIDEO_FRAME_COMP_DATA (&self->video, source),
      GST_VIDEO_FRAME_COMP_STRIDE (&self->video, source),
      component->step,
      component->shift_x,
      component->shift_y,
    };
  }
  return &self->picture;
}

void
gst_ocl_vision_picture_clear (GstOclVisionPicture *self)
{
  if (self->is_mapped)
    gst_video_frame_unmap (&self->video);
  self->is_mapped = FALSE;
}
