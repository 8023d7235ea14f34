/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/warp/stabilizer.h"

#include "ocl/warp/smoother.h"

/* In seconds: what keeps the path's equations well within a double's precision. */
#define LEAST_INTERVAL 0.001
#define MAX_INTERVAL 1.0
#define LEAST_SMOOTHING 0.01

/* A locked view never changes its zoom, so it takes so many times the room that the first frames
 * need, for a zoom between 1.1 and 1.25. */
#define LOCK_SAFETY 1.5
#define LEAST_LOCK_MARGIN (1 - 1 / 1.1)
#define MAX_LOCK_MARGIN 0.2
/* No gust holds a pole to one side for this many seconds. */
#define LOCK_PATIENCE 5.0

typedef struct
{
  OclMeshWarp pose; /* from the shot's first frame */
  gdouble seconds;
} Pose;

/* The frames between two cuts. */
typedef struct
{
  guint waiting;
  OclSmoother *smoother; /* NULL if it is locked */

  GQueue poses;
  gboolean has_view;
  OclVector centre; /* of the view, in the first frame */
  gdouble margin;
  gdouble blocked_time;
} Shot;

struct _OclStabilizer
{
  OclVector extent;
  gboolean locks;
  GQueue shots;
  guint waiting;
};

static void
free_shot (gpointer data)
{
  Shot *shot = data;

  g_clear_pointer (&shot->smoother, ocl_smoother_free);
  g_queue_clear_full (&shot->poses, g_free);
  g_free (shot);
}

OclStabilizer *
ocl_stabilizer_new (gint width, gint height, gboolean locks)
{
  OclStabilizer *self = g_new0 (OclStabilizer, 1);

  self->extent = ocl_mesh_warp_get_extent (width, height);
  self->locks = locks;
  return self;
}

void
ocl_stabilizer_free (OclStabilizer *self)
{
  g_queue_clear_full (&self->shots, free_shot);
  g_free (self);
}

void
ocl_stabilizer_add (OclStabilizer *self, const OclCameraStep *step, gdouble seconds)
{
  if (step->starts_shot || g_queue_is_empty (&self->shots))
    g_queue_push_tail (&self->shots, g_new0 (Shot, 1));

  Shot *shot = g_queue_peek_tail (&self->shots);
  Pose pose = { step->motion, CLAMP (seconds, LEAST_INTERVAL, MAX_INTERVAL) };

  if (self->locks) {
    g_queue_push_tail (&shot->poses, g_memdup2 (&pose, sizeof (pose)));
  } else {
    if (shot->smoother == NULL)
      shot->smoother = ocl_smoother_new (self->extent);
    ocl_smoother_add (shot->smoother, &step->motion, pose.seconds);
  }
  shot->waiting++;
  self->waiting++;
}

guint
ocl_stabilizer_count_waiting (OclStabilizer *self)
{
  return self->waiting;
}

/* The first frame may show the sway at its furthest, so the view lies amid all that are known. */
static void
choose_view (Shot *shot, OclVector extent)
{
  OclVector least = { 0 }, greatest = { 0 };
  gdouble turn = 0;

  for (GList *link = shot->poses.head; link != NULL; link = link->next) {
    OclWarpParts parts = ocl_warp_parts_from_warp (&((Pose *) link->data)->pose);
    gdouble x = parts.values[OCL_PART_X], y = parts.values[OCL_PART_Y];

    least = (OclVector){ MIN (least.x, x), MIN (least.y, y) };
    greatest = (OclVector){ MAX (greatest.x, x), MAX (greatest.y, y) };
    turn = MAX (turn, ABS (parts.values[OCL_PART_TURN]));
  }

  const gdouble sway[OCL_PART_BEND] = { (greatest.x - least.x) / 2, (greatest.y - least.y) / 2,
    turn };
  gdouble margin = LOCK_SAFETY * ocl_warp_parts_get_margin (sway, extent);

  shot->centre = (OclVector){ -(least.x + greatest.x) / 2, -(least.y + greatest.y) / 2 };
  shot->margin = CLAMP (margin, LEAST_LOCK_MARGIN, MAX_LOCK_MARGIN);
  shot->has_view = TRUE;
}

static OclMeshWarp
hold_view (Shot *shot, OclVector extent, gdouble zoom)
{
  if (!shot->has_view)
    choose_view (shot, extent);

  g_autofree Pose *pose = g_queue_pop_head (&shot->poses);
  gdouble scale = zoom > 0 ? 1 / zoom : 1 - shot->margin;
  OclMeshWarp view = ocl_mesh_warp_make (extent, scale);

  ocl_mesh_warp_shift (&view, shot->centre);
  view = ocl_mesh_warp_compose (&view, &pose->pose);
  if (ocl_mesh_warp_keep_inside (&view, scale))
    shot->blocked_time += pose->seconds;
  else
    shot->blocked_time = 0;
  return view;
}

OclMeshWarp
ocl_stabilizer_next (OclStabilizer *self, gdouble smoothing, gdouble zoom, gboolean more_will_come)
{
  g_return_val_if_fail (self->waiting > 0, ocl_mesh_warp_make (self->extent, 1));

  Shot *shot;
  while ((shot = g_queue_peek_head (&self->shots))->waiting == 0)
    free_shot (g_queue_pop_head (&self->shots));
  shot->waiting--;
  self->waiting--;
  if (self->locks)
    return hold_view (shot, self->extent, zoom);
  return ocl_smoother_next (shot->smoother, MAX (smoothing, LEAST_SMOOTHING), zoom,
      more_will_come && self->shots.length == 1);
}

gboolean
ocl_stabilizer_has_lost_view (OclStabilizer *self)
{
  const Shot *newest = g_queue_peek_tail (&self->shots);

  return newest != NULL && newest->blocked_time > LOCK_PATIENCE;
}
