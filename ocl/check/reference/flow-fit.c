/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/reference/flow.h"

#include "kernels/flow/tuning.h"

#include <math.h>

#define TABLE static const G_GNUC_UNUSED
#include "kernels/flow/trained.h"

#define RAYS 8
#define RAY_STEPS 6

typedef struct
{
  const ReferenceFlow *flow;
  gint x, y, direction;
} Cell;

typedef struct
{
  gint x, y;
  gdouble weight, vector[2];
} Tap;

/* As in the kernels: the fit chooses between motions, and may choose otherwise by exact weights. */
static gdouble
rough_inverse (gdouble value)
{
  gfloat guess = (gfloat) value;
  guint32 bits;

  memcpy (&bits, &guess, sizeof bits);
  bits = 0x7ef311c7 - bits;
  memcpy (&guess, &bits, sizeof bits);
  return guess * (2 - value * guess);
}

static gdouble
get_sample (const Cell *cell, gint channel, const Tap *tap)
{
  return cell->flow->samples[reference_cell_index (cell->flow->level.cells, OCL_SAMPLE_CHANNELS,
      channel, cell->direction, cell->x + tap->x, cell->y + tap->y)];
}

static gdouble
get_own (const Cell *cell, gint channel)
{
  return get_sample (cell, channel, &(Tap){ 0 });
}

/* Sets all but the weight. FALSE if the tap lies outside the picture. */
static gboolean
find_tap (const Cell *cell, gint ray, gint step, Tap *tap)
{
  static const Tap rays[2][RAY_STEPS] = {
    { { 1, 0 }, { 2, 0 }, { 3, 1 }, { 5, 1 }, { 9, -1 }, { 16, 3 } },
    { { 1, 1 }, { 2, 2 }, { 2, 3 }, { 3, 5 }, { 7, 6 }, { 8, 14 } },
  };
  OclPlane cells = cell->flow->level.cells;

  *tap = rays[ray % 2][step];
  for (gint turn = 0; turn < ray / 2; turn++)
    *tap = (Tap){ -tap->y, tap->x };
  tap->vector[0] = get_sample (cell, OCL_SAMPLE_U, tap);
  tap->vector[1] = get_sample (cell, OCL_SAMPLE_V, tap);
  return (guint) (cell->x + tap->x) < (guint) cells.width &&
      (guint) (cell->y + tap->y) < (guint) cells.height;
}

static gdouble
get_departure (const Cell *cell, gdouble u, gdouble v)
{
  return 1 +
      get_own (cell, OCL_SAMPLE_BACKGROUND_BIAS) *
      (fabs (u - get_own (cell, OCL_SAMPLE_BACKGROUND_U)) +
          fabs (v - get_own (cell, OCL_SAMPLE_BACKGROUND_V)));
}

/* How well a sample suits what the cell looks for. */
static gdouble
get_affinity (const Cell *cell, const Tap *tap)
{
  gdouble u = get_own (cell, OCL_SAMPLE_PRIOR_U), v = get_own (cell, OCL_SAMPLE_PRIOR_V);
  gdouble contrast = get_sample (cell, OCL_SAMPLE_LUMA, tap) - get_own (cell, OCL_SAMPLE_LUMA);
  gdouble key = get_sample (cell, OCL_SAMPLE_KEY, tap) - get_own (cell, OCL_SAMPLE_KEY);
  gdouble departure = get_departure (cell, tap->vector[0], tap->vector[1]);
  gdouble stray = fabs (tap->vector[0] - u) + fabs (tap->vector[1] - v);

  return pow (get_departure (cell, u, v), 2) *
      rough_inverse (departure * departure * (1 + get_own (cell, OCL_SAMPLE_PRIOR_BIAS) * stray) *
          (1 + get_own (cell, OCL_SAMPLE_LUMA_BIAS) * contrast * contrast + key * key));
}

/* Appends the taps on all rays, and returns the gain. */
static gdouble
cast_rays (const Cell *cell, GArray *taps)
{
  gdouble luma = GAIN_ANCHOR, matched_luma = GAIN_ANCHOR;

  for (gint ray = 0; ray < RAYS; ray++) {
    gdouble clear = 1;
    Tap tap;

    for (gint i = 0; i < RAY_STEPS; i += cell->flow->level.ray_stride) {
      if (!find_tap (cell, ray, i, &tap))
        continue;

      gdouble visible = clear * get_sample (cell, OCL_SAMPLE_VOTE, &tap);
      tap.weight = visible * tap_weights[ray % 2 * RAY_STEPS + i] * get_affinity (cell, &tap);
      g_array_append_val (taps, tap);
      luma += visible * get_sample (cell, OCL_SAMPLE_LUMA, &tap);
      matched_luma += visible * get_sample (cell, OCL_SAMPLE_MATCHED_LUMA, &tap);
      clear *= 1 - get_sample (cell, OCL_SAMPLE_OPACITY, &tap);
    }
  }
  return luma / matched_luma;
}

static gdouble
get_determinant (gdouble m[3][3])
{
  gdouble sum = 0;

  for (gint i = 0; i < 3; i++)
    sum +=
        m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
  return sum;
}

