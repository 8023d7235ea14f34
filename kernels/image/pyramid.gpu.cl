/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Several levels of a pyramid in one launch. A group has a square tile of the finest, and keeps it
 * in local memory, level by level, with the halo that the coarser levels and their features need.
 */
#include "kernels/image/pyramid.h"

/* Levels take turns in two arrays. The largest are the frame's and the one below it. */
#define EVEN_SIDE (OCL_PYRAMID_GPU_TILE + 14)
#define ODD_SIDE (OCL_PYRAMID_GPU_TILE / 2 + 6)
#define GROUP_COLUMNS 16

/* A level's tile and halo. Beyond the picture it repeats the nearest pixel. */
typedef struct
{
  local ushort *values;
  int left, top, side; /* of the tile */
  int halo;
  int item, n_items;
} Region;

/* Shares out a square from (@first, @first) to just before (@end, @end), row by row. */
#define EACH_PLACE(region, column, line, first, end) \
  for (int side_ = (end) - (first), place_ = (region)->item, column, line; \
       column = (first) + (uint) place_ % side_, line = (first) + (uint) place_ / side_, \
           place_ < side_ * side_; \
       place_ += (region)->n_items)

/* @column and @line count from the tile's corner. */
INLINE local ushort *
region_at (const Region *region, int column, int line)
{
  return region->values + (line + region->halo) * (region->side + 2 * region->halo) + column +
      region->halo;
}

INLINE int
nearest (int position, int length)
{
  return min (max (position, 0), length - 1);
}

INLINE void
store_tile (const Region *region, OclLevelShape shape, global ushort *luma, global ushort *features)
{
  EACH_PLACE (region, column, line, 0, region->side)
  {
    int x = region->left + column, y = region->top + line, around[9];

    if (x >= shape.plane.width || y >= shape.plane.height)
      continue;
    store_row_ushorts (luma + plane_row (shape.plane, 1, y), x, shape.plane.width,
        *region_at (region, column, line));
    if (shape.features.plane.width == 0)
      continue;

    UNROLL
    for (int i = 0; i < 9; i++)
      around[i] = *region_at (region, column + i % 3 - 1, line + i / 3 - 1);
    features[feature_index (shape.features, x, y)] = make_feature (around);
  }
}

/* The next level's region, in @values. The filter's taps are 1, 3, 3, 1 each way. */
INLINE Region
halve_region (const Region *from, local ushort *values, OclPlane plane)
{
  Region to = { values, from->left / 2, from->top / 2, from->side / 2, from->halo / 2, from->item,
    from->n_items };

  if (plane.width == 0)
    return to;
  EACH_PLACE (&to, column, line, -to.halo, to.side + to.halo)
  {
    int x = 2 * nearest (to.left + column, plane.width) - from->left;
    int y = 2 * nearest (to.top + line, plane.height) - from->top, sum = 32;

    UNROLL
    for (int tap = -1; tap <= 2; tap++) {
      local const ushort *at = region_at (from, x, y + tap);

      sum += (tap == 0 || tap == 1 ? 3 : 1) * (at[-1] + 3 * (at[0] + at[1]) + at[2]);
    }
    *region_at (&to, column, line) = sum >> 6;
  }
  return to;
}

/* The columns that each work-item loads from a row of the frame, with no branch between them. */
#define FRAME_COLUMNS ((EVEN_SIDE + GROUP_COLUMNS - 1) / GROUP_COLUMNS)

INLINE void
load_frame (
    const Region *region, global const uchar *frame, const OclFrameLayout *layout, OclPlane plane)
{
  int end = region->side + region->halo;

  for (int line = region->item / GROUP_COLUMNS - region->halo; line < end;
       line += region->n_items / GROUP_COLUMNS) {
    int first = region->item % GROUP_COLUMNS - region->halo, values[FRAME_COLUMNS];

    UNROLL
    for (int i = 0; i < FRAME_COLUMNS; i++)
      values[i] = convert_luma (frame, layout,
          nearest (region->left + first + i * GROUP_COLUMNS, plane.width),
          nearest (region->top + line, plane.height));
    UNROLL
    for (int i = 0; i < FRAME_COLUMNS; i++) {
      if (i < FRAME_COLUMNS - 1 || first + i * GROUP_COLUMNS < end)
        *region_at (region, first + i * GROUP_COLUMNS, line) = values[i];
    }
  }
}

kernel void
pyramid_base (global const uchar *frame, OclFrameLayout layout, OclLevelShape shape0,
    global ushort *luma0, global ushort *features0, OclLevelShape shape1, global ushort *luma1,
    global ushort *features1, OclLevelShape shape2, global ushort *luma2, global ushort *features2)
{
  local ushort even[EVEN_SIDE * EVEN_SIDE], odd[ODD_SIDE * ODD_SIDE];
  const int side = OCL_PYRAMID_GPU_TILE, halo = 7;
  Region region = { even, get_group_id (0) * side, get_group_id (1) * side, side, halo,
    get_local_id (0), get_local_size (0) };

  /* The usual frames get a copy of the loop that tests for no other kind. */
  if (layout.is_yuv && !OCL_SAMPLE_IS_WIDE (layout.sample)) {
    const OclFrameLayout bytes = { layout.left, layout.top, layout.width, layout.height, 1, { 0 },
      { layout.component[0] },
      { layout.to_rgb[0], layout.to_rgb[1], layout.to_rgb[2], layout.to_rgb[3] } };

    load_frame (&region, frame, &bytes, shape0.plane);
  } else {
    load_frame (&region, frame, &layout, shape0.plane);
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  store_tile (&region, shape0, luma0, features0);
  region = halve_region (&region, odd, shape1.plane);
  barrier (CLK_LOCAL_MEM_FENCE);
  store_tile (&region, shape1, luma1, features1);
  region = halve_region (&region, even, shape2.plane);
  barrier (CLK_LOCAL_MEM_FENCE);
  store_tile (&region, shape2, luma2, features2);
}

kernel void
pyramid_levels (global const ushort *luma, OclPlane plane, OclLevelShape shape1,
    global ushort *luma1, global ushort *features1, OclLevelShape shape2, global ushort *luma2,
    global ushort *features2, OclLevelShape shape3, global ushort *luma3, global ushort *features3)
{
  local ushort even[EVEN_SIDE * EVEN_SIDE], odd[ODD_SIDE * ODD_SIDE];
  const int side = OCL_PYRAMID_GPU_TILE / 2, halo = 15;
  Region region = { even, get_group_id (0) * side, get_group_id (1) * side, side, halo,
    get_local_id (0), get_local_size (0) };

  EACH_PLACE (&region, column, line, -halo, side + halo)
  *region_at (&region, column, line) = luma[plane_nearest_row (plane, 1, region.top + line) +
      nearest (region.left + column, plane.width)];
  barrier (CLK_LOCAL_MEM_FENCE);
  region = halve_region (&region, odd, shape1.plane);
  barrier (CLK_LOCAL_MEM_FENCE);
  store_tile (&region, shape1, luma1, features1);
  region = halve_region (&region, even, shape2.plane);
  barrier (CLK_LOCAL_MEM_FENCE);
  store_tile (&region, shape2, luma2, features2);
  region = halve_region (&region, odd, shape3.plane);
  barrier (CLK_LOCAL_MEM_FENCE);
  store_tile (&region, shape3, luma3, features3);
}
