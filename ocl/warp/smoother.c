/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For each frame, the path is planned anew over the frames ahead, from where the virtual camera is
 * and at its velocity, and only the first step is taken. Frames that have not come are predicted.
 * The bend is planned first, then the growth; shift and turn share the room that those leave.
 *
 * A margin is the share of the picture's sides that the zoom crops: 1 - 1 / zoom. */
#include "ocl/warp/smoother.h"

#include <math.h>

#include "ocl/warp/path.h"

#define N_BENDS (OCL_N_PARTS - OCL_PART_BEND)

/* In seconds. A plan looks at least this far ahead, in predicted steps no shorter than the next. */
#define HORIZON 1.0
#define PREDICTED_STEP (1 / 30.0)
/* The camera is predicted to go from its last velocity to its mean one, and to take back a share of
 * its latest swing. The times are time constants; all were fitted to footage of someone walking. */
#define SHAKE_TIME 0.07
#define MEAN_TIME 1.8
#define SWING_TIME 0.25
#define RETURN_TIME 0.17
#define RETURN_SHARE 0.75
/* A prediction will be wrong, so with time it must keep clear of this share of the room. The path
 * then turns early and gently, and not at the edge. */
#define DOUBT 0.75
#define DOUBT_TIME 0.12
/* The response in predicted frames, as a share of that in known ones. */
#define PREDICTED_RESPONSE 0.6

/* In longer sides per second: as likely a pan as shake. */
#define PAN_SPEED 0.2

/* The bend follows faster than the rest: slow changes of it are the scene's real perspective. */
#define BEND_RESPONSE 0.25
/* So it need not be planned for more than this many frames. */
#define BEND_FRAMES 10
/* The shares of the margin that these parts may use. */
#define BEND_SHARE 0.3
#define GROWTH_SHARE 0.1

/* The zoom is chosen for the shake of the last second and of the frames ahead. Shake is what a path
 * with this response leaves, and gets so many times the room that it needs. */
#define HISTORY 30
#define SHAKE_RESPONSE 0.15
#define SAFETY 1.3
/* Without sight of the frames ahead it takes more, and at least this margin. */
#define BLIND_SAFETY 2.0
#define BLIND_MARGIN 0.15
/* A zoom of 1.25, and shake that nobody sees. */
#define MAX_MARGIN 0.2
#define LEAST_MARGIN 0.001
/* The time constants in which the zoom follows its goal, and that falls while it is twice too high.
 */
#define ZOOM_TIME 0.3
#define CALMING_TIME 20.0

typedef struct
{
  OclMeshWarp motion;
  OclWarpParts parts;
  gdouble seconds;
} Frame;

typedef struct
{
  gdouble goal, midway, margin; /* each follows the one before */
} Zoom;

struct _OclSmoother
{
  OclVector extent;
  GPtrArray *frames;
  guint next; /* the frames before it are history */
  OclWarpParts mean_velocity;
  OclWarpParts swing; /* how far the camera is from where that velocity has led of late */
  gdouble mean_weight;

  /* The virtual camera, at the last frame that had its turn */
  gboolean has_begun, began_blind;
  Zoom zoom;
  OclMeshWarp view;
  OclWarpParts velocity;
};

/* The frames that one step is planned over. */
typedef struct
{
  OclPathFrames frames;
  gdouble *intervals, *response, *margins;
  OclWarpParts *parts; /* the shaky path, which becomes the offsets from the smooth one */
  gint known; /* the frames after these are predicted */
} Plan;

OclSmoother *
ocl_smoother_new (OclVector extent)
{
  OclSmoother *self = g_new0 (OclSmoother, 1);

  self->extent = extent;
  self->frames = g_ptr_array_new_with_free_func (g_free);
  return self;
}

void
ocl_smoother_free (OclSmoother *self)
{
  g_ptr_array_unref (self->frames);
  g_free (self);
}

static const Frame *
get_frame (const OclSmoother *self, guint index)
{
  return g_ptr_array_index (self->frames, index);
}

void
ocl_smoother_add (OclSmoother *self, const OclMeshWarp *motion, gdouble seconds)
{
  Frame frame = { *motion, ocl_warp_parts_from_warp (motion), seconds };
  gdouble rate = -expm1 (-seconds / MEAN_TIME), fading = exp (-seconds / SWING_TIME);

  /* The first frame has no motion. */
  g_ptr_array_add (self->frames, g_memdup2 (&frame, sizeof (frame)));
  if (self->frames->len == 1)
    return;

  self->mean_weight += rate * (1 - self->mean_weight);
  for (gint p = 0; p < OCL_N_PARTS; p++) {
    gdouble *mean = &self->mean_velocity.values[p], *swing = &self->swing.values[p];

    *mean += rate / self->mean_weight * (frame.parts.values[p] / seconds - *mean);
    *swing = *swing * fading + frame.parts.values[p] - *mean * seconds;
  }
}

