/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One refinement on one tile per work-item. Warping, linearising and each step of the solver follow
 * one row behind each other, so the few rows in use stay in the cache.
 *
 * A row is cut into strips of two vectors. The solver keeps a strip's even columns in one and its
 * odd columns in the other, so that a step fills its lanes. Strips that sleep are passed over. */
#include "kernels/flow/linearise.h"
#include "kernels/flow/warp.h"

#define HALO OCL_FLOW_SOLVER_STEPS
#define STRIP_WIDTH (2 * LANES)
#define STRIPS (OCL_FLOW_CPU_REGION_WIDTH / STRIP_WIDTH)

/* How many rows are in use at once. */
#define PICTURE_ROWS 3
#define FIELD_ROWS (OCL_FLOW_SOLVER_STEPS + 2)
#define CELL_ROWS 4

/* Rows that are read one element to the side have a vector of zeros before and after them. */
typedef struct
{
  floats luma[2 * STRIPS + 2], warped[2 * STRIPS + 2], right[2 * STRIPS + 2], up[2 * STRIPS + 2];
} PictureRow;

typedef struct
{
  floats u[STRIPS + 2], v[STRIPS + 2];
} HalfRow;

typedef struct
{
  char is_awake[STRIPS]; /* a cell of the strip is */
  char is_near[STRIPS]; /* or one beside it */
  int any_awake, any_near;
} CellRow;

typedef struct
{
  PictureRow pictures[PICTURE_ROWS];
  HalfRow field[FIELD_ROWS][2];
  Equation equations[OCL_FLOW_SOLVER_STEPS][2][STRIPS];
  CellRow cells[CELL_ROWS];
} Rows;

typedef struct
{
  const OclFlowLevel *level;
  global const ushort *source, *target;
  global const float *fit, *awake, *field;
  global float *next, *misses;
  int left, right, top, bottom;
  int first, strips; /* the first column with the halo, and the strips from there */
} Tile;

INLINE floats
even_lanes (floats early, floats late)
{
  floats lanes;

  lanes.lo = early.even;
  lanes.hi = late.even;
  return lanes;
}

INLINE floats
odd_lanes (floats early, floats late)
{
  floats lanes;

  lanes.lo = early.odd;
  lanes.hi = late.odd;
  return lanes;
}

/* The first or the second vector of a strip. */
INLINE floats
interleave (floats even, floats odd, int is_late)
{
  floats lanes;

  lanes.even = is_late ? even.hi : even.lo;
  lanes.odd = is_late ? odd.hi : odd.lo;
  return lanes;
}

/* The elements that lie @shift to the side of those in @vector. */
INLINE floats
beside (const floats *vector, int shift)
{
  return *(const stored_floats *) ((const float *) vector + shift);
}

INLINE int
nearest_line (const Tile *tile, int y)
{
  return min (max (y, 0), tile->level->pixels.height - 1);
}

INLINE const CellRow *
cells_of (const Rows *rows, const Tile *tile, int y)
{
  return &rows->cells[nearest_line (tile, y) / OCL_FLOW_CELL % CELL_ROWS];
}

INLINE void
clear_ends (Rows *rows, int strips)
{
  for (int side = 0; side < 2; side++) {
    for (int i = 0; i < PICTURE_ROWS; i++) {
      int end = side * (2 * strips + 1);

      rows->pictures[i].luma[end] = rows->pictures[i].warped[end] = 0.0f;
      rows->pictures[i].right[end] = 0.0f;
    }
    for (int i = 0; i < 2 * FIELD_ROWS; i++) {
      HalfRow *half_row = &rows->field[i / 2][i % 2];

      half_row->u[side * (strips + 1)] = half_row->v[side * (strips + 1)] = 0.0f;
    }
  }
}

