/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A device in use, and its way through a pipeline as a GstContext. */
#pragma once

#include <gst/oclvision/oclvision-prelude.h>

G_BEGIN_DECLS

/**
 * GST_OCL_VISION_CONTEXT_TYPE_NAME:
 *
 * The type of a #GstContext that holds a #GstOclVisionContext.
 */
#define GST_OCL_VISION_CONTEXT_TYPE_NAME "gst.oclvision.context"

#define GST_TYPE_OCL_VISION_CONTEXT (gst_ocl_vision_context_get_type ())

GST_OCL_VISION_API
G_DECLARE_FINAL_TYPE (
    GstOclVisionContext, gst_ocl_vision_context, GST, OCL_VISION_CONTEXT, GstObject)

GST_OCL_VISION_API
GstOclVisionContext *gst_ocl_vision_context_new (const gchar *device, GError **error);

GST_OCL_VISION_API
GstOclVisionContext *gst_ocl_vision_context_new_wrapped (
    gpointer cl_context, gpointer cl_device, GError **error);

GST_OCL_VISION_API
const gchar *gst_ocl_vision_context_get_device_name (GstOclVisionContext *context);

GST_OCL_VISION_API
gpointer gst_ocl_vision_context_get_cl_context (GstOclVisionContext *context);

GST_OCL_VISION_API
gpointer gst_ocl_vision_context_get_cl_device (GstOclVisionContext *context);

GST_OCL_VISION_API
GstContext *gst_ocl_vision_context_to_gst_context (GstOclVisionContext *context);

GST_OCL_VISION_API
GstOclVisionContext *gst_ocl_vision_context_from_gst_context (GstContext *gst_context);

G_END_DECLS
