/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two ends of a tiled convolution (see NetGemm): gathering chunks of input, and turning a
 * tile of sums into output.
 *
 * A group of GROUP_SIZE work-items owns TILE_PIXELS x TILE_CHANNELS outputs. Its work-items form
 * SLICES teams that each sum a part of the depth, so that a small map still fills the device. The
 * teams' sums meet in local memory and are added in a fixed order.
 *
 * The includer defines CHUNK, in channels. INPUT_HALF tells the type of input and weights, and
 * INPUT_ALIGNED that every chunk is whole and aligned to its size. POINTWISE promises a
 * window of one tap and no padding. ACTIVATION is the kind of the activation.
 *
 * With NORMALIZES the input is aligned floats, and each pixel becomes halves by a layer norm. */
#include "kernels/net/gpu/quad.h"

#if INPUT_HALF
typedef ushort Element;
#else
typedef uint Element;
#endif

#if INPUT_HALF && CHUNK == 4
typedef uint2 Chunk;
#else
typedef uint4 Chunk;
#endif

/* A place in the input: a window's first tap, or a chunk's distance from there. */
typedef struct
{
  int x, y, index;
#if NORMALIZES
  float mean, factor; /* of a window's pixel */
#endif
} Place;

typedef struct
{
  Place place;
  int channels; /* that the tap has left, from this chunk on */
} Tap;

/* A pixel past the end repeats the last, and is never stored. */
INLINE Place
locate_window (const NetGemm *conv, int pixel)
{
  int3 at = locate_pixel (min (pixel, conv->pixels - 1), conv->output_width, conv->output_height);
  Place origin;

  origin.x = at.x * conv->window.stride_x - conv->window.pad_left;
  origin.y = at.y * conv->window.stride_y - conv->window.pad_top;
  origin.index = conv->input.offset + (int) get_group_id (2) * conv->group_inputs +
      ((at.z * conv->input.height + origin.y) * conv->input.width + origin.x) *
          conv->input.pixel_stride;
  return origin;
}

INLINE Tap
locate_chunk (const NetGemm *conv, int chunk)
{
  int number = POINTWISE ? 0 : divide (chunk, conv->tap_chunks);
  int channel = (chunk - number * conv->tap_chunks.value) * CHUNK;
  int row = POINTWISE ? 0 : divide (number, conv->window_width);
  Tap tap;

  tap.place.x = (number - row * conv->window_width.value) * conv->window.dilation_x;
  tap.place.y = row * conv->window.dilation_y;
  tap.place.index =
      (tap.place.y * conv->input.width + tap.place.x) * conv->input.pixel_stride + channel;
  tap.channels = chunk < conv->chunks ? conv->group_inputs - channel : 0;
  return tap;
}

#if NORMALIZES

/* The work-items that share one pixel's sums. */
#define TEAM (GROUP_SIZE / TILE_PIXELS)

INLINE global const float4 *
locate_row (global const float *input, const NetGemm *conv, int row)
{
  int pixel = min ((int) get_group_id (0) * TILE_PIXELS + row, conv->pixels - 1);

  return (global const float4 *) (input + (conv->input.offset + pixel * conv->input.pixel_stride));
}

/* Leaves each work-item's part of a pixel's sum and sum of squares in @parts. They are taken about
 * the pixel's first value, which is near enough to the mean for the variance to keep its digits. */
INLINE void
sum_pixels (local float4 *parts, global const float *input, const NetGemm *conv)
{
  const int id = get_local_id (0);
  global const float4 *quads = locate_row (input, conv, id / TEAM);
  const float pivot = conv->layer_norm.centers ? quads[0].x : 0.0f;
  float4 sums = 0.0f, squares = 0.0f;

#pragma unroll 6
  for (int i = id % TEAM; i < conv->group_inputs / 4; i += TEAM) {
    float4 quad = quads[i] - pivot;

    sums += quad;
    squares += quad * quad;
  }
  parts[id] = (float4) (dot (sums, (float4) (1.0f)), dot (squares, (float4) (1.0f)), pivot, 0.0f);
  barrier (CLK_LOCAL_MEM_FENCE);
}

