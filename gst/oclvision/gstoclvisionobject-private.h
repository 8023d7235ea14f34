/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an object holds besides its public members. Private to the library. */
#pragma once

#include "gst/oclvision/gstoclvisionobject.h"
#include "ocl/base/geometry.h"

#define GST_OCL_VISION_NO_ANALYTICS_ID G_MAXUINT

/* A class meta that is on no buffer, and holds its own references. */
typedef struct
{
  GstOclVisionClassMeta meta;
  guint64 seqnum; /* of the meta that it was copied from */
} GstOclVisionObjectClasses;

typedef struct
{
  GstOclVisionObject object;
  GBytes *landmarks; /* or NULL */
  GArray *classes; /* GstOclVisionObjectClasses, or NULL */

  /* Where it was listed from */
  OclRect stored_box; /* as its region meta or its analytics object has it */
  guint64 seqnums[3]; /* of its region, object and motion metas */
  guint n_seqnums;
  gboolean is_ours; /* it has one of the last two */
  gboolean is_hidden; /* by a crop */
  guint analytics_id;
} GstOclVisionObjectImpl;

#define GST_OCL_VISION_OBJECT_IMPL(object) ((GstOclVisionObjectImpl *) (object))

G_GNUC_INTERNAL void gst_ocl_vision_object_add_classes (
    GstOclVisionObject *object, const GstOclVisionClassMeta *meta, guint64 seqnum);

static inline OclRect
gst_ocl_vision_object_get_box (const GstOclVisionObject *object)
{
  return (OclRect){ object->x, object->y, object->w, object->h };
}
