/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisioncontext
 * @title: GstOclVisionContext
 * @short_description: The device that elements compute on
 *
 * Elements on one context share its memory budget, programs and weights. They find one another
 * without help, so an application needs this type only to choose the device in one place, to keep
 * it open between pipelines, or to hand in its own `cl_context`:
 *
 * |[<!-- language="C" -->
 * g_autoptr(GstOclVisionContext) context = gst_ocl_vision_context_new ("gpu", &error);
 * g_autoptr(GstContext) shared = gst_ocl_vision_context_to_gst_context (context);
 * gst_element_set_context (pipeline, shared);
 * ]|
 *
 * A context never changes, and any thread may use it.
 */
#include "gst/oclvision/gstoclvisioncontext-private.h"

#include "gst/oclvision/gstoclvisiondebug.h"

G_DEFINE_FINAL_TYPE_WITH_CODE (
    GstOclVisionContext, gst_ocl_vision_context, GST_TYPE_OBJECT, gst_ocl_vision_debug_init ())

static void
gst_ocl_vision_context_finalize (GObject *object)
{
  g_clear_pointer (&GST_OCL_VISION_CONTEXT (object)->engine, ocl_context_unref);
  G_OBJECT_CLASS (gst_ocl_vision_context_parent_class)->finalize (object);
}

static void
gst_ocl_vision_context_class_init (GstOclVisionContextClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_ocl_vision_context_finalize;
}

static void
gst_ocl_vision_context_init (GstOclVisionContext *context)
{
}

/* An instance straight from g_object_new() has no device. */
static gboolean
is_open (gpointer context)
{
  return GST_IS_OCL_VISION_CONTEXT (context) && GST_OCL_VISION_CONTEXT (context)->engine != NULL;
}

/**
 * gst_ocl_vision_context_new:
 * @device: (nullable): a value of the elements' `device` property; %NULL is `auto`
 * @error: return location for an error
 *
 * Opens a device, or joins those in this process who already use it.
 *
 * Returns: (transfer full): the context, or %NULL if there is no such device that works
 */
GstOclVisionContext *
gst_ocl_vision_context_new (const gchar *device, GError **error)
{
  g_autoptr (OclContext) engine = ocl_context_acquire (device, error);

  return engine != NULL ? gst_ocl_vision_context_new_for_engine (engine) : NULL;
}

/**
 * gst_ocl_vision_context_new_wrapped:
 * @cl_context: (not nullable): a `cl_context`, which is retained
 * @cl_device: (nullable): one of its `cl_device_id`s; %NULL takes the first
 * @error: return location for an error
 *
 * Lets elements compute in the application's OpenCL context. They do not rebuild it if it is lost.
 *
 * Returns: (transfer full): the context, or %NULL
 */
GstOclVisionContext *
gst_ocl_vision_context_new_wrapped (gpointer cl_context, gpointer cl_device, GError **error)
{
  g_return_val_if_fail (cl_context != NULL, NULL);

  g_autoptr (OclContext) engine = ocl_context_new_wrapped (cl_context, cl_device, error);

  return engine != NULL ? gst_ocl_vision_context_new_for_engine (engine) : NULL;
}

/**
 * gst_ocl_vision_context_get_device_name:
 * @context: a context
 *
 * Returns: (transfer none): the device's name, as `gst-oclvision-info` lists it
 */
const gchar *
gst_ocl_vision_context_get_device_name (GstOclVisionContext *context)
{
  g_return_val_if_fail (is_open (context), NULL);

  return ocl_context_get_device (context->engine)->name;
}

/**
 * gst_ocl_vision_context_get_cl_context:
 * @context: a context
 *
 * Returns: (transfer none) (nullable): the `cl_context`, or %NULL on `device=native` and `cuda`
 */
gpointer
gst_ocl_vision_context_get_cl_context (GstOclVisionContext *context)
{
  g_return_val_if_fail (is_open (context), NULL);

  return ocl_context_get_cl_context (context->engine);
}

/**
 * gst_ocl_vision_context_get_cl_device:
 * @context: a context
 *
 * Returns: (transfer none) (nullable): the `cl_device_id`, or %NULL on `device=native` and `cuda`
 */
gpointer
gst_ocl_vision_context_get_cl_device (GstOclVisionContext *context)
{
  g_return_val_if_fail (is_open (context), NULL);

  return ocl_context_get_cl_device (context->engine);
}

/**
 * gst_ocl_vision_context_to_gst_context:
 * @context: a context
 *
 * Returns: (transfer full): a persistent #GstContext that holds @context, to pass to
 *   gst_element_set_context() before the elements start
 */
GstContext *
gst_ocl_vision_context_to_gst_context (GstOclVisionContext *context)
{
  g_return_val_if_fail (is_open (context), NULL);

  GstContext *gst_context = gst_context_new (GST_OCL_VISION_CONTEXT_TYPE_NAME, TRUE);

  gst_ocl_vision_context_store (context, gst_context);
  return gst_context;
}

/**
 * gst_ocl_vision_context_from_gst_context:
 * @gst_context: a #GstContext of any type, such as one from a `have-context` message
 *
 * Returns: (transfer full) (nullable): the context that it holds, or %NULL if it holds none
 */
GstOclVisionContext *
gst_ocl_vision_context_from_gst_context (GstContext *gst_context)
{
  g_return_val_if_fail (GST_IS_CONTEXT (gst_context), NULL);

  if (!gst_context_has_context_type (gst_context, GST_OCL_VISION_CONTEXT_TYPE_NAME))
    return NULL;

  const GValue *value = gst_structure_get_value (
      gst_context_get_structure (gst_context), GST_OCL_VISION_CONTEXT_FIELD);
  if (value == NULL || !G_VALUE_HOLDS_OBJECT (value) || !is_open (g_value_get_object (value)))
    return NULL;
  return g_value_dup_object (value);
}
