/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What happened to the objects in a frame. */
#pragma once

#include <gst/gst.h>
#include <gst/oclvision/oclvision-prelude.h>

G_BEGIN_DECLS

/**
 * GstOclVisionEventKind:
 * @GST_OCL_VISION_EVENT_APPEAR: an object is seen for the first time
 * @GST_OCL_VISION_EVENT_LEAVE: it has gone for good
 * @GST_OCL_VISION_EVENT_ENTER: it has come into a zone
 * @GST_OCL_VISION_EVENT_EXIT: it is out of that zone again
 * @GST_OCL_VISION_EVENT_CROSS: it has crossed a line
 * @GST_OCL_VISION_EVENT_STOP: it has come to rest
 * @GST_OCL_VISION_EVENT_MOVE: it moves again
 */
typedef enum
{
  GST_OCL_VISION_EVENT_APPEAR,
  GST_OCL_VISION_EVENT_LEAVE,
  GST_OCL_VISION_EVENT_ENTER,
  GST_OCL_VISION_EVENT_EXIT,
  GST_OCL_VISION_EVENT_CROSS,
  GST_OCL_VISION_EVENT_STOP,
  GST_OCL_VISION_EVENT_MOVE,
} GstOclVisionEventKind;

/**
 * GstOclVisionDirection:
 * @GST_OCL_VISION_DIRECTION_NONE: the event is not a crossing
 * @GST_OCL_VISION_DIRECTION_LEFT: the object ends on the left
 * @GST_OCL_VISION_DIRECTION_RIGHT: it ends on the right
 *
 * A side of a line, seen on the picture while going from the line's first point to its second.
 */
typedef enum
{
  GST_OCL_VISION_DIRECTION_NONE,
  GST_OCL_VISION_DIRECTION_LEFT,
  GST_OCL_VISION_DIRECTION_RIGHT,
} GstOclVisionDirection;

typedef struct _GstOclVisionEvent GstOclVisionEvent;

/**
 * GstOclVisionEvent:
 * @kind: what happened
 * @id: the object's id
 * @label: (nullable): what the object is; an interned string
 * @place: (nullable): the name of the zone or the line; an interned string
 * @direction: for a crossing, the side that the object ends on
 * @inside: on entering and exiting, how many objects are in the zone afterwards
 * @duration: on leaving, for how long the object was seen; on exiting, for how long it was in the
 *   zone; otherwise %GST_CLOCK_TIME_NONE
 * @score: on leaving, the object's best score; otherwise, or if it had none, -1
 * @zones: (array zero-terminated=1) (nullable): on leaving, the zones that it has been in
 * @snapshot: (nullable): on leaving, the file with its best picture
 *
 * One event. It has no position, so it stays true whatever is done to the frame.
 */
struct _GstOclVisionEvent
{
  GstOclVisionEventKind kind;
  gint id;
  const gchar *label;
  const gchar *place;
  GstOclVisionDirection direction;
  guint inside;
  GstClockTime duration;
  gfloat score;
  gchar **zones;
  gchar *snapshot;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
};

#define GST_TYPE_OCL_VISION_EVENT (gst_ocl_vision_event_get_type ())
#define GST_TYPE_OCL_VISION_EVENT_KIND (gst_ocl_vision_event_kind_get_type ())
#define GST_TYPE_OCL_VISION_DIRECTION (gst_ocl_vision_direction_get_type ())

GST_OCL_VISION_API
GType gst_ocl_vision_event_get_type (void);

GST_OCL_VISION_API
GType gst_ocl_vision_event_kind_get_type (void);

GST_OCL_VISION_API
GType gst_ocl_vision_direction_get_type (void);

GST_OCL_VISION_API
GstOclVisionEvent *gst_ocl_vision_event_new (
    GstOclVisionEventKind kind, gint id, const gchar *label);

GST_OCL_VISION_API
GstOclVisionEvent *gst_ocl_vision_event_copy (const GstOclVisionEvent *event);

GST_OCL_VISION_API
void gst_ocl_vision_event_free (GstOclVisionEvent *event);

GST_OCL_VISION_API
void gst_ocl_vision_event_describe (const GstOclVisionEvent *event, GstStructure *structure);

GST_OCL_VISION_API
void gst_buffer_add_ocl_vision_event (GstBuffer *buffer, const GstOclVisionEvent *event);

GST_OCL_VISION_API
GPtrArray *gst_buffer_list_ocl_vision_events (GstBuffer *buffer);

GST_OCL_VISION_API
const GstMetaInfo *gst_ocl_vision_event_meta_get_info (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstOclVisionEvent, gst_ocl_vision_event_free)

G_END_DECLS
