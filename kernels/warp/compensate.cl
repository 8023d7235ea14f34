/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Overlapped block motion compensation: writes one plane of a new frame (see texel-plane.h), which
 * is not cropped. A texel is the weighted mean of what the hypotheses at its tile's corners point
 * at in both frames (see interpolation.h), and a corner's weight falls off linearly across the
 * tile.
 *
 * A work-item computes a block: one texel, or with WHOLE_ROWS each tile of a row of them in turn.
 */
#include "kernels/warp/interpolation-tuning.h"
#include "kernels/warp/interpolation.h"
#include "kernels/warp/texels.h"

#if LANES > 1
#define BLOCK_ROWS OCL_TILE
#else
#define BLOCK_ROWS 1
#endif

/* A texel has many samples, so on NVIDIA copies for the 8-bit planes pay with one lane too, and x86
 * tests them. Rusticl 25, a clang that names no target, gets the planar copy wrong. */
#if LANES > 1 || defined(__clang__) && !defined(__NVPTX__) && !defined(__x86_64__)
#define FOR_COMMON_KINDS FOR_TEXEL_KIND
#else
#define FOR_COMMON_KINDS(kind, plane, statement) \
  if ((plane).step == 1) \
    WITH_TEXEL_KIND (kind, TEXEL_BYTE, statement) \
  else if ((plane).step == 2 && (plane).channels == 2) \
    WITH_TEXEL_KIND (kind, TEXEL_BYTE_PAIR, statement) \
  else \
    WITH_TEXEL_KIND (kind, TEXEL_ANY, statement)
#endif

typedef struct
{
  int x, y, rows; /* in the target's texels */
  floats across;
  float down, down_step; /* the place in the tile, in 0...1 */
  global const uchar *overlay;
  int tile_columns, height;
} Block;

typedef struct
{
  Texel texels[BLOCK_ROWS];
  floats weights[BLOCK_ROWS];
  float4 corners; /* of the weights that no overlay scaled, and which are not in @weights */
} Sums;

/* The overlay's bits from a pixel on, at least OCL_TILE of them. */
INLINE int
overlay_bits (const Block *block, int x, int y)
{
  int byte = (x + OCL_TILE) >> OCL_TILE_SHIFT;

  if (byte < 0 || byte > block->tile_columns || y < 0 || y >= block->height)
    return 0;

  global const uchar *at = block->overlay + y * (block->tile_columns + 2) + byte;
  return (at[0] | at[1] << 8) >> (x & (OCL_TILE - 1));
}

/* The weights along @row, from those at the tile's @corners. */
INLINE floats
weigh_row (const Block *block, float4 corners, int row)
{
  float2 sides =
      corners.lo + (corners.hi - corners.lo) * (block->down + (float) row * block->down_step);

  return blend (sides.x, sides.y, block->across);
}

/* Adds one row of samples. @corners has their weights at the tile's corners, row by row; @shift is
 * where they were taken, in pixels; and @on_overlay and @elsewhere scale the weights. */
INLINE void
add_row (Sums *sums, const Block *block, const OclTexelPlane *to, int row, Texel texel,
    float4 corners, int2 shift, float on_overlay, float elsewhere)
{
  floats weight = weigh_row (block, corners, row);
  int bits = overlay_bits (
      block, (block->x << to->shift_x) + shift.x, ((block->y + row) << to->shift_y) + shift.y);

  if (bits != 0) {
    ints places = (count_from (0) << to->shift_x) & (OCL_TILE - 1);

    weight *= ((ints) (bits) >> places & 1) != 0 ? (floats) (on_overlay) : (floats) (elsewhere);
  } else {
    weight *= elsewhere;
  }
  sums->texels[row] = texel_add (sums->texels[row], texel, weight);
  sums->weights[row] += weight;
}

