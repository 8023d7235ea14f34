/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element knows of its follower, the next element downstream that computes on a device:
 * whether there is one to keep a frame's device copy for, how long it and the rest take, and
 * whether they read colour.
 *
 * Downstream is asked when the links may have changed. The answer is a small record that the
 * follower keeps up to date, so frames cause no queries. */
#pragma once

#include <gst/gst.h>

typedef struct _GstOclVisionFollower GstOclVisionFollower;

/* @element owns the result, and has the pads `sink` and `src`. */
GstOclVisionFollower *gst_ocl_vision_follower_new (GstElement *element);
void gst_ocl_vision_follower_free (GstOclVisionFollower *self);

/* On the streaming thread, before each frame. Publishes the element's @own_time per frame to those
 * upstream, and returns that of all followers, or 0. */
GstClockTime gst_ocl_vision_follower_update (GstOclVisionFollower *self, GstClockTime own_time);

/* On the streaming thread: whether the last update found one. */
gboolean gst_ocl_vision_follower_exists (GstOclVisionFollower *self);

/* On the streaming thread. The element has read the colour of this frame. */
void gst_ocl_vision_follower_note_colour (GstOclVisionFollower *self);

/* On the streaming thread: whether a follower reads the colour of frame after frame. It is assumed
 * to until it has let one pass. */
gboolean gst_ocl_vision_follower_wants_colour (GstOclVisionFollower *self);

/* Any thread. Has the element, and those that it follows, ask again. */
void gst_ocl_vision_follower_reset (GstOclVisionFollower *self);

/* Any thread. Learns from an event on its way upstream. */
void gst_ocl_vision_follower_watch_event (GstOclVisionFollower *self, GstEvent *event);

/* Any thread. Answers @query if it is an element upstream looking for its follower. */
gboolean gst_ocl_vision_follower_answer_query (GstOclVisionFollower *self, GstQuery *query);