INLINE void
survey_cells (Rows *rows, const Tile *tile, int cell_y)
{
  OclPlane cells = tile->level->cells;
  global const float *awake = tile->awake + plane_nearest_row (cells, 1, cell_y);
  CellRow *row = &rows->cells[cell_y % CELL_ROWS];

  row->any_awake = row->any_near = 0;
  for (int strip = 0; strip < tile->strips; strip++) {
    int first = (tile->first + strip * STRIP_WIDTH) / OCL_FLOW_CELL;
    int end = min (first + STRIP_WIDTH / OCL_FLOW_CELL, cells.width), is_awake = 0;

    for (int x = first; x < end; x++)
      is_awake |= awake[x] > 0.0f;
    row->is_awake[strip] = is_awake;
    row->is_near[strip] =
        is_awake || awake[max (first - 1, 0)] > 0.0f || awake[min (end, cells.width - 1)] > 0.0f;
    row->any_awake |= is_awake;
    row->any_near |= row->is_near[strip];
  }
}

/* A tile's rows are too short for a CPU to see the next one coming. */
INLINE void
fetch_ahead (const Tile *tile, int x, int y, Vector vector)
{
#ifdef OCL_NATIVE
  OclPlane pixels = tile->level->pixels;
  int ahead = plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y + 2) + x;
  int behind = plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y + 1 - HALO) + x;
  int to_y = y + 4 + to_ints (limit (vector.y, -1e4f, 1e4f))[0];
  int to_x = min (max (x + to_ints (limit (vector.x, -1e4f, 1e4f))[0], 0), pixels.width);

  for (int i = 0; i < STRIP_WIDTH; i += 16) {
    __builtin_prefetch (tile->field + ahead + i);
    __builtin_prefetch (tile->field + ahead + pixels.pitch + i);
    __builtin_prefetch (tile->next + behind + i);
    __builtin_prefetch (tile->next + behind + pixels.pitch + i);
    __builtin_prefetch (tile->misses + plane_row (pixels, 1, y) + x + i);
  }
  __builtin_prefetch (tile->source + plane_nearest_row (pixels, 1, y + 2) + x);
  __builtin_prefetch (tile->target + plane_nearest_row (pixels, 1, to_y) + to_x);
#endif
}

/* Takes in all of row @y that pixels which are awake will look at. */
INLINE void
warp_row (Rows *rows, const Tile *tile, int y)
{
  OclPlane pixels = tile->level->pixels;
  const CellRow *above = cells_of (rows, tile, y - 1), *below = cells_of (rows, tile, y + 1);
  global const ushort *luma = tile->source + plane_row (pixels, 1, y);
  global const ushort *luma_above = tile->source + plane_nearest_row (pixels, 1, y - 1);
  PictureRow *row = &rows->pictures[y % PICTURE_ROWS];
  HalfRow *halves = rows->field[y % FIELD_ROWS];

  for (int strip = 0; (above->any_near || below->any_near) && strip < tile->strips; strip++) {
    int left = tile->first + strip * STRIP_WIDTH;
    floats us[2], vs[2];

    if (!above->is_near[strip] && !below->is_near[strip])
      continue;
    fetch_ahead (tile, left, y, load_vector (tile->field, pixels, left, y));
    for (int i = 0; i < 2; i++) {
      int x = left + i * LANES, at = 1 + 2 * strip + i;
      Vector own = load_vector (tile->field, pixels, x, y);
      floats value = load_luma (luma + x);
      floats right = link_weight (
          own, load_vector (tile->field, pixels, x + 1, y), load_luma (luma + x + 1) - value);
      floats up = link_weight (
          load_vector (tile->field, pixels, x, y - 1), own, value - load_luma (luma_above + x));

      row->luma[at] = value;
      row->right[at] = count_from (x) < pixels.width - 1 ? right : 0.0f;
      row->up[at] = y > 0 ? up : 0.0f;
      row->warped[at] = warp_pixels (tile->target, pixels, x, y, own.x, own.y,
          pixels_are_awake (tile->awake, tile->level, x, y));
      us[i] = count_from (x) < pixels.width ? own.x : 0.0f;
      vs[i] = count_from (x) < pixels.width ? own.y : 0.0f;
    }
    halves[0].u[1 + strip] = even_lanes (us[0], us[1]);
    halves[0].v[1 + strip] = even_lanes (vs[0], vs[1]);
    halves[1].u[1 + strip] = odd_lanes (us[0], us[1]);
    halves[1].v[1 + strip] = odd_lanes (vs[0], vs[1]);
  }
}

