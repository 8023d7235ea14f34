/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionframequeue.h"

#include "gst/common/gstoclvisionframe.h"

typedef struct
{
  GstEvent *event;
  guint64 next_frame; /* the number of the frame that it came before */
} Pending;

struct _GstOclVisionFrameQueue
{
  GstPad *pad;
  GPtrArray *frames;
  guint64 oldest; /* its number */
  GArray *events; /* Pending */
};

static void
clear_pending (gpointer data)
{
  gst_clear_event (&((Pending *) data)->event);
}

GstOclVisionFrameQueue *
gst_ocl_vision_frame_queue_new (GstPad *pad)
{
  GstOclVisionFrameQueue *self = g_new0 (GstOclVisionFrameQueue, 1);

  self->pad = pad;
  self->frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  self->events = g_array_new (FALSE, FALSE, sizeof (Pending));
  g_array_set_clear_func (self->events, clear_pending);
  return self;
}

void
gst_ocl_vision_frame_queue_free (GstOclVisionFrameQueue *self)
{
  g_ptr_array_unref (self->frames);
  g_array_unref (self->events);
  g_free (self);
}

void
gst_ocl_vision_frame_queue_add_frame (GstOclVisionFrameQueue *self, GstBuffer *buffer)
{
  GstBuffer *own = gst_ocl_vision_frame_adopt (buffer);

  if (own == NULL)
    own = gst_buffer_make_writable (buffer);
  else if (own != buffer)
    gst_buffer_unref (buffer);
  g_ptr_array_add (self->frames, own);
}

void
gst_ocl_vision_frame_queue_add_event (GstOclVisionFrameQueue *self, GstEvent *event)
{
  Pending pending = { event, self->oldest + self->frames->len };

  g_array_append_val (self->events, pending);
}

guint
gst_ocl_vision_frame_queue_count (GstOclVisionFrameQueue *self)
{
  return self->frames->len;
}

GstBuffer *
gst_ocl_vision_frame_queue_peek (GstOclVisionFrameQueue *self, guint index)
{
  g_return_val_if_fail (index < self->frames->len, NULL);

  return g_ptr_array_index (self->frames, index);
}

void
gst_ocl_vision_frame_queue_send_events (GstOclVisionFrameQueue *self, guint index)
{
  while (self->events->len > 0) {
    Pending *first = &g_array_index (self->events, Pending, 0);

    if (first->next_frame > self->oldest + index)
      break;
    gst_pad_push_event (self->pad, g_steal_pointer (&first->event));
    g_array_remove_index (self->events, 0);
  }
}

void
gst_ocl_vision_frame_queue_drop_oldest (GstOclVisionFrameQueue *self)
{
  g_ptr_array_remove_index (self->frames, 0);
  self->oldest++;
}

void
gst_ocl_vision_frame_queue_drop_device_copies (GstOclVisionFrameQueue *self)
{
  for (guint i = 0; i < self->frames->len; i++)
    gst_ocl_vision_frame_drop_device_copy (g_ptr_array_index (self->frames, i));
}

void
gst_ocl_vision_frame_queue_flush (GstOclVisionFrameQueue *self)
{
  self->oldest += self->frames->len;
  g_ptr_array_set_size (self->frames, 0);
  for (guint i = self->events->len; i-- > 0;) {
    if (!GST_EVENT_IS_STICKY (g_array_index (self->events, Pending, i).event))
      g_array_remove_index (self->events, i);
  }
}

void
gst_ocl_vision_frame_queue_clear (GstOclVisionFrameQueue *self)
{
  g_ptr_array_set_size (self->frames, 0);
  g_array_set_size (self->events, 0);
}
