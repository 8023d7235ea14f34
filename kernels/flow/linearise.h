/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets up the linear system whose solution improves the field: the picture's gradient should be the
 * same at both ends of a vector, and neighbours should move alike unless an edge parts them. Both
 * wishes are robust, as weights taken from the present field. A work-item has a span of one row. */
#include "kernels/flow/level.h"
#include "kernels/flow/resample.h"
#include "kernels/flow/tuning.h"

/* A picture's value and derivatives at a pixel. */
typedef struct
{
  floats value, x, y, xx, xy, yy;
} Jet;

/* @around is the 3x3 neighbourhood, row by row. */
INLINE Jet
jet_of (const floats *around)
{
  Jet jet = { around[4], 0.5f * (around[5] - around[3]), 0.5f * (around[7] - around[1]),
    around[3] + around[5] - 2.0f * around[4],
    0.25f * (around[0] + around[8] - around[2] - around[6]),
    around[1] + around[7] - 2.0f * around[4] };

  return jet;
}

/* The quadratic that the data adds: its matrix, and its slope at the present vector. */
typedef struct
{
  floats uu, uv, vv, u, v;
} Quadratic;

/* Adds the wish that du * @along_u + dv * @along_v + @miss be zero. */
INLINE void
add_wish (Quadratic *sum, floats weight, floats along_u, floats along_v, floats miss)
{
  floats u = weight * along_u, v = weight * along_v;

  sum->uu += u * along_u;
  sum->uv += u * along_v;
  sum->vv += v * along_v;
  sum->u += u * miss;
  sum->v += v * miss;
}

/* The link between a pixel and a neighbour that differs by so much. It is the same from both ends.
 */
INLINE floats
link_weight (floats du, floats dv, floats contrast)
{
  floats edge =
      EDGE_FLOOR + rough_inverse (1.0f + contrast * contrast * (1.0f / (EDGE_SCALE * EDGE_SCALE)));

  return edge * rough_inverse_root (du * du + dv * dv + SMOOTH_KNEE * SMOOTH_KNEE);
}

kernel void
flow_linearise (global const ushort *source, global const float *warped, global const float *field,
    global const float *fit, global float *system, OclFlowLevel level)
{
  int item = get_global_id (0), y = get_global_id (1);
  OclPlane pixels = level.pixels;
  int pitch = pixels.pitch;

  if (y >= pixels.height)
    return;

  FOR_SPAN (x, item, pixels.width, LANES) {
    floats own[9], other[9], darkest = 0.0f;

    UNROLL
    for (int i = 0; i < 9; i++) {
      int index = plane_nearest_row (pixels, 1, y + i / 3 - 1) + x + i % 3 - 1;
      own[i] = load_luma (source + index);
      other[i] = load_floats (warped + index);
      darkest = lesser (darkest, other[i]);
    }

    Footprint around = footprint_at (level.cells, OCL_FIT_CHANNELS, 1.0f / OCL_FLOW_CELL, x, y);
    floats gain = resample (fit + OCL_FIT_GAIN * level.cells.pitch, &around);

    ints column = count_from (x);
    ints usable = (darkest >= 0.0f) & (column > 0) &
        (column < (y > 0 && y < pixels.height - 1 ? pixels.width - 1 : 0));
    floats trust = usable ? (floats) 1.0f : 0.0f;
    Jet a = jet_of (own), b = jet_of (other);
    Jet mean = { 0.0f, 0.5f * (gain * b.x + a.x), 0.5f * (gain * b.y + a.y),
      0.5f * (gain * b.xx + a.xx), 0.5f * (gain * b.xy + a.xy), 0.5f * (gain * b.yy + a.yy) };
    floats miss = gain * b.value - a.value, miss_x = gain * b.x - a.x, miss_y = gain * b.y - a.y;

    /* Dividing by the contrast turns each miss into pixels. */
    floats per_x =
        rough_inverse (mean.xx * mean.xx + mean.xy * mean.xy + NOISE_LEVEL * NOISE_LEVEL);
    floats per_y =
        rough_inverse (mean.xy * mean.xy + mean.yy * mean.yy + NOISE_LEVEL * NOISE_LEVEL);
    floats per = rough_inverse (mean.x * mean.x + mean.y * mean.y + NOISE_LEVEL * NOISE_LEVEL);
    floats weight = trust *
        rough_inverse_root (
            per_x * miss_x * miss_x + per_y * miss_y * miss_y + DATA_KNEE * DATA_KNEE);
    Quadratic data = { ANCHOR, 0.0f, ANCHOR, 0.0f, 0.0f };
    add_wish (&data, weight * per_x, mean.xx, mean.xy, miss_x);
    add_wish (&data, weight * per_y, mean.xy, mean.yy, miss_y);
    add_wish (&data,
        LUMA_WEIGHT * trust * per * rough_inverse_root (per * miss * miss + DATA_KNEE * DATA_KNEE),
        mean.x, mean.y, miss);

    global const float *here = field + plane_row (pixels, OCL_FIELD_CHANNELS, y) + x;
    global const float *above = field + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y - 1) + x;
    global const float *below = field + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y + 1) + x;
    floats u = load_floats (here), v = load_floats (here + pitch);
    floats left = column > 0 ? link_weight (load_floats (here - 1) - u,
                                   load_floats (here + pitch - 1) - v, own[3] - own[4])
                             : 0.0f;
    floats right = column < pixels.width - 1
        ? link_weight (
              load_floats (here + 1) - u, load_floats (here + pitch + 1) - v, own[5] - own[4])
        : 0.0f;
    floats up = y > 0
        ? link_weight (load_floats (above) - u, load_floats (above + pitch) - v, own[1] - own[4])
        : 0.0f;
    floats down = y < pixels.height - 1
        ? link_weight (load_floats (below) - u, load_floats (below + pitch) - v, own[7] - own[4])
        : 0.0f;
    floats links = (left + right) + (up + down);
    floats uu = data.uu + links, vv = data.vv + links;
    floats scale = inverse (uu * vv - data.uv * data.uv);

    global float *at = system + plane_row (pixels, OCL_SYSTEM_CHANNELS, y) + x;
    store_floats (at + OCL_SYSTEM_M_UU * pitch, vv * scale);
    store_floats (at + OCL_SYSTEM_M_UV * pitch, 0.0f - data.uv * scale);
    store_floats (at + OCL_SYSTEM_M_VV * pitch, uu * scale);
    store_floats (at + OCL_SYSTEM_T_U * pitch, data.uu * u + data.uv * v - data.u);
    store_floats (at + OCL_SYSTEM_T_V * pitch, data.uv * u + data.vv * v - data.v);
    store_floats (at + OCL_SYSTEM_LINK_RIGHT * pitch, right);
    store_floats (at + OCL_SYSTEM_LINK_DOWN * pitch, down);
    store_row_floats (at - x + OCL_SYSTEM_MISS * pitch, x, pixels.width,
        other[4] < 0.0f ? UNSEEN_MISS * UNSEEN_MISS : miss * miss);
  }
}