INLINE void
fill_row (global float *row, const Tile *tile, int end, float value)
{
  for (int x = tile->left; x < end; x += LANES)
    store_row_floats (row, x, tile->level->pixels.width, value);
}

#define PICK_LANES(pick, early, late) \
  ((Equation){ pick (early.uu, late.uu), pick (early.uv, late.uv), pick (early.vv, late.vv), \
      pick (early.u, late.u), pick (early.v, late.v), pick (early.left, late.left), \
      pick (early.right, late.right), pick (early.up, late.up), pick (early.down, late.down) })

INLINE void
linearise_row (Rows *rows, const Tile *tile, int y)
{
  OclPlane pixels = tile->level->pixels;
  const CellRow *cells = cells_of (rows, tile, y);
  const PictureRow *lines[3] = { &rows->pictures[nearest_line (tile, y - 1) % PICTURE_ROWS],
    &rows->pictures[y % PICTURE_ROWS], &rows->pictures[nearest_line (tile, y + 1) % PICTURE_ROWS] };
  int end = y >= tile->top && y < tile->bottom ? tile->right : 0;
  floats found[2 * STRIPS];

  if (!cells->any_awake) {
    fill_row (tile->misses + plane_row (pixels, 1, y), tile, end, UNSEEN_MISS * UNSEEN_MISS);
    return;
  }

  for (int strip = 0; strip < tile->strips; strip++) {
    Equation pair[2];

    if (!cells->is_awake[strip]) {
      found[2 * strip] = found[2 * strip + 1] = UNSEEN_MISS * UNSEEN_MISS;
      continue;
    }
    for (int i = 0; i < 2; i++) {
      int x = tile->first + (2 * strip + i) * LANES, at = 1 + 2 * strip + i;
      Around around;

      UNROLL
      for (int k = 0; k < 9; k++) {
        around.own[k] = beside (&lines[k / 3]->luma[at], k % 3 - 1);
        around.other[k] = beside (&lines[k / 3]->warped[at], k % 3 - 1);
      }
      around.left = beside (&lines[1]->right[at], -1);
      around.right = lines[1]->right[at];
      around.up = lines[1]->up[at];
      around.down = y < pixels.height - 1 ? lines[2]->up[at] : 0.0f;
      pair[i] =
          linearise (tile->level, tile->fit, &around, x, y, load_vector (tile->field, pixels, x, y),
              pixels_are_awake (tile->awake, tile->level, x, y), &found[2 * strip + i]);
    }
    rows->equations[y % OCL_FLOW_SOLVER_STEPS][0][strip] =
        PICK_LANES (even_lanes, pair[0], pair[1]);
    rows->equations[y % OCL_FLOW_SOLVER_STEPS][1][strip] = PICK_LANES (odd_lanes, pair[0], pair[1]);
  }
  for (int x = tile->left; x < end; x += LANES)
    store_row_floats (
        tile->misses + plane_row (pixels, 1, y), x, pixels.width, beside (found, x - tile->first));
}

INLINE Vector
half_vector (const HalfRow *row, int strip, int shift)
{
  return make_vector (beside (&row->u[1 + strip], shift), beside (&row->v[1 + strip], shift));
}

INLINE void
relax_row (Rows *rows, const Tile *tile, int y, int step, float momentum)
{
  int odd = (y + step) & 1;
  const CellRow *cells = cells_of (rows, tile, y);
  const Equation *equations = rows->equations[y % OCL_FLOW_SOLVER_STEPS][odd];
  HalfRow *own = &rows->field[y % FIELD_ROWS][odd];
  const HalfRow *between = &rows->field[y % FIELD_ROWS][1 - odd];
  const HalfRow *above = &rows->field[nearest_line (tile, y - 1) % FIELD_ROWS][odd];
  const HalfRow *below = &rows->field[nearest_line (tile, y + 1) % FIELD_ROWS][odd];

  for (int strip = 0; cells->any_awake && strip < tile->strips; strip++) {
    if (!cells->is_awake[strip])
      continue;

    Vector relaxed = relax (equations[strip], half_vector (between, strip, odd - 1),
        half_vector (between, strip, odd), half_vector (above, strip, 0),
        half_vector (below, strip, 0), half_vector (own, strip, 0), momentum);
    own->u[1 + strip] = relaxed.x;
    own->v[1 + strip] = relaxed.y;
  }
}