/* The margin that the shake in all known frames takes. */
static gdouble
measure_shake (const OclSmoother *self)
{
  const guint count = self->frames->len;
  g_autofree gdouble *paths = g_new0 (gdouble, (gsize) count * OCL_PART_BEND);
  g_autofree gdouble *intervals = g_new (gdouble, count), *response = g_new (gdouble, count);
  gdouble margin = 0;

  for (gsize k = 0; k < count; k++) {
    intervals[k] = get_frame (self, k)->seconds;
    response[k] = SHAKE_RESPONSE;
    for (gsize p = 0; k > 0 && p < OCL_PART_BEND; p++)
      paths[k * OCL_PART_BEND + p] =
          paths[(k - 1) * OCL_PART_BEND + p] + get_frame (self, k)->parts.values[p];
  }
  ocl_path_smooth (
      &(OclPathFrames){ (gint) count, intervals, response }, paths, OCL_PART_BEND, NULL);
  for (gsize k = 0; k < count; k++)
    margin = MAX (margin, ocl_warp_parts_get_margin (paths + k * OCL_PART_BEND, self->extent));
  return margin;
}

/* @blindness is the share of the horizon that must be predicted. */
static void
choose_zoom (OclSmoother *self, gdouble zoom, gdouble blindness)
{
  Zoom *own = &self->zoom;

  if (zoom > 0) {
    own->goal = own->midway = own->margin = 1 - 1 / zoom;
    return;
  }

  gdouble wanted = measure_shake (self) * (SAFETY + blindness * (BLIND_SAFETY - SAFETY));
  wanted = CLAMP (wanted, blindness * BLIND_MARGIN, MAX_MARGIN);
  if (wanted > MAX (own->goal, LEAST_MARGIN))
    own->goal = wanted;
  else if (wanted < own->goal / 2)
    own->goal *= exp (-get_frame (self, self->next)->seconds / CALMING_TIME);
  if (!self->has_begun)
    own->midway = own->margin = own->goal;
}

static void
advance_zoom (Zoom *zoom, gdouble seconds)
{
  gdouble rate = -expm1 (-seconds / ZOOM_TIME);

  zoom->midway += rate * (zoom->goal - zoom->midway);
  zoom->margin += rate * (zoom->midway - zoom->margin);
}

static OclVector
get_displacement (const OclWarpParts *parts, OclVector place, gint node)
{
  const gdouble *v = parts->values, *bend = v + OCL_PART_BEND + (gsize) 2 * node;

  return (OclVector){
    v[OCL_PART_X] + v[OCL_PART_GROWTH] * place.x - v[OCL_PART_TURN] * place.y + bend[0],
    v[OCL_PART_Y] + v[OCL_PART_GROWTH] * place.y + v[OCL_PART_TURN] * place.x + bend[1],
  };
}

/* Where the shaky path is at the next frame, if the smooth one is at 0 now. Each node is followed
 * exactly, from where the camera's velocity will bring it from; so no error builds up. */
static OclWarpParts
follow_view (const OclSmoother *self, gdouble scale, gdouble old_scale)
{
  const Frame *frame = get_frame (self, self->next);
  const OclVector cropped = { self->extent.x * scale, self->extent.y * scale };
  OclVector displacements[OCL_WARP_NODES];

  for (gint n = 0; n < OCL_WARP_NODES; n++) {
    OclVector node = ocl_mesh_warp_get_node (cropped, n);
    OclVector speed = get_displacement (&self->velocity, node, n);
    OclVector from = { node.x - speed.x * frame->seconds, node.y - speed.y * frame->seconds };
    OclVector to = ocl_mesh_warp_apply (&frame->motion,
        ocl_mesh_warp_apply (&self->view, (OclVector){ from.x / old_scale, from.y / old_scale }));

    displacements[n] = (OclVector){ to.x - from.x, to.y - from.y };
  }
  return ocl_warp_parts_split (cropped, displacements);
}

/* The parts that are planned for frame @k. */
static gint
count_parts (gint k)
{
  return k < BEND_FRAMES ? OCL_N_PARTS : OCL_PART_BEND;
}

