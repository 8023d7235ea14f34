/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which way up a stream's frames are, by its image-orientation tags. */
#pragma once

#include <gst/gst.h>

#include "ocl/image/view.h"

/* All zero at the start. For the streaming thread. */
typedef struct
{
  OclOrientation current;
  OclOrientation global; /* of the last global tag, which a stream's own overrides */
  gboolean has_stream_tag;
  guint group_id;
} GstOclVisionOrientation;

/* Takes in any @event that arrives on @sinkpad. */
void gst_ocl_vision_orientation_watch_event (
    GstOclVisionOrientation *self, GstPad *sinkpad, GstEvent *event);
