/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/interpolation.h"

#include <math.h>

#include "kernels/flow/level.h"
#include "ocl/base/geometry.h"
#include "ocl/check/check.h"
#include "ocl/check/picture.h"
#include "ocl/check/reference/compensate.h"
#include "ocl/image/plane.h"

#define WIDTH 75
#define HEIGHT 44

/* The pan is at these places in the four frames: a parabola, which is 4.5 halfway. */
static const gint pan_x[] = { 0, 2, 8, 18 };
#define PAN_HALFWAY 4.5
#define PAN_STEP_Y 2

static const OclRect caption = { 13, 3, 21, 2 };

/* The tiles and corners whose patches stay clear of the caption and the edges. */
static const OclRect inner = { 2, 2, 5, 2 };

OclCheckInterval *
ocl_check_interval_new (OclStream *stream, gint width, gint height, GError **error)
{
  g_autoptr (OclCheckInterval) self = g_new0 (OclCheckInterval, 1);
  OclInterval *in = &self->interval;

  self->stream = stream;
  self->grid = ocl_interpolation_grid_make (width, height);
  self->sizes = ocl_interpolation_grid_get_sizes (&self->grid);
  self->buffers = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  self->stages = ocl_interpolation_stages_new (stream, &self->grid, error);
  if (self->stages == NULL ||
      !ocl_interval_allocate (in, stream, &self->sizes, self->buffers, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
ocl_check_interval_free (OclCheckInterval *self)
{
  g_clear_pointer (&self->stages, ocl_interpolation_stages_free);
  g_ptr_array_unref (self->buffers);
  g_free (self);
}

static gpointer
download (OclCheckInterval *self, OclBuffer *buffer, GError **error)
{
  gsize size = ocl_buffer_get_size (buffer);
  g_autofree gpointer data = g_malloc (size);

  ocl_stream_read (self->stream, buffer, 0, data, size);
  return ocl_stream_finish (self->stream, error) ? g_steal_pointer (&data) : NULL;
}

static gboolean
is_in (const OclRect *rect, gint x, gint y)
{
  return x >= rect->x && x < rect->x + rect->width && y >= rect->y && y < rect->y + rect->height;
}

/* Grey noise behind a white caption. */
static gdouble
paint_pan (gdouble x, gdouble y, guint c, gconstpointer data)
{
  const gint *frame = data;
  guint32 hash = (guint32) ((gint) x - pan_x[*frame]) * 0x9e3779b1u ^
      (guint32) ((gint) y - *frame * PAN_STEP_Y) * 0x85ebca6bu;

  return is_in (&caption, (gint) x, (gint) y) ? 255
                                              : ((hash ^ hash >> 15) * 0x2c1b3c6du >> 16) % 200;
}

static gboolean
check_luma (OclCheckInterval *self, gint index, GError **error)
{
  OclBuffer *buffer = self->interval.lumas[index];
  OclFrame frame;
  g_autoptr (OclBuffer) pixels = ocl_check_paint (self->stream, &frame,
      index % 2 ? OCL_PICTURE_RGBX : OCL_PICTURE_NV12, WIDTH, HEIGHT, paint_pan, &index, error);

  if (pixels == NULL)
    return FALSE;
  ocl_interpolation_stages_luma (self->stages, &frame, buffer);

  g_autofree guint8 *luma = download (self, buffer, error);
  gboolean passes = luma != NULL;
  for (gint i = 0; passes && i < (gint) self->sizes.luma; i++) {
    gint x = i % self->grid.luma_pitch - OCL_LUMA_BORDER;
    gint y = i / self->grid.luma_pitch - OCL_LUMA_BORDER;

    passes = ocl_check_value (luma[i],
        paint_pan (CLAMP (x, 0, WIDTH - 1), CLAMP (y, 0, HEIGHT - 1), 0, &index), 0, error,
        "the luma at %d,%d", x, y);
  }
  return passes;
}

/* Gives interval @index the motion (@u, PAN_STEP_Y) by way of a flow's result. */
static gboolean
check_motion (OclCheckInterval *self, guint index, gint u, GError **error)
{
  OclAccount *account = ocl_stream_get_account (self->stream);
  OclFlowFit fit = { .cells = ocl_plane_make (self->grid.tile_columns, self->grid.tile_rows),
    .scale = OCL_TILE / OCL_FLOW_CELL };
  gsize fit_size =
      ocl_plane_get_size (fit.cells, sizeof (gfloat) * OCL_FLOW_DIRECTIONS * OCL_FIT_CHANNELS);
  g_autofree gfloat *fit_values = g_malloc0 (fit_size), *values = g_malloc (self->sizes.vectors);
  const gfloat right[4] = { (gfloat) u, PAN_STEP_Y, (gfloat) -u, -PAN_STEP_Y };

  for (gsize i = 0; i < self->sizes.vectors / sizeof (gfloat); i++)
    values[i] = right[i % 2];
  for (gint y = fit.cells.height; y < 2 * fit.cells.height; y++) {
    gfloat *row = fit_values + OCL_PLANE_MARGIN + (gsize) y * OCL_FIT_CHANNELS * fit.cells.pitch;

    for (gint x = 0; x < fit.cells.width; x++) {
      row[OCL_FIT_U * fit.cells.pitch + x] = right[0] / (gfloat) fit.scale;
      row[OCL_FIT_V * fit.cells.pitch + x] = right[1] / (gfloat) fit.scale;
    }
  }

  g_autoptr (OclBuffer) cells = ocl_buffer_new (account, "fit", fit_size, fit_values, error);
  g_autoptr (OclBuffer) vectors = cells != NULL
      ? ocl_buffer_new (account, "vectors", self->sizes.vectors, values, error)
      : NULL;
  if (vectors == NULL)
    return FALSE;
  fit.buffer = cells;
  ocl_interpolation_stages_motion (self->stages, vectors, &fit, self->interval.motions[index]);

  g_autofree gfloat *motion = download (self, self->interval.motions[index], error);
  gboolean passes = motion != NULL;
  for (guint i = 0; passes && i < self->sizes.motion / sizeof (gfloat); i++)
    passes = ocl_check_value (motion[i], right[i % 4], 1e-4, error, "the motion of cell %u", i / 4);
  return passes;
}

static gboolean
check_overlay (OclCheckInterval *self, GError **error)
{
  ocl_interpolation_stages_overlay (self->stages, &self->interval);

  g_autofree guint8 *overlay = download (self, self->interval.overlay, error);
  gint pitch = (self->grid.tile_columns + 2) * OCL_TILE;
  gboolean passes = overlay != NULL;

  for (gint i = 0; passes && i < pitch * HEIGHT; i++) {
    gint x = i % pitch - OCL_TILE, y = i / pitch;

    passes = ocl_check_value (overlay[i / OCL_TILE] >> i % OCL_TILE & 1, is_in (&caption, x, y), 0,
        error, "the overlay at %d,%d", x, y);
  }
  return passes;
}

static gboolean
check_repairs (OclCheckInterval *self, gboolean is_needed, GError **error)
{
  const gint u = pan_x[2] - pan_x[1], right[4] = { u, PAN_STEP_Y, -u, -PAN_STEP_Y };

  ocl_interpolation_stages_repair (self->stages, &self->interval);

  g_autofree gfloat *repairs = download (self, self->interval.repairs, error);
  gint columns = self->grid.tile_columns;
  gboolean passes = repairs != NULL;

  for (gint i = 0; passes && i < 4 * columns * self->grid.tile_rows; i++) {
    if (is_in (&inner, i / 4 % columns, i / 4 / columns))
      passes = ocl_check_value (repairs[i], is_needed ? (gfloat) right[i % 4] : OCL_NO_REPAIR, 1e-4,
          error, "the repair of tile %d", i / 4);
  }
  return passes;
}

/* The best path must pass the new frame when the pan is at @halfway. */
static gboolean
check_paths (
    OclCheckInterval *self, const OclInterpolationTime *time, gdouble halfway, GError **error)
{
  ocl_interpolation_stages_hypotheses (self->stages, &self->interval, time);

  g_autofree OclHypotheses *corners = download (self, self->interval.hypotheses, error);
  gint columns = self->grid.tile_columns + 1;
  gboolean passes = corners != NULL;

  for (gint i = 0; passes && i < 2 * columns * (self->grid.tile_rows + 1); i++) {
    gint side = i % 2, corner = i / 2;
    const OclFrameHypotheses *best = &corners[corner].frames[side];

    if (is_in (&inner, corner % columns, corner / columns))
      passes = ocl_check_value (
                   best->weights[0], 0.46, 0.041, error, "the weight at corner %d", corner) &&
          ocl_check_value ((best->offsets[0] & 0xffff) - OCL_OFFSET_ZERO,
              OCL_OFFSET_ONE * (pan_x[1 + side] - halfway), 1, error, "x at corner %d", corner) &&
          ocl_check_value ((best->offsets[0] >> 16) - OCL_OFFSET_ZERO,
              OCL_OFFSET_ONE * PAN_STEP_Y * (side - 0.5), 0, error, "y at corner %d", corner);
  }
  return passes;
}

gboolean
ocl_check_hypotheses (OclStream *stream, const gchar *defines, GError **error)
{
  const OclInterpolationTime bent = ocl_interpolation_time_make (0.5, 1, 1);
  const OclInterpolationTime straight = ocl_interpolation_time_make (0.5, 0, 0);
  g_autoptr (OclCheckInterval) self = ocl_check_interval_new (stream, WIDTH, HEIGHT, error);
  gboolean passes = self != NULL;

  for (gint i = 0; passes && i < 4; i++) {
    passes = check_luma (self, i, error) &&
        (i == 0 || check_motion (self, i - 1, pan_x[i] - pan_x[i - 1], error));
  }
  /* Then the flow is wrong by a step of the repair's lattice. */
  return passes && check_overlay (self, error) && check_repairs (self, FALSE, error) &&
      check_paths (self, &bent, PAN_HALFWAY, error) &&
      check_motion (self, 1, pan_x[2] - pan_x[1] - 8, error) && check_repairs (self, TRUE, error) &&
      check_paths (self, &straight, (pan_x[1] + pan_x[2]) / 2.0, error);
}

/* Corners share offsets, as they do in smooth motion, and some entries are unused. */
static void
draw_hypotheses (OclFrameHypotheses *frames, gsize count, GRand *rand)
{
  gint offsets[8] = { OCL_OFFSET_STILL };

  for (guint i = 1; i < G_N_ELEMENTS (offsets); i++)
    offsets[i] = OCL_OFFSET_STILL + g_rand_int_range (rand, -200, 200) +
        g_rand_int_range (rand, -80, 80) * 0x10000;
  for (gsize i = 0; i < count; i++) {
    for (guint k = 0; k < OCL_MAX_HYPOTHESES; k++) {
      frames[i].offsets[k] = offsets[g_rand_int_range (rand, 0, G_N_ELEMENTS (offsets))];
      frames[i].weights[k] =
          (gfloat) fmax (g_rand_double_range (rand, k == 0 ? 0.1 : -0.3, 0.2), 0);
    }
  }
}

gboolean
ocl_check_compensation (OclCheckInterval *self, const OclTexelFrame frames[2],
    const guint8 *const data[2], const OclTexelFrame *target, GError **error)
{
  const OclInterpolationTime time = { .phase = 0.25f };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree OclHypotheses *hypotheses = g_malloc (self->sizes.hypotheses);
  g_autofree guint8 *overlay = g_malloc0 (self->sizes.overlay);
  gint pitch = self->grid.tile_columns + 2;

  draw_hypotheses ((OclFrameHypotheses *) hypotheses,
      self->sizes.hypotheses / sizeof (OclFrameHypotheses), rand);
  for (gint y = 0; y < MIN (self->grid.height, OCL_TILE); y++) {
    for (gint x = 1; x < pitch - 1; x += 3)
      overlay[y * pitch + x] = (guint8) g_rand_int (rand);
  }
  ocl_stream_write (self->stream, self->interval.hypotheses, 0, hypotheses, self->sizes.hypotheses);
  ocl_stream_write (self->stream, self->interval.overlay, 0, overlay, self->sizes.overlay);
  ocl_interpolation_stages_compensate (
      self->stages, &self->interval, &time, &frames[0], &frames[1], target);

  g_autofree guint8 *result = download (self, target->buffer, error);
  const ReferenceCompensation input = { self->grid, hypotheses, overlay, time.phase,
    { &frames[0], &frames[1] }, { data[0], data[1] } };

  /* Half a code for rounding, and room for floats. */
  return result != NULL &&
      ocl_check_value (reference_compensate_get_error (&input, result, target), 0,
          0.5 + ldexp (3e-5, MAX (target->planes[0].sample.depth, 8)), error,
          "the error of compensating %d channels", target->planes[0].channels);
}
