/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolution for any GPU; gemm.h describes tiles and slices.
 *
 * A work-item sums PART_PIXELS x PART_CHANNELS outputs in registers. The group walks the depth in
 * steps of STAGES chunks for each slice: it stages a step's inputs and weights in local memory, and
 * loads the next step's while it multiplies. Weights are packed as [block][depth][NET_BLOCK].
 *
 * With HALF_ARITHMETIC a work-item adds up one step's products as half, and the steps as float.
 * The weights are scaled so that such a run cannot overflow. */
#define CHUNK 4
#include "kernels/net/gpu/gemm.h"

#if HALF_ARITHMETIC
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half4 Quad;

/* NVIDIA's compiler, on which this is tested, lacks as_half4(). */
typedef union
{
  Chunk chunk;
  Quad quad;
} Bits;
#define TO_QUAD(bits) ((Bits){ bits }).quad
#elif INPUT_HALF
typedef float4 Quad;
#define TO_QUAD(chunk) unpack_quad (chunk)
#else
typedef float4 Quad;
#define TO_QUAD(chunk) as_float4 (chunk)
#endif

#define PART_QUADS (PART_CHANNELS / 4)
#define ITEMS_ACROSS (TILE_CHANNELS / PART_CHANNELS)
#define ITEMS_DOWN (TILE_PIXELS / PART_PIXELS)
#define STEP_CHUNKS (SLICES * STAGES)

/* Local memory holds inputs as [pixel][INPUT_PITCH] and weights as [block][BLOCK_PITCH], both
 * padded to spread over the banks. At the end the sums take their place. */
#define INPUT_PITCH (STEP_CHUNKS + 1)
#define BLOCK_QUADS (STEP_CHUNKS * NET_BLOCK)
#define BLOCK_PITCH (BLOCK_QUADS + 4)
#define OPERANDS_SIZE (TILE_PIXELS * INPUT_PITCH + TILE_CHANNELS / NET_BLOCK * BLOCK_PITCH)

/* A work-item loads a chunk of each INPUT_STRIDE'th pixel, and each GROUP_SIZE'th weight quad. */
#define INPUT_STRIDE (GROUP_SIZE / STEP_CHUNKS)
#define INPUT_LOADS ((TILE_PIXELS + INPUT_STRIDE - 1) / INPUT_STRIDE)
#define WEIGHT_LOADS (STEP_CHUNKS * TILE_CHANNELS / GROUP_SIZE)

typedef struct
{
  Chunk inputs[INPUT_LOADS], weights[WEIGHT_LOADS];
} Stage;

/* Past the depth, the weights repeat and the inputs are zeros. */
INLINE void
fetch (Stage *stage, int first_chunk, const Place *windows, global const float *input,
    global const Chunk *weights, const NetGemm *conv)
{
  const uint id = get_local_id (0);
  const Tap tap = locate_chunk (conv, first_chunk + id % STEP_CHUNKS);
  const int block_size = conv->chunks * NET_BLOCK;

#pragma unroll
  for (int i = 0; i < WEIGHT_LOADS; i++) {
    uint quad = id + i * GROUP_SIZE;

    stage->weights[i] = weights[locate_block (conv, quad / BLOCK_QUADS) * block_size +
        min (first_chunk * NET_BLOCK + (int) (quad % BLOCK_QUADS), block_size - 1)];
  }
#pragma unroll
  for (int i = 0; i < INPUT_LOADS; i++)
    stage->inputs[i] = gather (input, conv, windows[i], tap);
}

INLINE void
share (const Stage *stage, local Quad *inputs, local Quad *weights)
{
  const uint id = get_local_id (0);

#pragma unroll
  for (int i = 0; i < WEIGHT_LOADS; i++) {
    uint quad = id + i * GROUP_SIZE;

    weights[quad / BLOCK_QUADS * BLOCK_PITCH + quad % BLOCK_QUADS] = TO_QUAD (stage->weights[i]);
  }
#pragma unroll
  for (int i = 0; i < INPUT_LOADS; i++) {
    uint row = id / STEP_CHUNKS + i * INPUT_STRIDE;

    if (row < TILE_PIXELS)
      inputs[row * INPUT_PITCH + id % STEP_CHUNKS] = TO_QUAD (stage->inputs[i]);
  }
}

/* Neighbouring work-items take neighbouring pixels and quads, so a work-item's own are spread out.
 */
