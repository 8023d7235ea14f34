/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What analysers ask one another: which context to use, and who else will read a frame. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/oclvision/gstoclvisioncontext-private.h"

/* The context for an element whose `device` is @selector: the first that suits of the one that the
 * application set, a neighbour's, and one asked for on the bus; else a new one, which is announced.
 * Call with no lock held. */
GstOclVisionContext *gst_ocl_vision_find_context (
    GstBaseTransform *element, const gchar *selector, GError **error);

/* Posts HAVE_CONTEXT. */
void gst_ocl_vision_announce_context (GstElement *element, GstOclVisionContext *context);

gboolean gst_ocl_vision_is_context_query (GstQuery *query);
void gst_ocl_vision_answer_context_query (GstQuery *query, GstOclVisionContext *context);

/* Whether there are analysers downstream of @element. @time is what they take per frame, or 0. */
gboolean gst_ocl_vision_query_followers (GstBaseTransform *element, GstClockTime *time);

gboolean gst_ocl_vision_is_followers_query (GstQuery *query);
void gst_ocl_vision_answer_followers_query (
    GstQuery *query, GstBaseTransform *element, GstClockTime own_time);
