/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events on their way out of an element. One with a snapshot stays until a thread has written that,
 * so a file is complete when its name is heard. Whatever happens to the disk, every event comes
 * out. For one thread at a time. */
#pragma once

#include "gst/common/gstoclvisionsnapshot.h"
#include "gst/oclvision/gstoclvisionevent.h"

typedef struct _GstOclVisionOutbox GstOclVisionOutbox;

/* @element posts the warnings, and outlives the result. */
GstOclVisionOutbox *gst_ocl_vision_outbox_new (GstElement *element);
void gst_ocl_vision_outbox_free (GstOclVisionOutbox *self);

/* Takes @event and @snapshot. Unless that or @pattern is NULL, it is written to a new file. */
void gst_ocl_vision_outbox_add (GstOclVisionOutbox *self, GstOclVisionEvent *event,
    GstOclVisionSnapshot *snapshot, const gchar *pattern);

/* Returns the events that are ready; with @wait, all. Call with no lock held. */
GPtrArray *gst_ocl_vision_outbox_take (GstOclVisionOutbox *self, gboolean wait);
