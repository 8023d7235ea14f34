/* Fits an affine motion to the samples around each cell, robustly, and keeps its value at the cell.
 * That drops stray matches, and carries a surface's motion into its holes and out of the frame.
 * A work-item has a span of one row of cells, in one direction.
 *
 * The samples lie on rays from the cell. Each hides those behind it by its weight, so the fit is
 * local among good matches and reaches far across a hole. */
#include "kernels/flow/level.h"
#include "kernels/flow/prior.h"

#define RAYS 8
#define RAY_STEPS 6
#define TAPS (RAYS * RAY_STEPS)

/* The share of a ray that a sample of full weight stops. */
#define OPACITY 0.45f
/* The difference in luma that halves a sample's weight. */
#define LUMA_SCALE 20.0f
/* The cell's own sample, against one next to it. */
#define OWN_WEIGHT 2.0f
/* The prior's weight: it decides only where there is nothing else. */
#define PRIOR_WEIGHT 0.005f
/* The miss in pixels that quarters a sample's weight, and its growth per cell of distance. */
#define MISS_SCALE 0.6f
#define MISS_GROWTH 0.3f
/* Pulls slopes towards zero: in squared cells, per unit of weight. */
#define SLOPE_RIDGE 0.05f
#define SLOPE_FLOOR 0.01f
#define FALLOFF 0.1f
#define MEDIAN_ROUNDS 1
#define AFFINE_ROUNDS 2
#define HALF_SUPPORT 1.0f
#define REST_WEIGHT 0.25f

typedef struct
{
  int x, y;
} Tap;

INLINE Tap
tap_at (int index)
{
/* The first quarter of the taps, along a side and a diagonal; the rest are these turned by right
 * angles. The rays bend so that far taps cover the angles between them. */
const int ray_x[2 * RAY_STEPS] = { 1, 2, 3, 5, 9, 16, 1, 2, 2, 3, 7, 8 };
const int ray_y[2 * RAY_STEPS] = { 0, 0, 1, 1, -1, 3, 1, 2, 3, 5, 6, 14 };
  int turns = index / (2 * RAY_STEPS), x = ray_x[index % (2 * RAY_STEPS)], y = ray_y[index % (2 * RAY_STEPS)];
  Tap tap = { turns & 1 ? -y : x, turns & 1 ? x : y };

  if (turns & 2) {
    tap.x = -tap.x;
    tap.y = -tap.y;
  }
  return tap;
}

/* Motion around a cell: its value there, and its change per cell. */
typedef struct
{
  floats u, ux, uy, v, vx, vy;
} Affine;

/* Weighted sums over samples of 1, their offsets, their vectors, and the products of those. */
typedef struct
{
  floats one, x, y, xx, xy, yy, u, ux, uy, v, vx, vy;
} Moments;

INLINE void
add_moments (Moments *sums, floats weight, float x, float y, floats u, floats v)
{
  floats wx = weight * x, wy = weight * y;

  sums->one += weight;
  sums->x += wx;
  sums->y += wy;
  sums->xx += wx * x;
  sums->xy += wx * y;
  sums->yy += wy * y;
  sums->u += weight * u;
  sums->ux += wx * u;
  sums->uy += wy * u;
  sums->v += weight * v;
  sums->vx += wx * v;
  sums->vy += wy * v;
}

/* Adds the least-squares fit of what @model missed. */
INLINE void
improve_model (Affine *model, const Moments *sums)
{
  floats share = inverse (sums->one), ridge = SLOPE_RIDGE + SLOPE_FLOOR * share;
  floats x = sums->x * share, y = sums->y * share, u = sums->u * share, v = sums->v * share;
  floats xx = sums->xx * share - x * x + ridge, yy = sums->yy * share - y * y + ridge;
  floats xy = sums->xy * share - x * y;
  floats ux = sums->ux * share - u * x - ridge * model->ux, uy = sums->uy * share - u * y - ridge * model->uy;
  floats vx = sums->vx * share - v * x - ridge * model->vx, vy = sums->vy * share - v * y - ridge * model->vy;
  floats scale = inverse (xx * yy - xy * xy);
  floats dux = (yy * ux - xy * uy) * scale, duy = (xx * uy - xy * ux) * scale;
  floats dvx = (yy * vx - xy * vy) * scale, dvy = (xx * vy - xy * vx) * scale;

  model->u += u - dux * x - duy * y;
  model->v += v - dvx * x - dvy * y;
  model->ux += dux;
  model->uy += duy;
  model->vx += dvx;
  model->vy += dvy;
}

/* 1 for a sample that the model explains, falling quickly with the miss. */
INLINE floats
agreement (floats miss_u, floats miss_v, float distance)
{
  float scale = MISS_SCALE + MISS_GROWTH * distance;
  floats share = scale * scale * rough_inverse (scale * scale + miss_u * miss_u + miss_v * miss_v);

  return share * share;
}

/* One step towards a weighted geometric median. */
INLINE void
add_to_median (Moments *sums, floats weight, floats miss_u, floats miss_v)
{
  weight *= rough_inverse (0.5f + magnitude (miss_u) + magnitude (miss_v));
  sums->one += weight;
  sums->u += weight * miss_u;
  sums->v += weight * miss_v;
}

