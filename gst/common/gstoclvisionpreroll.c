/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionpreroll.h"

#include <gst/base/gstbasesink.h>

static gboolean
visit_source_pad (GstPad *srcpad, gpointer unused)
{
  gst_ocl_vision_waive_preroll (srcpad);
  return FALSE;
}

void
gst_ocl_vision_waive_preroll (GstPad *srcpad)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (srcpad);
  g_autoptr (GstElement) element = peer != NULL ? gst_pad_get_parent_element (peer) : NULL;

  if (GST_IS_BASE_SINK (element))
    gst_base_sink_set_async_enabled (GST_BASE_SINK (element), FALSE);
  else if (GST_IS_BIN (element) && GST_OBJECT_FLAG_IS_SET (element, GST_ELEMENT_FLAG_SINK))
    g_object_set (element, "async-handling", TRUE, NULL);
  if (peer != NULL)
    gst_pad_forward (peer, visit_source_pad, NULL);
}