INLINE void
find_norm (Place *window, local const float4 *parts, const NetGemm *conv, int row)
{
  float2 means = 0.0f;

  parts += min (row, TILE_PIXELS - 1) * TEAM;
#pragma unroll 4
  for (int i = 0; i < TEAM; i++)
    means += parts[i].xy;
  means /= (float) conv->group_inputs;

  const float shift = conv->layer_norm.centers ? means.x : 0.0f;
  window->mean = parts[0].z + shift;
  window->factor = rsqrt (fdim (means.y, shift * shift) + conv->layer_norm.epsilon);
}

INLINE uint2
load_normalized (global const float *input, Place origin, int index)
{
  float4 quad = (load_quad (input, index, false) - origin.mean) * origin.factor;

  return (uint2) (pack_pair (quad.lo), pack_pair (quad.hi));
}

/* It always loads, as a branch would have each load wait for the one before. */
INLINE Chunk
gather (global const float *input, const NetGemm *conv, Place origin, Tap tap)
{
  const int index = origin.index + (tap.channels > 0 ? tap.place.index : 0);
#if CHUNK == 4
  const Chunk chunk = load_normalized (input, origin, index);
#else
  const Chunk chunk =
      (Chunk) (load_normalized (input, origin, index), load_normalized (input, origin, index + 4));
#endif

  return tap.channels > 0 ? chunk : (Chunk) (0);
}

#else

/* Zeros for what lies outside the image or past the depth. */
INLINE Chunk
gather (global const float *input, const NetGemm *conv, Place origin, Tap tap)
{
  global const Element *first = (global const Element *) input + (origin.index + tap.place.index);
  bool inside = POINTWISE ||
      (((uint) (origin.x + tap.place.x) < (uint) conv->input.width) &
          ((uint) (origin.y + tap.place.y) < (uint) conv->input.height));

#if INPUT_ALIGNED
  return (inside & (tap.channels > 0)) ? *(global const Chunk *) first : (Chunk) (0);
#else
  uint e[CHUNK];

#pragma unroll
  for (int i = 0; i < CHUNK; i++)
    e[i] = (inside & (tap.channels > i)) ? first[i] : 0;
#if !INPUT_HALF
  return (Chunk) (e[0], e[1], e[2], e[3]);
#elif CHUNK == 4
  return (Chunk) (e[0] | e[1] << 16, e[2] | e[3] << 16);
#else
  return (Chunk) (e[0] | e[1] << 16, e[2] | e[3] << 16, e[4] | e[5] << 16, e[6] | e[7] << 16);
#endif
#endif
}

#endif

/* The number among all blocks of the tile's @block. One past its group's end repeats the last. */
INLINE int
locate_block (const NetGemm *conv, int block)
{
  return (int) get_group_id (2) * conv->group_blocks +
      min ((int) get_group_id (1) * (TILE_CHANNELS / NET_BLOCK) + block, conv->group_blocks - 1);
}

INLINE global const Chunk *
locate_weights (global const float *packed, const NetGemm *conv)
{
  return (global const Chunk *) (packed + 2 * NET_BLOCK * conv->blocks);
}

/* The sums in local memory are [SLICES][TILE_PIXELS][SUMS_PITCH] quads. The spare quad spreads a
 * column over the banks. */
#define TILE_QUADS (TILE_CHANNELS / 4)
#define SUMS_PITCH (TILE_QUADS + 1)
#define SUMS_SIZE (SLICES * TILE_PIXELS * SUMS_PITCH)

/* A work-item finishes one quad of channels, in every FINISH_STRIDE'th pixel. */
#define FINISH_STRIDE (GROUP_SIZE / TILE_QUADS)
#define FINISH_COUNT ((TILE_PIXELS + FINISH_STRIDE - 1) / FINISH_STRIDE)

