/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionpreroll.h"

#include "gst/common/gstoclvisionfeed.h"

#include <gst/base/gstbasesink.h>

static void collect_from (GstPad *sinkpad, GPtrArray *elements);

static gboolean
collect_after (GstPad *srcpad, gpointer elements)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (srcpad);

  if (peer != NULL)
    collect_from (peer, elements);
  return FALSE;
}

/* Adds the elements that data reaches through @sinkpad by the links that exist. */
static void
collect_from (GstPad *sinkpad, GPtrArray *elements)
{
  GstElement *element = gst_pad_get_parent_element (sinkpad);

  if (element != NULL)
    g_ptr_array_add (elements, element);
  gst_pad_forward (sinkpad, collect_after, elements);
}

static gboolean
links_late (GstElement *element)
{
  for (const GList *link = gst_element_get_pad_template_list (element); link; link = link->next) {
    const GstPadTemplate *template = link->data;

    if (template->direction == GST_PAD_SRC && template->presence == GST_PAD_SOMETIMES)
      return TRUE;
  }
  return FALSE;
}

static void
waive (gpointer element, gpointer unused)
{
  if (GST_IS_BASE_SINK (element))
    gst_base_sink_set_async_enabled (element, FALSE);
  else if (GST_IS_BIN (element) && GST_OBJECT_FLAG_IS_SET (element, GST_ELEMENT_FLAG_SINK))
    g_object_set (element, "async-handling", TRUE, NULL);
}

/* Nothing says which unlinked branch a pad will get, but the analysis is never behind a gate. */
static gboolean
waive_unlinked_branch (GstElement *element, GstPad *sinkpad, gpointer unused)
{
  g_autoptr (GPtrArray) branch = g_ptr_array_new_with_free_func (gst_object_unref);

  if (!gst_pad_is_linked (sinkpad))
    collect_from (sinkpad, branch);
  for (guint i = 0; i < branch->len; i++) {
    if (gst_ocl_vision_feed_is_installed (branch->pdata[i]))
      return TRUE;
  }
  g_ptr_array_foreach (branch, waive, NULL);
  return TRUE;
}

static void
visit_sibling (const GValue *item, gpointer unused)
{
  gst_element_foreach_sink_pad (g_value_get_object (item), waive_unlinked_branch, NULL);
}

static void
waive_beside (GstElement *element)
{
  g_autoptr (GstObject) parent = gst_element_get_parent (element);
  g_autoptr (GstIterator) siblings =
      GST_IS_BIN (parent) ? gst_bin_iterate_elements (GST_BIN (parent)) : NULL;

  while (siblings != NULL &&
      gst_iterator_foreach (siblings, visit_sibling, NULL) == GST_ITERATOR_RESYNC)
    gst_iterator_resync (siblings);
}

gboolean
gst_ocl_vision_waive_preroll (GstPad *srcpad)
{
  g_autoptr (GPtrArray) branch = g_ptr_array_new_with_free_func (gst_object_unref);
  gboolean needs_gap = FALSE;

  collect_after (srcpad, branch);
  g_ptr_array_foreach (branch, waive, NULL);
  for (guint i = 0; i < branch->len; i++) {
    if (links_late (branch->pdata[i])) {
      waive_beside (branch->pdata[i]);
      needs_gap = TRUE;
    }
  }
  return needs_gap;
}