#if LANES > 1
/* Whether the overlay may touch the block when that is moved by @shift. */
INLINE int
meets_overlay (const Block *block, const OclTexelPlane *to, int2 shift)
{
  typedef ushort stored_pair __attribute__ ((aligned (1), may_alias));
  int byte = ((block->x << to->shift_x) + shift.x + OCL_TILE) >> OCL_TILE_SHIFT;
  int top = (block->y << to->shift_y) + shift.y, pitch = block->tile_columns + 2, bits = 0;

  if (byte < 0 || byte > block->tile_columns)
    return 0;
  if (top < 0 || top + OCL_TILE > block->height)
    return 1;
  UNROLL
  for (int row = 0; row < OCL_TILE; row++)
    bits |= *(global const stored_pair *) (block->overlay + (top + row) * pitch + byte);
  return bits != 0;
}

/* Adds to the channels that the plane has. */
INLINE void
accumulate (Texel *sum, Texel texel, floats weight, int channels)
{
  sum->c0 += texel.c0 * weight;
  if (channels > 1)
    sum->c1 += texel.c1 * weight;
  if (channels > 2) {
    sum->c2 += texel.c2 * weight;
    sum->c3 += texel.c3 * weight;
  }
}

INLINE Texel
filter_texels (Texel a, Texel b, Texel c, Texel d, const CubicWeights *weights)
{
  return texel_add (texel_add (texel_add (texel_scale (a, weights->first), b, weights->second), c,
                        weights->third),
      d, weights->fourth);
}

/* Row @y, filtered at the @columns. Unless they are @at_side, they are consecutive. */
INLINE Texel
filter_across (global const uchar *frame, const OclTexelPlane *from, int kind, int at_side,
    ints columns, int y, const CubicWeights *weights)
{
  int x = columns[0];

  if (at_side)
    return texel_filter_row (
        texel_read_taps (frame + from->offset, from, kind, TAPS_ANYWHERE, columns, y), from, kind,
        weights);
  y = min (max (y, 0), from->height - 1);
  return filter_texels (texel_load (frame, from, kind, x - 1, y),
      texel_load (frame, from, kind, x, y), texel_load (frame, from, kind, x + 1, y),
      texel_load (frame, from, kind, x + 2, y), weights);
}

/* Adds the block that starts at (@x, @y), with rows inside the plane and clear of the overlay. The
 * rows share their filters, and each filtered row serves four. */
INLINE void
add_plain_block (Sums *sums, const Block *block, global const uchar *frame,
    const OclTexelPlane *from, int kind, int at_side, floats x, float y, float4 corners)
{
  x = at_side ? limit (x, 0.0f, (float) (from->width - 1)) : (floats) (x[0]);

  ints columns = to_ints (x);
  int top = (int) y, channels = texel_channels (from, kind);
  floats weight = weigh_row (block, corners, 0), step = weigh_row (block, corners, 1) - weight;

  sums->corners += corners;
  if (!at_side && x[0] == (float) columns[0] && y == (float) top) {
    for (int row = 0; row < block->rows; row++, weight += step)
      accumulate (&sums->texels[row], texel_load (frame, from, kind, columns[0], top + row), weight,
          channels);
    return;
  }

  CubicWeights across = cubic_weights (x - to_floats (columns));
  CubicWeights down = cubic_weights (y - (float) top);
  Texel a = { 0.0f, 0.0f, 0.0f, 0.0f }, b = a, c = a;

  for (int row = -3; row < block->rows; row++) {
    Texel d = filter_across (frame, from, kind, at_side, columns, top + row + 2, &across);

    if (row >= 0) {
      accumulate (&sums->texels[row], filter_texels (a, b, c, d, &down), weight, channels);
      weight += step;
    }
    a = b;
    b = c;
    c = d;
  }
}
#endif

