/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the frame-to-tensor kernels are told. Shared by C and OpenCL C.
 *
 * A tensor's pixel is the mean of the frame under a box: the pixel's own footprint, but at least
 * one frame pixel on each side. That is area averaging when shrinking, bilinear interpolation when
 * enlarging, and a plain copy at the same size. Components are averaged as they are stored, and
 * turned into channels afterwards by the rows of the layout's to_rgb. */
#ifndef OCL_KERNELS_IMAGE_TENSOR_H
#define OCL_KERNELS_IMAGE_TENSOR_H

/* The pixels that one work-item of the CPU kernel computes. The rows fill a float8. The columns
 * keep a tile's sums in the first-level cache, and leave a 224x224 tensor 112 tiles to share out.
 */
#define OCL_TENSOR_TILE_WIDTH 64
#define OCL_TENSOR_TILE_HEIGHT 8

/* Along one axis, frame pixels [from, from + from_size) become tensor pixels [to, to + to_size).
 * Frame pixels count from the start of the buffer's lines, so they include the crop. */
typedef struct
{
  int from, from_size;
  int to, to_size;
  float step; /* from_size / to_size */
} OclTensorAxis;

/* Where one batch item comes from. The rest of its tensor is padding. */
typedef struct
{
  OclTensorAxis x, y;
} OclTensorPlacement;

/* Channel c of pixel (x, y) of item b is the float at
 *
 *   offset + b * batch_stride + c * channel_stride + y * row_stride + x * column_stride
 *
 * and holds (value - mean) * scale. Here x and y run along the frame's own axes: the offset and
 * the strides, which may be negative, turn the picture upright. */
typedef struct
{
  int width, height, channels, batch;
  int offset, batch_stride, channel_stride, row_stride, column_stride;
  /* Unless these are 0, planes of width * height floats are subtracted as well as @mean. */
  int mean_row_stride, mean_column_stride;
  float padding[3], mean[3], scale[3];
} OclTensorLayout;

#endif
