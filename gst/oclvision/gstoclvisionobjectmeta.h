/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an object's GstVideoRegionOfInterestMeta cannot hold. That meta's own parameters would not
 * do: videoconvert loses them. Private to the library; applications list objects. */
#pragma once

#include "gst/oclvision/gstoclvisionobject.h"

typedef struct
{
  GstMeta meta;

  guint width, height; /* of the frame's visible part */
  guint left, top; /* where that lay in the whole frame; a later crop meta may say otherwise */
  gint region_id;
  GQuark region_type;
  GstVideoRectangle box;

  gint index;
  gfloat score;
  gboolean is_stationary;
  guint detection_age;
  GstClockTime detection_pts;
  GBytes *landmarks; /* pairs of floats, or NULL */
} GstOclVisionObjectMeta;

/* Attaches a copy of @value, which takes a reference to its landmarks. */
G_GNUC_INTERNAL GstMeta *gst_ocl_vision_object_meta_attach (
    GstBuffer *buffer, const GstOclVisionObjectMeta *value);