INLINE void
multiply (Quad sums[PART_PIXELS][PART_QUADS], local const Quad *inputs, local const Quad *weights,
    uint row, uint column, uint slice)
{
  /* With two sets of sums, Intel's Arc has no registers left to load a later chunk early. */
#if HALF_ARITHMETIC
#pragma unroll 1
#else
#pragma unroll
#endif
  for (int c = 0; c < STAGES; c++) {
    uint chunk = c * SLICES + slice;

#pragma unroll
    for (int q = 0; q < PART_QUADS; q++) {
      uint quad = column + q * ITEMS_ACROSS;
      local const Quad *w = weights + quad / 4 * BLOCK_PITCH + chunk * NET_BLOCK + quad % 4;
      Quad w0 = w[0], w1 = w[4], w2 = w[8], w3 = w[12];

#pragma unroll
      for (int p = 0; p < PART_PIXELS; p++) {
        Quad x = inputs[(row + p * ITEMS_DOWN) * INPUT_PITCH + chunk];

        sums[p][q] = w3 * x.w + (w2 * x.z + (w1 * x.y + (w0 * x.x + sums[p][q])));
      }
    }
  }
}

__attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) kernel void
convolve (global const float *restrict input, global const float *restrict packed,
    global const float *restrict residual, global float *restrict output, NetGemm conv)
{
  local float4 tile[SUMS_SIZE > OPERANDS_SIZE ? SUMS_SIZE : OPERANDS_SIZE];
  local Quad *shared_inputs = (local Quad *) tile;
  local Quad *shared_weights = shared_inputs + TILE_PIXELS * INPUT_PITCH;
  const uint id = get_local_id (0);
  const uint column = id % ITEMS_ACROSS, row = id / ITEMS_ACROSS % ITEMS_DOWN;
  const uint slice = id / (ITEMS_ACROSS * ITEMS_DOWN);
  global const Chunk *weights = locate_weights (packed, &conv);
  const Affine affine = load_affine (packed, &conv);
  float4 sums[PART_PIXELS][PART_QUADS];
  Place windows[INPUT_LOADS];
  Stage stage;

#pragma unroll
  for (int i = 0; i < INPUT_LOADS; i++)
    windows[i] =
        locate_window (&conv, get_group_id (0) * TILE_PIXELS + id / STEP_CHUNKS + i * INPUT_STRIDE);
#if NORMALIZES
  sum_pixels (tile, input, &conv);
#pragma unroll
  for (int i = 0; i < INPUT_LOADS; i++)
    find_norm (&windows[i], tile, &conv, id / STEP_CHUNKS + i * INPUT_STRIDE);
  barrier (CLK_LOCAL_MEM_FENCE);
#endif
#pragma unroll
  for (int i = 0; i < PART_PIXELS * PART_QUADS; i++)
    sums[i / PART_QUADS][i % PART_QUADS] = 0.0f;

  fetch (&stage, 0, windows, input, weights, &conv);
#pragma unroll 1
  for (int next = STEP_CHUNKS; next < conv.chunks + STEP_CHUNKS; next += STEP_CHUNKS) {
    share (&stage, shared_inputs, shared_weights);
    barrier (CLK_LOCAL_MEM_FENCE);
    if (next < conv.chunks)
      fetch (&stage, next, windows, input, weights, &conv);

#if HALF_ARITHMETIC
    Quad run[PART_PIXELS][PART_QUADS] = { { (Quad) (0) } };

    multiply (run, shared_inputs, shared_weights, row, column, slice);
#pragma unroll
    for (int i = 0; i < PART_PIXELS * PART_QUADS; i++) {
      Quad part = run[i / PART_QUADS][i % PART_QUADS];

      sums[i / PART_QUADS][i % PART_QUADS] +=
          (float4) ((float) part.x, (float) part.y, (float) part.z, (float) part.w);
    }
#else
    multiply (sums, shared_inputs, shared_weights, row, column, slice);
#endif
    barrier (CLK_LOCAL_MEM_FENCE);
  }

#pragma unroll
  for (int i = 0; i < PART_PIXELS * PART_QUADS; i++) {
    int p = i / PART_QUADS, q = i % PART_QUADS;

    tile[(slice * TILE_PIXELS + row + p * ITEMS_DOWN) * SUMS_PITCH + column + q * ITEMS_ACROSS] =
        sums[p][q];
  }
  finish_tile (tile, affine, residual, output, &conv);
}
