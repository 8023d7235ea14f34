/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionquery.h"

#include "gst/common/gstoclvisioncategories.h"

#define GST_CAT_DEFAULT gst_ocl_vision_context_debug

static GstOclVisionContext *
take_if_suitable (GstContext *offer, const gchar *selector)
{
  g_autoptr (GstOclVisionContext) context =
      offer != NULL ? gst_ocl_vision_context_from_gst_context (offer) : NULL;

  if (context == NULL || !ocl_context_matches (context->engine, selector))
    return NULL;
  return g_steal_pointer (&context);
}

static GstOclVisionContext *
ask_peer (GstElement *element, const gchar *pad_name, const gchar *selector)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);
  g_autoptr (GstQuery) query = gst_query_new_context (GST_OCL_VISION_CONTEXT_TYPE_NAME);
  GstContext *offer = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &offer);
  return take_if_suitable (offer, selector);
}

static GstOclVisionContext *
ask_bus (GstElement *element, const gchar *selector)
{
  gst_element_post_message (element,
      gst_message_new_need_context (GST_OBJECT (element), GST_OCL_VISION_CONTEXT_TYPE_NAME));

  g_autoptr (GstContext) offer =
      gst_element_get_context (element, GST_OCL_VISION_CONTEXT_TYPE_NAME);
  return take_if_suitable (offer, selector);
}

/* Unlike the application's, it is not persistent: a pipeline in NULL keeps no device open. */
static GstContext *
make_offer (GstOclVisionContext *context)
{
  GstContext *offer = gst_context_new (GST_OCL_VISION_CONTEXT_TYPE_NAME, FALSE);

  gst_ocl_vision_context_store (context, offer);
  return offer;
}

/* Logs where @context, which may be NULL, came from. */
static GstOclVisionContext *
found (GstElement *element, GstOclVisionContext *context, const gchar *origin)
{
  if (context != NULL)
    GST_INFO_OBJECT (element, "using the context of '%s' %s",
        gst_ocl_vision_context_get_device_name (context), origin);
  else
    GST_DEBUG_OBJECT (element, "no suitable context %s", origin);
  return context;
}

GstOclVisionContext *
gst_ocl_vision_find_context (GstElement *element, const gchar *selector, GError **error)
{
  g_autoptr (GstContext) given =
      gst_element_get_context (element, GST_OCL_VISION_CONTEXT_TYPE_NAME);
  GstOclVisionContext *context = NULL;

  GST_DEBUG_OBJECT (element, "looking for a context for device=%s", selector);
  if (given != NULL && gst_context_is_persistent (given))
    context = found (element, take_if_suitable (given, selector), "from the application");
  if (context == NULL)
    context = found (element, ask_peer (element, "src", selector), "from downstream");
  if (context == NULL)
    context = found (element, ask_peer (element, "sink", selector), "from upstream");
  if (context == NULL)
    context = found (element, ask_bus (element, selector), "from the bus");
  if (context != NULL)
    return context;

  context = found (element, gst_ocl_vision_context_new (selector, error), "opened by this element");
  if (context != NULL)
    gst_ocl_vision_announce_context (element, context);
  return context;
}

void
gst_ocl_vision_announce_context (GstElement *element, GstOclVisionContext *context)
{
  gst_element_post_message (
      element, gst_message_new_have_context (GST_OBJECT (element), make_offer (context)));
}

gboolean
gst_ocl_vision_is_context_query (GstQuery *query)
{
  const gchar *type;

  return GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT &&
      gst_query_parse_context_type (query, &type) &&
      g_str_equal (type, GST_OCL_VISION_CONTEXT_TYPE_NAME);
}

void
gst_ocl_vision_answer_context_query (GstQuery *query, GstOclVisionContext *context)
{
  g_autoptr (GstContext) offer = make_offer (context);

  gst_query_set_context (query, offer);
}
