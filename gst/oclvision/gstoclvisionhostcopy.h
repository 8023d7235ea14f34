/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The host's copy of a memory's bytes, which its views share. Private to the library. */
#pragma once

#include <gst/gst.h>

#include "ocl/runtime/runtime.h"

/* The alignment of the engine's host blocks, as a mask. */
#define GST_OCL_VISION_HOST_ALIGN 63

typedef struct
{
  guint8 *data;
  gboolean is_pinned; /* it lies in a page-locked block of our pool */

  /*< private >*/
  gint ref_count;
  OclHostBlock *block; /* or else the next two */
  GstMapInfo map;
  GstBuffer **lender;
} GstOclVisionHostCopy;

/* Holds @buffer for the copies that borrow from it. They share this one reference, so that the
 * buffer is writable exactly when nobody else has it. */
GstBuffer **gst_ocl_vision_lender_new (GstBuffer *buffer);
void gst_ocl_vision_lender_unref (GstBuffer **lender);

/* The bytes of @memory, a part of the buffer of @lender, where they are. NULL if it cannot be read.
 */
GstOclVisionHostCopy *gst_ocl_vision_host_copy_borrow (GstBuffer **lender, GstMemory *memory);

/* @size bytes with any content, from @blocks or, if that is NULL, from the system with @align. */
GstOclVisionHostCopy *gst_ocl_vision_host_copy_new (
    OclHostPool *blocks, gsize size, gsize align, GError **error);

GstOclVisionHostCopy *gst_ocl_vision_host_copy_ref (GstOclVisionHostCopy *self);
void gst_ocl_vision_host_copy_unref (GstOclVisionHostCopy *self);

/* Whether the caller's reference is the only way to see the bytes. */
gboolean gst_ocl_vision_host_copy_is_writable (GstOclVisionHostCopy *self);
