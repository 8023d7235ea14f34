/* An element's place on a device: its context, its stream and what it is charged for.
 *
 * The functions marked "any thread" aside, it is used by one thread at a time. */
#pragma once

#include "gst/analyser/gstoclvisionneighbours.h"
#include "gst/analyser/gstoclvisionuploader.h"

typedef struct _GstOclVisionSeat GstOclVisionSeat;

/* @element owns the result. */
GstOclVisionSeat *gst_ocl_vision_seat_new (GstBaseTransform *element);
void gst_ocl_vision_seat_free (GstOclVisionSeat *self);

/* Finds a context for @selector, unless there is one already. */
gboolean gst_ocl_vision_seat_take (GstOclVisionSeat *self, const gchar *selector, GError **error);

/* Gives up the stream and the context. */
void gst_ocl_vision_seat_leave (GstOclVisionSeat *self);

/* Moves to the context on which to retry after @failure; or fails with the error to report. The
 * stream must have been dropped. */
gboolean gst_ocl_vision_seat_recover (
    GstOclVisionSeat *self, const GError *failure, GError **error);

/* The stream, made if need be, and its uploader, which is NULL while there is no stream. */
OclStream *gst_ocl_vision_seat_get_stream (GstOclVisionSeat *self, GError **error);
GstOclVisionUploader *gst_ocl_vision_seat_get_uploader (GstOclVisionSeat *self);
void gst_ocl_vision_seat_drop_stream (GstOclVisionSeat *self);

/* Puts what the runtime has to say on the bus. */
void gst_ocl_vision_seat_post_warnings (GstOclVisionSeat *self);

/* Any thread. A reference to the context, or NULL. */
GstOclVisionContext *gst_ocl_vision_seat_get_context (GstOclVisionSeat *self);

/* Any thread. The budget that the element asks of its context, now and later. */
void gst_ocl_vision_seat_set_memory_limit (GstOclVisionSeat *self, guint64 bytes);
guint64 gst_ocl_vision_seat_get_memory_limit (GstOclVisionSeat *self);

/* Any thread. Counts @account as the element's until the stream is dropped. */
void gst_ocl_vision_seat_add_account (GstOclVisionSeat *self, OclAccount *account);

/* Any thread. The device and the memory figures of `stats`. */
void gst_ocl_vision_seat_add_stats (GstOclVisionSeat *self, GstStructure *stats);
void gst_ocl_vision_seat_clear_stats (GstOclVisionSeat *self);
