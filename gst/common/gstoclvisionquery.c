/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionquery.h"

#define FOLLOWERS_QUERY "GstOclVisionFollowersQuery"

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
ask_peer (GstPad *pad, const gchar *selector)
{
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

GstOclVisionContext *
gst_ocl_vision_find_context (GstBaseTransform *element, const gchar *selector, GError **error)
{
  g_autoptr (GstContext) given =
      gst_element_get_context (GST_ELEMENT (element), GST_OCL_VISION_CONTEXT_TYPE_NAME);
  GstOclVisionContext *context = NULL;

  if (given != NULL && gst_context_is_persistent (given))
    context = take_if_suitable (given, selector);
  if (context == NULL)
    context = ask_peer (element->srcpad, selector);
  if (context == NULL)
    context = ask_peer (element->sinkpad, selector);
  if (context == NULL)
    context = ask_bus (GST_ELEMENT (element), selector);
  if (context != NULL)
    return context;

  context = gst_ocl_vision_context_new (selector, error);
  if (context != NULL)
    gst_ocl_vision_announce_context (GST_ELEMENT (element), context);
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

gboolean
gst_ocl_vision_query_followers (GstBaseTransform *element, GstClockTime *time)
{
  g_autoptr (GstQuery) query =
      gst_query_new_custom (GST_QUERY_CUSTOM, gst_structure_new_empty (FOLLOWERS_QUERY));

  *time = 0;
  return gst_pad_peer_query (element->srcpad, query) &&
      gst_structure_get_uint64 (gst_query_get_structure (query), "time", time);
}

gboolean
gst_ocl_vision_is_followers_query (GstQuery *query)
{
  const GstStructure *structure = gst_query_get_structure (query);

  return GST_QUERY_TYPE (query) == GST_QUERY_CUSTOM && structure != NULL &&
      gst_structure_has_name (structure, FOLLOWERS_QUERY);
}

void
gst_ocl_vision_answer_followers_query (
    GstQuery *query, GstBaseTransform *element, GstClockTime own_time)
{
  GstClockTime later;

  gst_ocl_vision_query_followers (element, &later);
  gst_structure_set (
      gst_query_writable_structure (query), "time", G_TYPE_UINT64, own_time + later, NULL);
}
