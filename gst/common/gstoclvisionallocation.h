/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The answer to upstream's allocation query. */
#pragma once

#include "gst/common/gstoclvisionbinding.h"

/* Makes room in the first pool of @query for the @held frames that @element keeps. If there is no
 * pool yet, or only a slower one of system memory, it is one of ours. FALSE if the query has no
 * video caps. */
gboolean gst_ocl_vision_propose_pool (
    GstElement *element, GstOclVisionBinding *binding, GstQuery *query, guint held);
