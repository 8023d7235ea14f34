/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Luma pyramids and their features. A work-item computes a span of one row (see lanes.h) of a plane
 * (see plane.h). Luma planes have their aprons filled. */
#include "kernels/image/pyramid.h"

kernel void
pyramid_luma (global const uchar *frame, OclFrameLayout layout, global ushort *luma, OclPlane plane)
{
  int item = get_global_id (0), y = get_global_id (1);

  if (y >= plane.height)
    return;

  global ushort *row = luma + plane_row (plane, 1, y);
  FOR_SPAN (x, item, plane.width, LANES)
    store_row_ushorts (row, x, plane.width, convert_luma (frame, &layout, x, y));
}

/* The sum of at[-1...2] weighted 1, 3, 3, 1, for every second element. */
INLINE ints
filter_pairs (global const ushort *at)
{
#if LANES == 1
  return at[-1] + 3 * (at[0] + at[1]) + at[2];
#else
  ints before = *(global const stored_ints *) (at - 1),
       after = *(global const stored_ints *) (at + 1);

  return (before & 0xffff) + 3 * ((before >> 16 & 0xffff) + (after & 0xffff)) +
      (after >> 16 & 0xffff);
#endif
}

/* Pixel x of the result lies between pixels 2x and 2x + 1 of the source. */
INLINE void
halve_row (
    global const ushort *source, OclPlane from, global ushort *target, OclPlane to, int item, int y)
{

  global ushort *row = target + plane_row (to, 1, y);
  FOR_SPAN (x, item, to.width, LANES) {
    ints sum = 32;

    UNROLL
    for (int tap = -1; tap <= 2; tap++)
      sum += (tap == 0 || tap == 1 ? 3 : 1) *
          filter_pairs (source + plane_nearest_row (from, 1, 2 * y + tap) + 2 * x);
    store_row_ushorts (row, x, to.width, sum >> 6);
  }
}

/* The border is flat from the start, and stays so. */
INLINE void
describe_row (global const ushort *luma, OclPlane plane, global ushort *features,
    OclFeaturePlane layout, int item, int y)
{
  const int flat = OCL_FEATURE_ZERO | OCL_FEATURE_ZERO << 8;

  FOR_SPAN (x, item, plane.width, LANES) {
    ints around[9];

    UNROLL
    for (int i = 0; i < 9; i++)
      around[i] = load_ushorts (luma + plane_nearest_row (plane, 1, y + i / 3 - 1) + x + i % 3 - 1);
    store_ushorts (features + feature_index (layout, x, y),
        count_from (x) < plane.width ? make_feature (around) : flat);
  }
}

/* Both things that are made from a level, in one launch: the first rows of the range are those of
 * its features, and the rest those of the next level. Either plane may be empty. */
kernel void
pyramid_step (global const ushort *luma, OclPlane plane, global ushort *features,
    OclFeaturePlane layout, global ushort *next, OclPlane next_plane)
{
  int item = get_global_id (0), row = get_global_id (1);
  int described = layout.plane.height > 0 ? plane.height : 0;

  if (row < described)
    describe_row (luma, plane, features, layout, item, row);
  else if (row - described < next_plane.height)
    halve_row (luma, plane, next, next_plane, item, row - described);
}
