/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionthumbnailer.h"

#include "gst/common/gstoclvisioncategories.h"
#include "gst/common/gstoclvisioncuda.h"
#include "gst/common/gstoclvisionfield.h"
#include "gst/common/gstoclvisionlayout.h"
#include "gst/common/gstoclvisionprocessor.h"
#include "ocl/image/thumbnail.h"

#define GST_CAT_DEFAULT gst_ocl_vision_upload_debug

/* 480x270 of 1080p, and 640x360 of 720p: several pixels to each cell of the flow's overview. */
#define MAX_PIXELS 450000

/* One failure may be a lost device, which the analysers upstream replace. */
#define MAX_FAILURES 3

struct _GstOclVisionThumbnailer
{
  GstElement *element;
  GstVideoInfo info;
  gboolean has_colour;
  GstOclVisionBinding *binding;
  guint failures; /* in a row */

  OclThumbnail *thumbnail;
  guint width, height; /* that it is planned for */
};

static void
release (GstOclVisionThumbnailer *self)
{
  g_clear_pointer (&self->thumbnail, ocl_thumbnail_free);
  gst_ocl_vision_binding_unbind (self->binding);
}

static void
note_failure (GstOclVisionThumbnailer *self, const GError *error)
{
  GST_WARNING_OBJECT (
      self->element, "no thumbnail, so the frame is downloaded: %s", error->message);
  self->failures++;
  release (self);
}

static gboolean
plan (GstOclVisionThumbnailer *self, guint width, guint height, GError **error)
{
  if (self->thumbnail != NULL && width == self->width && height == self->height)
    return TRUE;
  g_clear_pointer (&self->thumbnail, ocl_thumbnail_free);
  if (!gst_ocl_vision_binding_bind (self->binding, GST_OCL_VISION_DEFAULT_DEVICE, error))
    return FALSE;

  OclStream *stream = gst_ocl_vision_binding_get_stream (self->binding, error);

  if (stream != NULL)
    self->thumbnail = ocl_thumbnail_new (
        stream, (gint) width, (gint) height, MAX_PIXELS, self->has_colour, error);
  self->width = width;
  self->height = height;
  return self->thumbnail != NULL;
}

GstOclVisionThumbnailer *
gst_ocl_vision_thumbnailer_new (GstElement *element, const GstCaps *caps, gboolean has_colour)
{
  g_autoptr (GError) error = NULL;
  GstVideoInfo info;

  /* The range of 16-bit grey is followed on the host. */
  if (!gst_ocl_vision_cuda_is_in_caps (caps, 0) || !gst_video_info_from_caps (&info, caps) ||
      gst_ocl_vision_format_needs_range (&info))
    return NULL;

  GstOclVisionThumbnailer *self = g_new0 (GstOclVisionThumbnailer, 1);

  self->element = element;
  self->info = info;
  self->has_colour = has_colour;
  self->binding = gst_ocl_vision_binding_new (element);
  if (!plan (self, (guint) info.width, (guint) info.height, &error))
    note_failure (self, error);
  return self;
}

void
gst_ocl_vision_thumbnailer_free (GstOclVisionThumbnailer *self)
{
  release (self);
  gst_ocl_vision_binding_free (self->binding);
  g_free (self);
}

static const OclPicture *
take (GstOclVisionThumbnailer *self, GstBuffer *buffer, GError **error)
{
  GstOclVisionFrameMapper *mapper = gst_ocl_vision_binding_get_mapper (self->binding);
  const OclPicture *picture = NULL;
  OclFrame frame;

  if (gst_ocl_vision_frame_mapper_map (mapper, buffer, &self->info, GST_MAP_READ, &frame, error))
    picture = ocl_thumbnail_take (self->thumbnail, &frame, error);
  if (!gst_ocl_vision_frame_mapper_finish (mapper, NULL, picture != NULL ? error : NULL))
    return NULL;
  return picture;
}

const OclPicture *
gst_ocl_vision_thumbnailer_take (GstOclVisionThumbnailer *self, GstBuffer *buffer)
{
  g_autoptr (GError) error = NULL;
  guint width, height;

  if (self == NULL || self->failures >= MAX_FAILURES)
    return NULL;
  gst_ocl_vision_get_visible_size (&self->info, buffer, &width, &height);
  if (width == 0 || height == 0 || width > G_MAXINT / 2 || height > G_MAXINT / 2)
    return NULL;

  const OclPicture *picture =
      plan (self, width, height, &error) ? take (self, buffer, &error) : NULL;

  if (picture != NULL)
    self->failures = 0;
  else
    note_failure (self, error);
  return picture;
}