/* Adds what @frame has at @offset from the block. */
INLINE void
add_block (Sums *sums, const Block *block, global const uchar *frame, const OclTexelPlane *from,
    const OclTexelPlane *to, int kind, int offset, float4 corners, float on_overlay,
    float elsewhere)
{
  int2 parts = (int2) (offset & 0xffff, offset >> 16);
  int2 shift = (parts + OCL_OFFSET_ONE / 2) / OCL_OFFSET_ONE - OCL_OFFSET_ZERO / OCL_OFFSET_ONE;
  float2 pixels = convert_float2 (parts - OCL_OFFSET_ZERO) * (1.0f / OCL_OFFSET_ONE);
  floats x = texel_from_pixel_x (
      from, texel_to_pixel_x (to, to_floats (count_from (block->x))) + pixels.x);
  floats y = texel_from_pixel_y (from, texel_to_pixel_y (to, (float) block->y) + pixels.y);

#if LANES > 1
  if (elsewhere == 1.0f && y[0] >= 0.0f && y[0] <= (float) (from->height - block->rows) &&
      !meets_overlay (block, to, shift)) {
    if (x[0] >= 1.0f && x[0] < (float) (from->width - 2 - (OCL_TILE >> to->shift_x)))
      add_plain_block (sums, block, frame, from, kind, 0, x, y[0], corners);
    else
      add_plain_block (sums, block, frame, from, kind, 1, x, y[0], corners);
    return;
  }
#endif
  for (int row = 0; row < (LANES > 1 ? block->rows : 1); row++)
    add_row (sums, block, to, row, texel_sample (frame, from, kind, x, y + (float) row), corners,
        shift, on_overlay, elsewhere);
}

INLINE global const OclFrameHypotheses *
at_corner (global const OclHypotheses *first, const Block *block, int corner, int side)
{
  return &first[(corner >> 1) * (block->tile_columns + 1) + (corner & 1)].frames[side];
}

#if LANES > 1
/* The entries of a tile's four corners, of which those with one offset are resampled once. */
typedef struct
{
  int16 offsets;
  float16 weights;
  int waiting; /* a bit for each */
} Entries;

INLINE int
entry_bits (int16 condition)
{
  union
  {
    int16 all;
    ints parts[16 / LANES];
  } entries = { condition };
  int bits = 0;

  UNROLL
  for (int i = 0; i < 16 / LANES; i++)
    bits |= lane_bits (entries.parts[i]) << i * LANES;
  return bits;
}

INLINE Entries
read_entries (global const OclHypotheses *first, const Block *block, int side)
{
  global const OclFrameHypotheses *a = at_corner (first, block, 0, side);
  global const OclFrameHypotheses *b = at_corner (first, block, 1, side);
  global const OclFrameHypotheses *c = at_corner (first, block, 2, side);
  global const OclFrameHypotheses *d = at_corner (first, block, 3, side);
  Entries entries = { (int16) (vload4 (0, a->offsets), vload4 (0, b->offsets),
                          vload4 (0, c->offsets), vload4 (0, d->offsets)),
    (float16) (vload4 (0, a->weights), vload4 (0, b->weights), vload4 (0, c->weights),
        vload4 (0, d->weights)) };

  entries.waiting = entry_bits (entries.weights > 0.0f);
  return entries;
}

/* Gives the next @offset that has a weight, and its weights at the @corners; or returns 0. */
INLINE int
take_entry (Entries *entries, global const OclHypotheses *first, const Block *block, int side,
    int *offset, float4 *corners)
{
  if (entries->waiting == 0)
    return 0;

  int i = LOWEST_BIT (entries->waiting);
  *offset = at_corner (first, block, i / OCL_MAX_HYPOTHESES, side)->offsets[i % OCL_MAX_HYPOTHESES];

  float16 same = entries->offsets == *offset ? entries->weights : 0.0f;
  *corners = (same.s048c + same.s159d) + (same.s26ae + same.s37bf);
  entries->waiting &= ~entry_bits (entries->offsets == *offset);
  return 1;
}
#else
typedef int Entries; /* the next one's number */

INLINE Entries
read_entries (global const OclHypotheses *first, const Block *block, int side)
{
  return 0;
}

INLINE int
take_entry (Entries *entries, global const OclHypotheses *first, const Block *block, int side,
    int *offset, float4 *corners)
{
  while (*entries < 4 * OCL_MAX_HYPOTHESES) {
    int corner = *entries / OCL_MAX_HYPOTHESES, index = (*entries)++ % OCL_MAX_HYPOTHESES;
    global const OclFrameHypotheses *own = at_corner (first, block, corner, side);

    if (own->weights[index] > 0.0f) {
      *offset = own->offsets[index];
      *corners =
          (int4) (0, 1, 2, 3) == (int4) (corner) ? (float4) (own->weights[index]) : (float4) (0.0f);
      return 1;
    }
  }
  return 0;
}
#endif