/* Fills in the frames' times and the shaky path after the first frame. */
static void
lay_out_path (const OclSmoother *self, Plan *plan, gint known)
{
  const Frame *newest = get_frame (self, self->frames->len - 1);
  gdouble memory = 1, left = RETURN_SHARE;

  plan->intervals[0] = get_frame (self, self->next)->seconds;
  for (gint k = 1; k < known; k++) {
    const Frame *frame = get_frame (self, self->next + k);

    plan->intervals[k] = frame->seconds;
    for (gint p = 0; p < count_parts (k); p++)
      plan->parts[k].values[p] = plan->parts[k - 1].values[p] + frame->parts.values[p];
  }
  for (gint k = known; k < plan->frames.count; k++) {
    gdouble seconds = plan->intervals[k] = MAX (newest->seconds, PREDICTED_STEP);
    gdouble back = -left * expm1 (-seconds / RETURN_TIME);

    left -= back;
    memory *= exp (-seconds / SHAKE_TIME);
    for (gint p = 0; p < count_parts (k); p++)
      plan->parts[k].values[p] = plan->parts[k - 1].values[p] +
          seconds * memory / newest->seconds * newest->parts.values[p] +
          seconds * (1 - memory) * self->mean_velocity.values[p] - back * self->swing.values[p];
  }
}

static void
plan_bend (const OclSmoother *self, Plan *plan)
{
  const gint count = MIN (plan->frames.count, BEND_FRAMES);
  g_autofree gdouble *paths = g_new (gdouble, (gsize) count * N_BENDS);
  g_autofree gdouble *response = g_new (gdouble, count);
  OclPathFrames frames = plan->frames;

  frames.count = count;
  frames.response = response;
  for (gsize k = 0; k < (gsize) count; k++) {
    response[k] = BEND_RESPONSE * plan->response[k];
    memcpy (paths + k * N_BENDS, plan->parts[k].values + OCL_PART_BEND, N_BENDS * sizeof (gdouble));
  }
  ocl_path_smooth (&frames, paths, N_BENDS, self->velocity.values + OCL_PART_BEND);

  for (gsize k = 0; k < (gsize) count; k++) {
    const gdouble *bend = paths + k * N_BENDS;
    gdouble allowed = BEND_SHARE * plan->margins[k], x = 0, y = 0;

    for (gint i = 0; i < N_BENDS; i += 2) {
      x = MAX (x, fabs (bend[i]));
      y = MAX (y, fabs (bend[i + 1]));
    }

    gdouble needed = MAX (x / self->extent.x, y / self->extent.y);
    gdouble share = needed > allowed ? allowed / needed : 1;
    for (gint i = 0; i < N_BENDS; i++)
      plan->parts[k].values[OCL_PART_BEND + i] = bend[i] * share;
  }
}

static void
plan_growth (const OclSmoother *self, Plan *plan)
{
  const gint count = plan->frames.count;
  g_autofree gdouble *path = g_new (gdouble, count);
  g_autofree OclPathLimit *limits = g_new (OclPathLimit, count);

  for (gint k = 0; k < count; k++) {
    gdouble most = GROWTH_SHARE * plan->margins[k] / (1 - plan->margins[k]);

    path[k] = plan->parts[k].values[OCL_PART_GROWTH];
    limits[k] = (OclPathLimit){ { 1 }, -most, most };
  }
  ocl_path_smooth_within (
      &plan->frames, path, 1, &self->velocity.values[OCL_PART_GROWTH], limits, 1);
  for (gint k = 0; k < count; k++)
    plan->parts[k].values[OCL_PART_GROWTH] = path[k];
}

/* The limits on x, y and the turn times @radius that keep the four corners inside frame @k. */
static void
limit_corners (
    const OclSmoother *self, const Plan *plan, gint k, gdouble radius, OclPathLimit limits[4])
{
  const gdouble scale = 1 - plan->margins[k];
  const gdouble *parts = plan->parts[k].values, *bend = parts + OCL_PART_BEND;
  const gdouble spare = 1 - scale * (1 + parts[OCL_PART_GROWTH]);
  OclVector least = { -G_MAXDOUBLE, -G_MAXDOUBLE }, greatest = { G_MAXDOUBLE, G_MAXDOUBLE };

  for (gsize i = 0, last = OCL_WARP_SIDE - 1; i <= last; i++) {
    least.x = MAX (least.x, -spare * self->extent.x - bend[2 * i * OCL_WARP_SIDE]);
    least.y = MAX (least.y, -spare * self->extent.y - bend[2 * i + 1]);
    greatest.x = MIN (greatest.x, spare * self->extent.x - bend[2 * (i * OCL_WARP_SIDE + last)]);
    greatest.y =
        MIN (greatest.y, spare * self->extent.y - bend[2 * (last * OCL_WARP_SIDE + i) + 1]);
  }

  gdouble kept = 1 + DOUBT * expm1 (-MAX (k + 1 - plan->known, 0) * PREDICTED_STEP / DOUBT_TIME);
  for (gint i = 0; i < 2; i++) {
    gdouble lever = (i == 0 ? scale : -scale) / radius;

    limits[i] =
        (OclPathLimit){ { 1, 0, lever * self->extent.y }, kept * least.x, kept * greatest.x };
    limits[2 + i] =
        (OclPathLimit){ { 0, 1, lever * self->extent.x }, kept * least.y, kept * greatest.y };
  }
}

