/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames that an element holds, and the serialised events that came between them. Each frame
 * can keep its copy on the device. Used by one thread at a time. */
#pragma once

#include <gst/gst.h>

typedef struct _GstOclVisionFrameQueue GstOclVisionFrameQueue;

/* Events leave by @pad, which must outlive the result. */
GstOclVisionFrameQueue *gst_ocl_vision_frame_queue_new (GstPad *pad);
void gst_ocl_vision_frame_queue_free (GstOclVisionFrameQueue *self);

/* Each takes its argument. */
void gst_ocl_vision_frame_queue_add_frame (GstOclVisionFrameQueue *self, GstBuffer *buffer);
void gst_ocl_vision_frame_queue_add_event (GstOclVisionFrameQueue *self, GstEvent *event);

/* Of the frames; 0 is the oldest. They are writable. */
guint gst_ocl_vision_frame_queue_count (GstOclVisionFrameQueue *self);
GstBuffer *gst_ocl_vision_frame_queue_peek (GstOclVisionFrameQueue *self, guint index);

/* Pushes the events that came before frame @index, which may be the one still to come. */
void gst_ocl_vision_frame_queue_send_events (GstOclVisionFrameQueue *self, guint index);

/* The events before it stay until they are sent. */
void gst_ocl_vision_frame_queue_drop_oldest (GstOclVisionFrameQueue *self);

void gst_ocl_vision_frame_queue_drop_device_copies (GstOclVisionFrameQueue *self);

/* Both drop everything, but a flush keeps the sticky events, which still hold after it. */
void gst_ocl_vision_frame_queue_flush (GstOclVisionFrameQueue *self);
void gst_ocl_vision_frame_queue_clear (GstOclVisionFrameQueue *self);