/* @model has the value and two slopes of u and v. */
static gdouble
get_agreement (const Tap *tap, gdouble model[2][3], gdouble scale, gdouble growth)
{
  gdouble miss = 0, limit = pow (scale + growth * (abs (tap->x) + abs (tap->y)), 2);

  for (gint c = 0; c < 2; c++)
    miss += pow (tap->vector[c] - model[c][0] - model[c][1] * tap->x - model[c][2] * tap->y, 2);
  return pow (limit * rough_inverse (limit + miss), 2);
}

/* One round of reweighted least squares. */
static void
refit (const GArray *taps, gdouble model[2][3], gdouble scale, gdouble growth)
{
  gdouble normal[3][3] = { { 1e-7 } },
          right[2][3] = { { 1e-7 * model[0][0] }, { 1e-7 * model[1][0] } };

  for (guint t = 0; t < taps->len; t++) {
    const Tap *tap = &g_array_index (taps, Tap, t);
    gdouble basis[] = { 1, tap->x, tap->y };
    gdouble weight = tap->weight * get_agreement (tap, model, scale, growth);

    for (gint i = 0; i < 9; i++)
      normal[i / 3][i % 3] += weight * basis[i / 3] * basis[i % 3];
    for (gint i = 0; i < 6; i++)
      right[i / 3][i % 3] += weight * tap->vector[i / 3] * basis[i % 3];
  }
  normal[1][1] += SLOPE_RIDGE * normal[0][0] + SLOPE_FLOOR;
  normal[2][2] += SLOPE_RIDGE * normal[0][0] + SLOPE_FLOOR;

  /* Cramer's rule. */
  for (gint i = 0; i < 6; i++) {
    gdouble replaced[3][3];
    memcpy (replaced, normal, sizeof replaced);
    memcpy (replaced[i % 3], right[i / 3], sizeof right[0]);
    model[i / 3][i % 3] = get_determinant (replaced) / get_determinant (normal);
  }
}

static gdouble
get_support (const Cell *cell, gdouble model[2][3])
{
  gdouble total = HALF_SUPPORT, agreeing = 0;
  Tap tap;

  for (gint ray = 0; ray < RAYS; ray++) {
    for (gint step = 0; step <= 2; step += 2) {
      if (!find_tap (cell, ray, step, &tap))
        continue;

      gdouble weight = get_sample (cell, OCL_SAMPLE_WEIGHT, &tap) * (step > 0 ? FAR_SUPPORT : 1);
      total += weight;
      agreeing += weight * get_agreement (&tap, model, SUPPORT_MISS, SUPPORT_MISS_GROWTH);
    }
  }
  return agreeing / total;
}

void
reference_flow_fit (const ReferenceFlow *flow, gint x, gint row, gdouble *fit)
{
  Cell cell = { flow, x, row % flow->level.cells.height, row / flow->level.cells.height };
  g_autoptr (GArray) taps = g_array_new (FALSE, FALSE, sizeof (Tap));
  gdouble vote = get_own (&cell, OCL_SAMPLE_VOTE),
          tolerance = get_own (&cell, OCL_SAMPLE_TOLERANCE);
  gdouble reach = MAX (flow->level.pixels.width, flow->level.pixels.height);
  gdouble model[2][3] = { { 0 } }, total = 0;
  Tap centre[] = {
    { 0, 0, vote * get_own (&cell, OCL_SAMPLE_START_WEIGHT),
        { get_own (&cell, OCL_SAMPLE_U), get_own (&cell, OCL_SAMPLE_V) } },
    { 0, 0, get_own (&cell, OCL_SAMPLE_PRIOR_WEIGHT),
        { get_own (&cell, OCL_SAMPLE_PRIOR_U), get_own (&cell, OCL_SAMPLE_PRIOR_V) } },
    { 0, 0, get_own (&cell, OCL_SAMPLE_BACKGROUND_WEIGHT),
        { get_own (&cell, OCL_SAMPLE_BACKGROUND_U), get_own (&cell, OCL_SAMPLE_BACKGROUND_V) } },
  };

  g_array_append_vals (taps, centre, G_N_ELEMENTS (centre));
  fit[OCL_FIT_GAIN] = cast_rays (&cell, taps);
  for (guint t = 0; t < taps->len; t++)
    total += g_array_index (taps, Tap, t).weight;
  for (guint i = 0; i < 2 * taps->len; i++)
    model[i % 2][0] += g_array_index (taps, Tap, i / 2).weight *
        g_array_index (taps, Tap, i / 2).vector[i % 2] / total;

  g_array_index (taps, Tap, 0).weight = OWN_WEIGHT * vote;
  for (gint round = 0; round < FIT_ROUNDS; round++)
    refit (taps, model, tolerance * miss_scales[round], tolerance * miss_growths[round]);

  fit[OCL_FIT_U] = CLAMP (model[0][0], -reach, reach);
  fit[OCL_FIT_V] = CLAMP (model[1][0], -reach, reach);
  fit[OCL_FIT_SUPPORT] = get_support (&cell, model);
}