/* The turn counts in pixels, by how far it moves an average one. */
static void
plan_shift_and_turn (const OclSmoother *self, Plan *plan)
{
  const gsize count = plan->frames.count;
  const gdouble units[3] = { 1, 1, hypot (self->extent.x, self->extent.y) / sqrt (3) };
  g_autofree gdouble *paths = g_new (gdouble, 3 * count);
  g_autofree OclPathLimit *limits = g_new (OclPathLimit, 4 * count);
  gdouble velocities[3];

  for (gsize p = 0; p < 3; p++)
    velocities[p] = self->velocity.values[p] * units[p];
  for (gsize k = 0; k < count; k++) {
    limit_corners (self, plan, (gint) k, units[OCL_PART_TURN], limits + 4 * k);
    for (gsize p = 0; p < 3; p++)
      paths[3 * k + p] = plan->parts[k].values[p] * units[p];
  }
  ocl_path_smooth_within (&plan->frames, paths, 3, velocities, limits, 4);
  for (gsize i = 0; i < 3 * count; i++)
    plan->parts[i / 3].values[i % 3] = paths[i] / units[i % 3];
}

/* For a camera that had to begin without seeing any motion. If the first is too fast for shake, it
 * is a pan that was under way. */
static void
guess_velocity (OclSmoother *self)
{
  const Frame *frame = get_frame (self, self->next);
  const gdouble *motion = frame->parts.values;
  gdouble speed = hypot (motion[OCL_PART_X], motion[OCL_PART_Y]) / frame->seconds;
  gdouble excess = pow (speed / (PAN_SPEED * 2 * MAX (self->extent.x, self->extent.y)), 2);

  for (gint p = 0; p < OCL_N_PARTS; p++)
    self->velocity.values[p] = excess / (1 + excess) * motion[p] / frame->seconds;
}

/* The seconds of the horizon that lie beyond the known frames. */
static gdouble
get_unknown_time (const OclSmoother *self)
{
  gdouble unknown = HORIZON;

  for (guint k = self->next + 1; k < self->frames->len; k++)
    unknown -= get_frame (self, k)->seconds;
  return MAX (unknown, 0);
}

OclMeshWarp
ocl_smoother_next (OclSmoother *self, gdouble smoothing, gdouble zoom, gboolean more_will_come)
{
  const gdouble unknown = more_will_come ? get_unknown_time (self) : 0;
  const gdouble step = MAX (get_frame (self, self->frames->len - 1)->seconds, PREDICTED_STEP);
  const gint known = (gint) (self->frames->len - self->next);
  const gsize count = known + (gsize) lround (unknown / step);
  const gdouble old_scale = 1 - self->zoom.margin;
  g_autofree gdouble *rows = g_new (gdouble, 3 * count);
  g_autofree OclWarpParts *parts = g_new0 (OclWarpParts, count);
  Plan plan = { { (gint) count, rows, rows + count, self->has_begun }, rows, rows + count,
    rows + 2 * count, parts, known };

  choose_zoom (self, zoom, (gdouble) (count - known) * step / HORIZON);
  advance_zoom (&self->zoom, get_frame (self, self->next)->seconds);

  const gdouble scale = 1 - self->zoom.margin;
  if (self->began_blind)
    guess_velocity (self);
  self->began_blind = self->frames->len == 1;
  if (self->has_begun) {
    plan.frames.last_interval = get_frame (self, self->next - 1)->seconds;
    parts[0] = follow_view (self, scale, old_scale);
  }
  lay_out_path (self, &plan, known);

  Zoom later = self->zoom;
  for (gsize k = 0; k < count; k++) {
    if (k > 0)
      advance_zoom (&later, plan.intervals[k]);
    plan.margins[k] = later.margin;
    plan.response[k] = smoothing / (2 * G_PI) * ((gint) k < known ? 1 : PREDICTED_RESPONSE);
  }

  /* At the start of a shot, the velocity is that of the plan's first step. */
  const gsize second = !self->has_begun && count > 1 ? 1 : 0;
  OclWarpParts shaky = parts[second];
  plan_bend (self, &plan);
  plan_growth (self, &plan);
  plan_shift_and_turn (self, &plan);
  for (gint p = 0; p < OCL_N_PARTS; p++)
    self->velocity.values[p] =
        (shaky.values[p] - parts[second].values[p] + (second > 0 ? parts[0].values[p] : 0)) /
        plan.intervals[second];

  self->view = ocl_warp_parts_to_warp (&parts[0], self->extent, scale);
  ocl_mesh_warp_keep_inside (&self->view, scale);
  self->has_begun = TRUE;
  if (self->next < HISTORY)
    self->next++;
  else
    g_ptr_array_remove_index (self->frames, 0);
  return self->view;
}
