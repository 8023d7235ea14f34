/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Luma pyramids and their features. A work-item computes a span of one row (see lanes.h) of a plane
 * (see plane.h). Luma planes have their aprons filled. */
#include "kernels/image/lanes.h"
#include "kernels/image/sample.h"

/* Component @c of consecutive pixels, in 0...255. It must not be subsampled. */
INLINE floats
load_component (global const uchar *frame, const OclFrameLayout *layout, int c, int x, int y)
{
#if LANES == 1
  return sample_component (frame, layout, c, x, y);
#else
  global const uchar *at = frame + sample_offset (layout, c, x, y);
  int step = layout->component[c].step;
  ints values = 0;

  if (step == 1) {
    values = CONVERT (*(global const stored_uchars *) at, ints);
  } else if (step == 2) {
    values = CONVERT (*(global const stored_ushorts *) at, ints);
  } else if (step == 4) {
    values = *(global const stored_ints *) at;
  } else {
    UNROLL
    EACH_LANE (lane)
      values[lane] = at[lane * step] | at[lane * step + 1] << 8;
  }
  if (!OCL_SAMPLE_IS_WIDE (layout->sample))
    return to_floats (values & 0xff);
  /* In floats, because Oclgrind gets a byte swap of vectors wrong. */
  if (layout->sample.is_big_endian)
    return to_floats (values & 0xff) * OCL_SAMPLE_BYTE_WEIGHT (layout->sample, 0) +
        to_floats (values >> 8 & 0xff) * OCL_SAMPLE_BYTE_WEIGHT (layout->sample, 1);
  return to_floats (values & 0xffff) * OCL_SAMPLE_BYTE_WEIGHT (layout->sample, 0);
#endif
}

INLINE floats
to_channel (const OclFrameLayout *layout, int row, floats c0, floats c1, floats c2)
{
  return limit (OCL_TO_RGB (layout, row)[0] * c0 + OCL_TO_RGB (layout, row)[1] * c1 +
          OCL_TO_RGB (layout, row)[2] * c2 + OCL_TO_RGB (layout, row)[3],
      0.0f, 255.0f);
}

/* What sample_luma() gives, for the whole frame. */
kernel void
pyramid_luma (global const uchar *frame, OclFrameLayout layout, global ushort *luma, OclPlane plane)
{
  int item = get_global_id (0), y = get_global_id (1);

  if (y >= plane.height)
    return;

  global ushort *row = luma + plane_row (plane, 1, y);
  FOR_SPAN (x, item, plane.width, LANES) {
    floats c0 = load_component (frame, &layout, 0, x, y), value;

    if (layout.is_yuv) {
      value = to_channel (&layout, 0, c0, OCL_NEUTRAL_CHROMA, OCL_NEUTRAL_CHROMA);
    } else {
      floats c1 = load_component (frame, &layout, 1, x, y);
      floats c2 = load_component (frame, &layout, 2, x, y);
      value = OCL_LUMA_RED * to_channel (&layout, 0, c0, c1, c2) +
          OCL_LUMA_GREEN * to_channel (&layout, 1, c0, c1, c2) +
          OCL_LUMA_BLUE * to_channel (&layout, 2, c0, c1, c2);
    }
    store_row_ushorts (row, x, plane.width, to_ints (value * OCL_LUMA_ONE + 0.5f));
  }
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

/* Sobel's gradient, saturating softly. @row counts from the top of the border. */
INLINE void
describe_row (global const ushort *luma, OclPlane plane, global ushort *features,
    OclFeaturePlane layout, int item, int row)
{
  int y = row - layout.border;
  const int flat = OCL_FEATURE_ZERO | OCL_FEATURE_ZERO << 8;

  FOR_SPAN (column, item, layout.plane.width, LANES) {
    int x = column - layout.border;
    ints packed = flat;

    if (x >= 0 && x < plane.width && y >= 0 && y < plane.height) {
      global const ushort *above = luma + plane_nearest_row (plane, 1, y - 1) + x;
      global const ushort *here = luma + plane_row (plane, 1, y) + x;
      global const ushort *below = luma + plane_nearest_row (plane, 1, y + 1) + x;
      ints falling = load_ushorts (below + 1) - load_ushorts (above - 1);
      ints rising = load_ushorts (above + 1) - load_ushorts (below - 1);
      floats dx =
          to_floats (falling + rising + 2 * (load_ushorts (here + 1) - load_ushorts (here - 1)));
      floats dy = to_floats (falling - rising + 2 * (load_ushorts (below) - load_ushorts (above)));
      float knee = OCL_FEATURE_KNEE * 8 * OCL_LUMA_ONE;
      floats scale = 127.0f * rough_inverse_root (dx * dx + dy * dy + knee * knee);

      packed = to_ints (dx * scale + (OCL_FEATURE_ZERO + 0.5f)) |
          to_ints (dy * scale + (OCL_FEATURE_ZERO + 0.5f)) << 8;
      packed = count_from (x) < plane.width ? packed : flat;
    }
    store_ushorts (features + feature_index (layout, x, y), packed);
  }
}

/* Both things that are made from a level, in one launch: the first rows of the range are those of
 * its features, and the rest those of the next level. Either plane may be empty. */
kernel void
pyramid_step (global const ushort *luma, OclPlane plane, global ushort *features,
    OclFeaturePlane layout, global ushort *next, OclPlane next_plane)
{
  int item = get_global_id (0), row = get_global_id (1);

  if (row < layout.plane.height)
    describe_row (luma, plane, features, layout, item, row);
  else if (row - layout.plane.height < next_plane.height)
    halve_row (luma, plane, next, next_plane, item, row - layout.plane.height);
}
