/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a frame's samples lie in one buffer, and how they become RGB. Shared by C and OpenCL C.
 *
 * Component c (Y, U, V or R, G, B) of the visible pixel (x, y) is the sample at byte
 *
 *   offset + ((y + top) >> shift_y) * stride + ((x + left) >> shift_x) * step
 *
 * A grey frame repeats its one component three times. */
#ifndef OCL_KERNELS_IMAGE_LAYOUT_H
#define OCL_KERNELS_IMAGE_LAYOUT_H

/* The U and V of a pixel without colour. */
#define OCL_NEUTRAL_CHROMA 128.0f

/* BT.601's weights, which make an RGB frame grey. */
#define OCL_LUMA_RED 0.299f
#define OCL_LUMA_GREEN 0.587f
#define OCL_LUMA_BLUE 0.114f

typedef struct
{
  int offset;
  int stride; /* bytes from one row to the next */
  int step; /* bytes from one sample to the next */
  int shift_x, shift_y; /* log2 of the subsampling */
} OclComponentLayout;

/* How a sample is stored; all zero for a byte. A wide sample has two bytes, and counts in 8-bit
 * levels: as (word << spare_bits) / 256. */
typedef struct
{
  int depth; /* the bits of a wide sample's value */
  int spare_bits; /* the unused ones above them */
  int is_big_endian;
} OclSampleFormat;

#define OCL_SAMPLE_IS_WIDE(format) ((format).depth > 8)

/* The levels that a step of the first (0) or the second (1) byte of a wide sample is worth. */
#define OCL_SAMPLE_BYTE_WEIGHT(format, byte) \
  ((float) (1 << (format).spare_bits) * ((byte) == (format).is_big_endian ? 1.0f / 256 : 1.0f))

typedef struct
{
  int left, top, width, height; /* the visible part, after any crop */
  int is_yuv; /* component 0 is luma; true for grey too */
  OclSampleFormat sample;
  OclComponentLayout component[3];
  float to_rgb[3 * 4];
} OclFrameLayout;

/* The @row that gives R, G or B in 0...255: row[0] * c0 + row[1] * c1 + row[2] * c2 + row[3], then
 * clamped. */
#define OCL_TO_RGB(layout, row) ((layout)->to_rgb + 4 * (row))

#endif
