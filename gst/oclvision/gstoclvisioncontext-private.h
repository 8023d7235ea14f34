/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine's side of a GstOclVisionContext, for the plugin. It is inline so that the library
 * exports nothing but its API. */
#pragma once

#include "gst/oclvision/gstoclvisioncontext.h"
#include "ocl/runtime/runtime.h"

#define GST_OCL_VISION_CONTEXT_FIELD "context"

struct _GstOclVisionContext
{
  GstObject parent;
  OclContext *engine; /* never changes */
};

static inline GstOclVisionContext *
gst_ocl_vision_context_new_for_engine (OclContext *engine)
{
  GstOclVisionContext *context = g_object_new (GST_TYPE_OCL_VISION_CONTEXT, NULL);

  context->engine = ocl_context_ref (engine);
  return gst_object_ref_sink (context);
}

static inline void
gst_ocl_vision_context_store (GstOclVisionContext *context, GstContext *gst_context)
{
  gst_structure_set (gst_context_writable_structure (gst_context), GST_OCL_VISION_CONTEXT_FIELD,
      GST_TYPE_OCL_VISION_CONTEXT, context, NULL);
}
