/* The engine's side of a GstOclVisionContext, for the plugin. It is inline so that the library
 * exports nothing but its API. */
#pragma once

#include "gst/oclvision/gstoclvisioncontext.h"
#include "ocl/runtime/runtime.h"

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
