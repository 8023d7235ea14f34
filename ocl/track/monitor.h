/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns any tracker's objects into events, and counts them. A monitor is used by one thread at a
 * time. Times are in nanoseconds, on a clock that does not run backwards. */
#pragma once

#include "ocl/track/places.h"

typedef enum
{
  OCL_EVENT_APPEAR,
  OCL_EVENT_LEAVE,
  OCL_EVENT_ENTER,
  OCL_EVENT_EXIT,
  OCL_EVENT_CROSS,
  OCL_EVENT_STOP,
  OCL_EVENT_MOVE,
} OclEventKind;

/* The members mean what those of GstOclVisionEvent do. Strings are interned. */
typedef struct
{
  OclEventKind kind;
  gint id;
  const gchar *label;
  const gchar *place;
  gint side; /* 1 for the right, -1 for the left */
  guint inside;
  guint64 duration;
  gfloat score;
  const GPtrArray *zones;
  gpointer data; /* on leaving: what ocl_monitor_see() was given to keep, now the receiver's */
} OclEvent;

/* One object in one frame. */
typedef struct
{
  gint id;
  guint tracker; /* objects of different trackers differ even if their ids do not */
  const gchar *label; /* interned, or NULL */
  gfloat score; /* or -1 */
  OclPoint position;
  gfloat size; /* the side of a square of its box's area */

  /* Whether the tracker says when the object stands, and when it is hidden and has not gone. */
  gboolean is_managed;
  gboolean is_stationary;
} OclSighting;

/* For objects that are not managed. */
typedef struct
{
  guint64 forget_time, stationary_time;
} OclMonitorParams;

typedef struct
{
  const gchar *label; /* may be NULL */
  guint64 entered, left, right;
  guint inside;
} OclCount;

typedef struct _OclMonitor OclMonitor;

/* Gets each event from within the call that causes it, and must not call the monitor. */
typedef void (*OclEventFunc) (const OclEvent *event, gpointer user_data);

OclMonitor *ocl_monitor_new (OclEventFunc func, gpointer user_data);

/* Objects that are still there leave first. */
void ocl_monitor_free (OclMonitor *monitor);

/* Replaces the zones or the lines, and references @places. Counts stay with their names. Objects
 * exit a zone that is gone, and do not cross a line because it has moved. */
void ocl_monitor_set_places (OclMonitor *monitor, OclPlaceKind kind, GArray *places);
const GArray *ocl_monitor_get_places (const OclMonitor *monitor, OclPlaceKind kind);

/* The OclCounts of the place at @index, one for each label so far. */
const GArray *ocl_monitor_get_counts (const OclMonitor *monitor, OclPlaceKind kind, guint index);

/* The same for the whole frame, which objects enter by appearing. */
const GArray *ocl_monitor_get_totals (const OclMonitor *monitor);

/* The frame has another size, so the next positions do not continue the last ones. */
void ocl_monitor_forget_positions (OclMonitor *monitor);

/* A frame is a call of begin_frame(), one of see() or keep() for each object, and end_frame(). */
void ocl_monitor_begin_frame (OclMonitor *monitor, guint64 time, const OclMonitorParams *params);

/* Returns room for a pointer, at first NULL, that stays with the object until it leaves; or NULL if
 * the frame has had this id already. */
gpointer *ocl_monitor_see (OclMonitor *monitor, const OclSighting *sighting);

/* A managed object is hidden. */
void ocl_monitor_keep (OclMonitor *monitor, guint tracker, gint id);

/* Returns whether the frame had an object that has not stopped. */
gboolean ocl_monitor_end_frame (OclMonitor *monitor);

/* All objects leave, in the order in which they appeared. */
void ocl_monitor_end_scene (OclMonitor *monitor);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclMonitor, ocl_monitor_free)
