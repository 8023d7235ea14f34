/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's binding to a device: its context, its stream and what it is charged for.
 *
 * The functions marked "any thread" aside, it is used by one thread at a time. */
#pragma once

#include "gst/common/gstoclvisionquery.h"
#include "gst/common/gstoclvisionframemapper.h"

typedef struct _GstOclVisionBinding GstOclVisionBinding;

/* @element owns the result. */
GstOclVisionBinding *gst_ocl_vision_binding_new (GstElement *element);
void gst_ocl_vision_binding_free (GstOclVisionBinding *self);

/* Finds a context for @selector, unless there is one already. */
gboolean gst_ocl_vision_binding_bind (
    GstOclVisionBinding *self, const gchar *selector, GError **error);

/* Gives up the stream and the context. */
void gst_ocl_vision_binding_unbind (GstOclVisionBinding *self);

/* Moves to the context on which to retry after @failure; or fails with the error to report. The
 * stream must have been dropped. */
gboolean gst_ocl_vision_binding_recover (
    GstOclVisionBinding *self, const GError *failure, GError **error);

/* The stream, made if need be, and its mapper, which is NULL while there is no stream. */
OclStream *gst_ocl_vision_binding_get_stream (GstOclVisionBinding *self, GError **error);
GstOclVisionFrameMapper *gst_ocl_vision_binding_get_mapper (GstOclVisionBinding *self);
void gst_ocl_vision_binding_drop_stream (GstOclVisionBinding *self);

/* Puts what the runtime has to say on the bus. */
void gst_ocl_vision_binding_post_warnings (GstOclVisionBinding *self);

/* Any thread. A reference to the context, or NULL. */
GstOclVisionContext *gst_ocl_vision_binding_get_context (GstOclVisionBinding *self);

/* Any thread. The budget that the element asks of its context, now and later. */
void gst_ocl_vision_binding_set_memory_limit (GstOclVisionBinding *self, guint64 bytes);
guint64 gst_ocl_vision_binding_get_memory_limit (GstOclVisionBinding *self);

/* Any thread. Counts @account as the element's until the stream is dropped. */
void gst_ocl_vision_binding_add_account (GstOclVisionBinding *self, OclAccount *account);

/* Any thread. The kernel launches on its accounts since the last call. */
guint gst_ocl_vision_binding_take_launches (GstOclVisionBinding *self);

/* Any thread. The device and the memory figures of `stats`. */
void gst_ocl_vision_binding_add_stats (GstOclVisionBinding *self, GstStructure *stats);
void gst_ocl_vision_binding_clear_stats (GstOclVisionBinding *self);