INLINE void
add_frame (Sums *sums, const Block *block, global const OclHypotheses *first, int side,
    global const uchar *frame, const OclTexelPlane *from, const OclTexelPlane *to, int kind,
    float overlay_weight)
{
  Entries entries = read_entries (first, block, side);

  /* The last round is the overlay's. */
  for (int is_entry = 1; is_entry;) {
    int offset = OCL_OFFSET_STILL;
    float4 corners = (float4) (overlay_weight);

    is_entry = take_entry (&entries, first, block, side, &offset, &corners);
    if (is_entry || overlay_weight > 0.0f)
      add_block (sums, block, frame, from, to, kind, offset, corners,
          is_entry ? DRAGGED_OVERLAY : 1.0f, is_entry ? 1.0f : 0.0f);
  }
}

INLINE void
compensate_span (global const uchar *earlier, const OclTexelPlane *earlier_plane,
    global const uchar *later, const OclTexelPlane *later_plane, global uchar *target,
    const OclTexelPlane *to, global const OclHypotheses *hypotheses, Block block, float phase,
    int kind, int item)
{
  int tile_width = OCL_TILE >> to->shift_x, step = min (LANES, tile_width);
  float across_step = (float) (1 << to->shift_x) * (1.0f / OCL_TILE);
  OclTexelPlane part = *to;

  hypotheses += (block.y << to->shift_y >> OCL_TILE_SHIFT) * (block.tile_columns + 1);
  FOR_SPAN (x, item, to->width, step) {
    global const OclHypotheses *first = hypotheses + (x << to->shift_x >> OCL_TILE_SHIFT);
    Sums sums;
    int bits = 0;

    sums.corners = (float4) (0.0f);
    block.x = x;
    block.across = (to_floats (count_from (x & (tile_width - 1))) + 0.5f) * across_step;
    for (int row = 0; row < (LANES > 1 ? block.rows : 1); row++) {
      Texel black = { 0.0f, 0.0f, 0.0f, 0.0f };

      sums.texels[row] = black;
      sums.weights[row] = 0.0f;
      bits |= overlay_bits (&block, x << to->shift_x, (block.y + row) << to->shift_y);
    }

    float standing = (bits & ((1 << (step << to->shift_x)) - 1)) != 0 ? STANDING_OVERLAY : 0.0f;
    for (int side = 0; side < 2; side++) {
      OclTexelPlane from = *earlier_plane;

      if (side == 1)
        from = *later_plane;
      from.step = texel_step (&from, kind);
      add_frame (&sums, &block, first, side, side == 1 ? later : earlier, &from, to, kind,
          standing * (side == 1 ? phase : 1.0f - phase));
    }

    /* The lanes past the tile are another block's. */
    part.width = min (to->width, x + step);
    for (int row = 0; row < (LANES > 1 ? block.rows : 1); row++)
      texel_store (target, &part, kind, x, block.y + row,
          texel_scale (sums.texels[row],
              inverse (sums.weights[row] + weigh_row (&block, sums.corners, row))));
  }
}

kernel void
interpolate_compensate (global const uchar *earlier, OclTexelPlane earlier_plane,
    global const uchar *later, OclTexelPlane later_plane, global uchar *target, OclTexelPlane to,
    global const int *hypotheses, global const uchar *overlay, OclInterpolationGrid grid,
    float phase)
{
  int tile_height = OCL_TILE >> to.shift_y, rows = min (BLOCK_ROWS, tile_height);
  int item = get_global_id (0), y = get_global_id (1) * rows;

  if (y >= to.height)
    return;

  Block block;
  block.y = y;
  block.rows = min (rows, to.height - y);
  block.down_step = (float) (1 << to.shift_y) * (1.0f / OCL_TILE);
  block.down = ((float) (y & (tile_height - 1)) + 0.5f) * block.down_step;
  block.overlay = overlay;
  block.tile_columns = grid.tile_columns;
  block.height = grid.height;
  block.x = 0;
  block.across = 0.0f;
  FOR_COMMON_KINDS (kind, to,
      compensate_span (earlier, &earlier_plane, later, &later_plane, target, &to,
          (global const OclHypotheses *) hypotheses, block, phase, kind, item))
}
