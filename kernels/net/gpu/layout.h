/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the GPU family's kernels share. Valid as C and as OpenCL C. */
#ifndef OCL_KERNELS_NET_GPU_LAYOUT_H
#define OCL_KERNELS_NET_GPU_LAYOUT_H

#include "kernels/net/layout.h"

/* Output channels are packed in blocks of this many, which is the height of a tensor core's tile.
 */
#define NET_BLOCK 16

/* GPUs have no integer division. For n < 2^31, n / value = (mul_hi (n, factor) + n) >> shift. */
typedef struct
{
  int value, factor, shift;
} NetDivisor;

/* A convolution as a matrix product, of weights [channels][depth] and inputs [depth][pixels], for
 * each group. The depth runs over the window's taps, and within a tap over the input channels. It
 * is counted in chunks: the adjacent channels of one tap that a work-item loads at once. A tap's
 * last chunk is filled up with zeros.
 *
 * The packed buffer holds a bias for each channel of each block, then as many scales, by which the
 * sums are multiplied, then the blocks of weights. */
typedef struct
{
  NetMap input, residual, output;
  NetWindow window;
  NetActivation activation;
  NetLayerNorm layer_norm;
  int has_residual;
  int plain_output; /* output and residual are aligned to quads */
  int group_inputs, group_outputs; /* channels of one group */
  int group_blocks, blocks; /* of one group, and of all */
  int pixels; /* of all output images */
  int chunks;
  NetDivisor output_width, output_height, tap_chunks, window_width;
} NetGemm;

/* A window that slides over each channel on its own, four channels (a quad) at a time. */
typedef struct
{
  NetMap input, output;
  NetWindow window;
  int quads; /* of all output images */
  NetDivisor pixel_quads, output_width, output_height;
} NetChannelwise;

/* A depthwise convolution and a pointwise one. The @filter has the quads of the input's pixels, and
 * the pointwise convolution's output. */
typedef struct
{
  NetChannelwise filter;
  NetMap residual;
  NetActivation inner_activation, activation;
  int pixels; /* of all output images */
  int has_residual, adds_last;
} NetSeparable;

#define NET_SEPARABLE_PIXELS 4 /* of a work-item */

/* The work-items that take the second round of a reduction across a group. */
#define NET_REDUCTION_FAN 16

/* A group's share of a product between activations, and the terms that it fetches at a time. */
#define NET_PRODUCT_GROUP 64
#define NET_PRODUCT_SIDE 32
#define NET_PRODUCT_DEPTH 16

/* A group's share of attention, and the keys that it fetches at a time. */
#define NET_ATTENTION_QUERIES 16
#define NET_ATTENTION_KEYS 32

#endif
