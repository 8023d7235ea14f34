/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How visionevents tells the gates on other branches what has happened, and how far it has got. */
#pragma once

#include "gst/oclvision/gstoclvisionevent.h"

/* One bit for each GstOclVisionEventKind, and this for a frame in which an object moves. */
#define GST_OCL_VISION_TRIGGER_ACTIVITY (1u << (GST_OCL_VISION_EVENT_MOVE + 1))

typedef enum
{
  GST_OCL_VISION_NEWS_FRAME, /* all up to this frame is known */
  GST_OCL_VISION_NEWS_RESTART, /* running time starts again */
  GST_OCL_VISION_NEWS_END, /* no more frames will come */
} GstOclVisionNewsKind;

typedef struct
{
  GstOclVisionNewsKind kind;
  GstClockTime running_time; /* GST_CLOCK_TIME_NONE for a frame without a timestamp */
  guint triggers;
} GstOclVisionNews;

/* Runs on the publisher's thread, and must not block. */
typedef void (*GstOclVisionNewsFunc) (const GstOclVisionNews *news, gpointer user_data);

/* Gives @element a feed for as long as it lives. All other calls are for any thread. */
void gst_ocl_vision_feed_install (GstElement *element);
gboolean gst_ocl_vision_feed_is_installed (GstElement *element);
void gst_ocl_vision_feed_publish (GstElement *element, GstOclVisionNews news);

/* The element with a feed that is called @name, or with NULL the only one, in the innermost bin
 * around @listener that has any. */
GstElement *gst_ocl_vision_feed_find (GstElement *listener, const gchar *name, GError **error);

void gst_ocl_vision_feed_subscribe (
    GstElement *element, GstOclVisionNewsFunc func, gpointer user_data);

/* When it returns, the function is not running. */
void gst_ocl_vision_feed_unsubscribe (GstElement *element, gpointer user_data);
