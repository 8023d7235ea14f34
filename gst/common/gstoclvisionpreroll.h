/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a branch that may stay empty for hours from holding up the pipeline's start. */
#pragma once

#include <gst/gst.h>

/* Has every sink downstream of @srcpad change state without waiting for a first buffer. A gap event
 * would not do, as it does not get through a muxer. Where an element such as decodebin links
 * later, that goes for every unlinked branch beside it that has no visionevents. Call before the
 * sinks go to PAUSED. Returns whether there is such an element: it needs a gap event to link. */
gboolean gst_ocl_vision_waive_preroll (GstPad *srcpad);
