/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How elements agree on a context, by GStreamer's context queries and messages. */
#pragma once

#include "gst/oclvision/gstoclvisioncontext-private.h"

/* The context for an element whose `device` is @selector: the first that suits of the one that the
 * application set, a peer's, and one asked for on the bus; else a new one, which is announced.
 * @element has the pads `sink` and `src`. Call with no lock held. */
GstOclVisionContext *gst_ocl_vision_find_context (
    GstElement *element, const gchar *selector, GError **error);

/* Posts HAVE_CONTEXT. */
void gst_ocl_vision_announce_context (GstElement *element, GstOclVisionContext *context);

gboolean gst_ocl_vision_is_context_query (GstQuery *query);
void gst_ocl_vision_answer_context_query (GstQuery *query, GstOclVisionContext *context);