INLINE void
store_line (const Rows *rows, const Tile *tile, int y)
{
  const CellRow *cells = cells_of (rows, tile, y);
  const HalfRow *halves = rows->field[y % FIELD_ROWS];
  floats us[2 * STRIPS], vs[2 * STRIPS];

  if (!cells->any_awake) {
    global float *row = tile->next + plane_row (tile->level->pixels, OCL_FIELD_CHANNELS, y);

    fill_row (row, tile, tile->right, 0.0f);
    fill_row (row + tile->level->pixels.pitch, tile, tile->right, 0.0f);
    return;
  }

  for (int strip = 0; strip < tile->strips; strip++) {
    int at = 1 + strip;

    UNROLL
    for (int i = 0; i < 2; i++) {
      us[2 * strip + i] = vs[2 * strip + i] = 0.0f;
      if (cells->is_awake[strip]) {
        us[2 * strip + i] = interleave (halves[0].u[at], halves[1].u[at], i);
        vs[2 * strip + i] = interleave (halves[0].v[at], halves[1].v[at], i);
      }
    }
  }
  for (int x = tile->left; x < tile->right; x += LANES)
    store_vector (tile->next, tile->level->pixels, x, y,
        make_vector (beside (us, x - tile->first), beside (vs, x - tile->first)));
}

/* @tile_width is a multiple of OCL_PLANE_ALIGNMENT. */
kernel void
flow_refine (global const ushort *source, global const ushort *target, global const float *fit,
    global const float *awake, global const float *field, global float *next, global float *misses,
    OclFlowLevel level, int tile_width, int tile_height)
{
  OclPlane pixels = level.pixels;
  int left = get_global_id (0) * tile_width, top = get_global_id (1) * tile_height;
  Tile tile = { &level, source, target, fit, awake, field, next, misses, left,
    min (left + tile_width, pixels.width), top, min (top + tile_height, pixels.height),
    max (left - HALO, 0) };
  int first_line = max (top - HALO, 0), surveyed = max (first_line - 1, 0) / OCL_FLOW_CELL;
  float momenta[OCL_FLOW_SOLVER_STEPS];
  Rows rows;

  if (left >= pixels.width || top >= pixels.height)
    return;

  /* The last vector that is stored may reach past the picture. */
  int end = max (min (tile.right + HALO, pixels.width), (tile.right + LANES - 1) / LANES * LANES);
  tile.strips = (end - tile.first + STRIP_WIDTH - 1) / STRIP_WIDTH;
  clear_ends (&rows, tile.strips);
  for (int step = 0; step < OCL_FLOW_SOLVER_STEPS; step++)
    momenta[step] = momentum_of (step);

  for (int lead = first_line; lead < tile.bottom + HALO; lead++) {
    if (lead < pixels.height) {
      while (surveyed <= nearest_line (&tile, lead + 1) / OCL_FLOW_CELL)
        survey_cells (&rows, &tile, surveyed++);
      warp_row (&rows, &tile, lead);
    }
    for (int step = 0; step < OCL_FLOW_SOLVER_STEPS; step++) {
      int y = lead - 1 - step, remaining = OCL_FLOW_SOLVER_STEPS - 1 - step;

      if (y < max (top - remaining, 0) || y >= pixels.height)
        continue;
      if (step == 0)
        linearise_row (&rows, &tile, y);
      relax_row (&rows, &tile, y, step, momenta[step]);
    }
    if (lead - HALO >= top)
      store_line (&rows, &tile, lead - HALO);
  }
}