typedef struct
{
  float4 bias, scale;
} Affine;

/* Called early, so that the product hides the wait. */
INLINE Affine
load_affine (global const float *packed, const NetGemm *conv)
{
  int quad = get_local_id (0) % TILE_QUADS;
  int index = locate_block (conv, quad / (NET_BLOCK / 4)) * NET_BLOCK + quad % (NET_BLOCK / 4) * 4;
  Affine affine;

  affine.bias = load_quad (packed, index, false);
  affine.scale =
      INPUT_HALF ? load_quad (packed, index + NET_BLOCK * conv->blocks, false) : (float4) (1.0f);
  return affine;
}

INLINE float4
add_slices (local const float4 *sums, int pixel, int quad, Affine affine)
{
  float4 total = sums[pixel * SUMS_PITCH + quad];

#pragma unroll
  for (int slice = 1; slice < SLICES; slice++)
    total += sums[(slice * TILE_PIXELS + pixel) * SUMS_PITCH + quad];
  return total * affine.scale + affine.bias;
}

INLINE void
load_addends (float4 *addends, global const float *residual, int start, int first_row, int rows,
    const NetGemm *conv, bool is_half)
{
#pragma unroll
  for (int i = 0; i < FINISH_COUNT; i++) {
    int row = min (first_row + i * FINISH_STRIDE, rows - 1);

    addends[i] = load_quad (residual, start + row * conv->residual.pixel_stride, is_half);
  }
}

/* The whole group calls this, each work-item after it has written its sums. */
INLINE void
finish_tile (local const float4 *sums, Affine affine, global const float *residual,
    global float *output, const NetGemm *conv)
{
  const int quad = get_local_id (0) % TILE_QUADS, first_row = get_local_id (0) / TILE_QUADS;
  const int first_pixel = get_group_id (0) * TILE_PIXELS;
  const int in_group = get_group_id (1) * TILE_CHANNELS + quad * 4;
  const int channel = get_group_id (2) * conv->group_outputs + in_group;
  const int rows =
      in_group < conv->group_outputs ? min (TILE_PIXELS, conv->pixels - first_pixel) : 0;
  const int residual_start =
      conv->residual.offset + first_pixel * conv->residual.pixel_stride + channel;
  const int output_start = conv->output.offset + first_pixel * conv->output.pixel_stride + channel;
  float4 addends[FINISH_COUNT];

#pragma unroll
  for (int i = 0; i < FINISH_COUNT; i++)
    addends[i] = 0.0f;
  if (conv->plain_output && conv->has_residual && first_row < rows) {
    /* The type is settled outside the loop, where a branch would have each load wait for the last.
     */
    if (conv->residual.is_half)
      load_addends (addends, residual, residual_start, first_row, rows, conv, true);
    else
      load_addends (addends, residual, residual_start, first_row, rows, conv, false);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  if (conv->plain_output) {
#pragma unroll
    for (int i = 0; i < FINISH_COUNT; i++) {
      int row = first_row + i * FINISH_STRIDE;

      if (row < rows)
        store_quad (activate_quad (add_slices (sums, row, quad, affine) + addends[i], ACTIVATION,
                        conv->activation),
            output, output_start + row * conv->output.pixel_stride, conv->output.is_half);
    }
    return;
  }

  /* Rolled up, since building takes longer the more copies of activate() there are. */
#pragma unroll 1
  for (int row = first_row; row < rows; row += FINISH_STRIDE) {
    float4 values = add_slices (sums, row, quad, affine);

#pragma unroll 1
    for (int i = 0; i < min (4, conv->group_outputs - in_group); i++, values = values.yzwx) {
      float value = values.x;

      if (conv->has_residual)
        value += load_element (residual, residual_start + row * conv->residual.pixel_stride + i,
            conv->residual.is_half);
      store_element (activate_quad (value, ACTIVATION, conv->activation).x, output,
          output_start + row * conv->output.pixel_stride + i, conv->output.is_half);
    }
  }
}