kernel void
flow_fit (global const float *samples, global float *fit, OclFlowLevel level)
{
  int item = get_global_id (0), row = get_global_id (1);
  OclPlane cells = level.cells;
  int pitch = cells.pitch, y = row >= cells.height ? row - cells.height : row;

  if (row >= OCL_FLOW_DIRECTIONS * cells.height)
    return;

  global float *fit_row = fit + plane_row (cells, OCL_FIT_CHANNELS, row);
  FOR_SPAN (x, item, cells.width, LANES) {
    global const float *own = samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row) + x;
    floats own_u = load_floats (own + OCL_SAMPLE_U * pitch), own_v = load_floats (own + OCL_SAMPLE_V * pitch);
    floats own_weight = load_floats (own + OCL_SAMPLE_WEIGHT * pitch);
    floats luma = load_floats (own + OCL_SAMPLE_LUMA * pitch);
    floats prior_u = load_floats (own + OCL_SAMPLE_PRIOR_U * pitch);
    floats prior_v = load_floats (own + OCL_SAMPLE_PRIOR_V * pitch);
    floats prior_weight = is_at_rest ( prior_u, prior_v) ? (floats) REST_WEIGHT : PRIOR_WEIGHT;
 floats weights[TAPS], us[TAPS], vs[TAPS];
    floats total = OWN_WEIGHT * own_weight + PRIOR_WEIGHT;
    floats sum_u = OWN_WEIGHT * own_weight * own_u + PRIOR_WEIGHT * prior_u;
    floats sum_v = OWN_WEIGHT * own_weight * own_v + PRIOR_WEIGHT * prior_v;
    floats brightness = 1.0f, matched_brightness = 1.0f, clear = 1.0f;

    for (int i = 0; i < TAPS; i++) {
      Tap tap = tap_at (i);
      int inside = y + tap.y >= 0 && y + tap.y < cells.height;
      global const float *at = own + (inside ? tap.y : 0) * OCL_SAMPLE_CHANNELS * pitch + tap.x;
      ints column = count_from (x + tap.x);
      ints usable = (column >= 0) & (column < (inside ? cells.width : 0));
      floats weight = usable ? load_floats (at + OCL_SAMPLE_WEIGHT * pitch) : 0.0f;
      floats tap_luma = load_floats (at + OCL_SAMPLE_LUMA * pitch), contrast = tap_luma - luma;
      float distance = (float) (max (tap.x, -tap.x) + max (tap.y, -tap.y));

      if (i % RAY_STEPS == 0)
        clear = 1.0f;
      floats seen = weight * clear;
      clear -= OPACITY * seen;
      brightness += seen * tap_luma;
      matched_brightness += seen * load_floats (at + OCL_SAMPLE_MATCHED_LUMA * pitch);
      weights[i] = seen * rough_inverse ((1.0f + contrast * contrast * (1.0f / (LUMA_SCALE * LUMA_SCALE))) * (1.0f + FALLOFF * (distance - 1.0f)));
      us[i] = load_floats (at + OCL_SAMPLE_U * pitch);
      vs[i] = load_floats (at + OCL_SAMPLE_V * pitch);
      total += weights[i];
      sum_u += weights[i] * us[i];
      sum_v += weights[i] * vs[i];
    }

    Affine model = { sum_u * inverse (total), 0.0f, 0.0f, sum_v * inverse (total), 0.0f, 0.0f };
    for (int round = 0; round < MEDIAN_ROUNDS; round++) {
      Moments sums = { 0.0f };

      add_to_median (&sums, OWN_WEIGHT * own_weight, own_u - model.u, own_v - model.v);
      add_to_median (&sums, PRIOR_WEIGHT, prior_u - model.u, prior_v - model.v);
      for (int i = 0; i < TAPS; i++)
        add_to_median (&sums, weights[i], us[i] - model.u, vs[i] - model.v);
      model.u += sums.u * inverse (sums.one);
      model.v += sums.v * inverse (sums.one);
    }

    floats support = 0.0f;
    for (int round = 0; round < AFFINE_ROUNDS; round++) {
      Moments sums = { 0.0f };
      floats miss_u = own_u - model.u, miss_v = own_v - model.v;

      add_moments (&sums, OWN_WEIGHT * own_weight * agreement (miss_u, miss_v, 0.0f), 0.0f, 0.0f, miss_u, miss_v);
      miss_u = prior_u - model.u;
      miss_v = prior_v - model.v;
      floats prior_share = prior_weight * (agreement (miss_u, miss_v, 0.0f) + 1e-6f);
add_moments (&sums, prior_share, 0.0f, 0.0f, miss_u, miss_v);
      for (int i = 0; i < TAPS; i++) {
        Tap tap = tap_at (i);
        float dx = (float) tap.x, dy = (float) tap.y;
        float distance = (float) (max (tap.x, -tap.x) + max (tap.y, -tap.y));

        miss_u = us[i] - (model.u + model.ux * dx + model.uy * dy);
        miss_v = vs[i] - (model.v + model.vx * dx + model.vy * dy);
        add_moments (&sums, weights[i] * agreement (miss_u, miss_v, distance), dx, dy, miss_u, miss_v);
      }
      improve_model (&model, &sums);
      support = sums.one - prior_share;
    }

    float reach = (float) max (level.pixels.width, level.pixels.height);
    
    store_floats (fit_row + OCL_FIT_U * pitch + x, limit (model.u, -reach, reach));
    store_floats (fit_row + OCL_FIT_V * pitch + x, limit (model.v, -reach, reach));
    store_floats (fit_row + OCL_FIT_SUPPORT * pitch + x, support * inverse (total + HALF_SUPPORT));
    store_floats (fit_row + OCL_FIT_GAIN * pitch + x,
        1.0f + (brightness - matched_brightness) * inverse (matched_brightness));
    
  }
  for (int c = 0; c < OCL_FIT_CHANNELS; c++)
    FILL_APRON (fit_row + c * pitch, item, cells.width);
}
