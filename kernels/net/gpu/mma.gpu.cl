/* Convolution on NVIDIA's tensor cores; product.h describes tiles and slices.
 *
 * A warp sums PART_CHANNELS x PART_PIXELS outputs over every SLICES'th step of the depth. A step is
 * four chunks of 16 bytes. Operands go from global memory straight into the registers that mma.sync
 * reads, STAGES steps ahead of their use: slices have no operands in common, so local memory would
 * only add barriers.
 *
 * Lane 4 g + t holds chunk t of pixel g, out of each 8 pixels. The order of a sum's terms is free,
 * so words 0 and 1 of the chunks make the B operand of one instruction, and words 2 and 3 that of a
 * second. The weights are packed to match, as [block][step][instruction][lane] of one A operand:
 * the first word for channels g and g + 8, then the second word for both. */
#define CHUNK (INPUT_HALF ? 8 : 4)
#include "kernels/net/gpu/product.h"

#define WARP 32
#define BLOCKS (PART_CHANNELS / NET_BLOCK)
#define OCTETS (PART_PIXELS / 8)
#define WARPS_ACROSS (TILE_CHANNELS / PART_CHANNELS)
#define WARPS_DOWN (TILE_PIXELS / PART_PIXELS)

typedef struct
{
  uint4 weights[BLOCKS][2];
  uint4 inputs[OCTETS];
} Stage;

/* A lane's sums are channel g at pixels 2 t and 2 t + 1, then channel g + 8 at the same. */
typedef float4 Sums[BLOCKS][OCTETS];

#if NVIDIA_CAPABILITY

/* clang-format off */
#define MMA(instruction, a, b, c) \
  float c0 = c.x, c1 = c.y, c2 = c.z, c3 = c.w; \
  __asm__ (instruction : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3) \
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y)); \
  return (float4) (c0, c1, c2, c3)

INLINE float4
mma (uint4 a, uint2 b, float4 c)
{
#if !INPUT_HALF
  MMA ("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
       " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};", a, b, c);
#elif NVIDIA_CAPABILITY >= 80
  MMA ("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
       " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};", a, b, c);
#else
  MMA ("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
       " {%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
       "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
       " {%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};", a, b, c);
#endif
}
/* clang-format on */

/* The nearest value with TF32's 11 significant bits, and what is left of a float after it. */
INLINE uint4
high_part (uint4 floats)
{
  return (floats + 0x1000u) & 0xffffe000u;
}

INLINE uint4
low_part (uint4 floats)
{
  return as_uint4 (as_float4 (floats) - as_float4 (high_part (floats)));
}

INLINE float4
multiply_step (uint4 first, uint4 second, uint4 input, float4 sums)
{
#if INPUT_HALF
  return mma (second, input.hi, mma (first, input.lo, sums));
#else
  /* Three products of parts keep 22 of a float's 24 bits. Tensor cores round their sums towards
   * zero, an error that would build up over the depth: so each step starts from zero, with its
   * small terms, and is added to the rest in ordinary arithmetic. */
  float4 step = 0.0f;

  step = mma (low_part (first), high_part (input).lo, step);
  step = mma (low_part (second), high_part (input).hi, step);
  step = mma (high_part (first), low_part (input).lo, step);
  step = mma (high_part (second), low_part (input).hi, step);
  step = mma (high_part (first), high_part (input).lo, step);
  step = mma (high_part (second), high_part (input).hi, step);
  return sums + step;
#endif
}

INLINE void
multiply (const Stage *stage, Sums sums, local Stage *lanes)
{
#pragma unroll
  for (int b = 0; b < BLOCKS; b++)
#pragma unroll
    for (int o = 0; o < OCTETS; o++)
      sums[b][o] =
          multiply_step (stage->weights[b][0], stage->weights[b][1], stage->inputs[o], sums[b][o]);
}

#else

INLINE float
multiply_words (uint a, uint b)
{
  return INPUT_HALF ? dot (unpack_pair (a), unpack_pair (b)) : as_float (a) * as_float (b);
}

INLINE float
multiply_chunks (uint2 first, uint2 second, uint4 input)
{
  return multiply_words (first.x, input.x) + multiply_words (first.y, input.y) +
      multiply_words (second.x, input.z) + multiply_words (second.y, input.w);
}

/* What mma.sync does, by way of local memory, so that any device can test the rest of this file. */
INLINE void
multiply (const Stage *stage, Sums sums, local Stage *lanes)
{
  const int id = get_local_id (0);
  local const Stage *channel = lanes + (id & ~3), *pixel = lanes + (id & -WARP) + id % 4 * 8;

  lanes[id] = *stage;
  barrier (CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
  for (int i = 0; i < BLOCKS * OCTETS * 4; i++) {
    int b = i / 4 / OCTETS, o = i / 4 % OCTETS, t = i % 4;
    uint4 first = channel[t].weights[b][0], second = channel[t].weights[b][1];
    uint4 even = pixel[t].inputs[o], odd = pixel[4 + t].inputs[o];

    sums[b][o] += (float4) (multiply_chunks (first.xz, second.xz, even),
        multiply_chunks (first.xz, second.xz, odd), multiply_chunks (first.yw, second.yw, even),
        multiply_chunks (first.yw, second.yw, odd));
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

#endif

/* Where a lane's operands come from. */
typedef struct
{
  int weights[BLOCKS];
  Place windows[OCTETS];
} Sources;

/* A step past the last has the last one's weights, and zeros for input. */
INLINE void
fetch (Stage *stage, int step, const Sources *sources, global const float *restrict input,
    global const uint4 *restrict weights, const NetProduct *conv)
{
  const Tap tap = locate_chunk (conv, step * 4 + get_local_id (0) % 4);
  const int offset = min (step, (conv->chunks - 1) >> 2) * 2 * WARP;

#pragma unroll
  for (int b = 0; b < BLOCKS; b++) {
    global const uint4 *operands = weights + (sources->weights[b] + offset);

    stage->weights[b][0] = operands[0];
    stage->weights[b][1] = operands[WARP];
  }
#pragma unroll
  for (int o = 0; o < OCTETS; o++)
    stage->inputs[o] = gather (input, conv, sources->windows[o], tap);
}

__attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) kernel void
convolve (global const float *restrict input, global const float *restrict packed,
    global const float *restrict residual, global float *restrict output, NetProduct conv)
{
  local float4 tile[SUMS_SIZE];
#if NVIDIA_CAPABILITY
  local Stage *lanes = 0;
#else
  local Stage lanes[GROUP_SIZE];
#endif
  const uint id = get_local_id (0);
  const int lane = id % WARP, slice = id / (WARP * WARPS_ACROSS * WARPS_DOWN);
  const int first_channel = id / WARP % WARPS_ACROSS * PART_CHANNELS;
  const int first_row = id / (WARP * WARPS_ACROSS) % WARPS_DOWN * PART_PIXELS;
  const int steps = (conv.chunks + 3) >> 2, rounds = (steps + SLICES - 1) / SLICES;
  global const uint4 *weights = locate_weights (packed, &conv);
  const Affine affine = load_affine (packed, &conv);
  Sources sources;
  Stage stages[STAGES];
  Sums sums;

#pragma unroll
  for (int b = 0; b < BLOCKS; b++) {
    sources.weights[b] =
        locate_block (&conv, first_channel / NET_BLOCK + b) * steps * 2 * WARP + lane;
#pragma unroll
    for (int o = 0; o < OCTETS; o++)
      sums[b][o] = 0.0f;
  }
#pragma unroll
  for (int o = 0; o < OCTETS; o++)
    sources.windows[o] =
        locate_window (&conv, get_group_id (0) * TILE_PIXELS + first_row + o * 8 + lane / 4);

#if AHEAD
  Stage next[STAGES];
#pragma unroll
  for (int s = 0; s < STAGES; s++)
    if (s < rounds)
      fetch (&next[s], s * SLICES + slice, &sources, input, weights, &conv);
#endif
#pragma unroll 1
  for (int round = 0; round < rounds; round += STAGES) {
#if AHEAD
#pragma unroll
    for (int s = 0; s < STAGES; s++)
      stages[s] = next[s];
#pragma unroll
    for (int s = 0; s < STAGES; s++)
      if (round + s + STAGES < rounds)
        fetch (&next[s], (round + s + STAGES) * SLICES + slice, &sources, input, weights, &conv);
#else
#pragma unroll
    for (int s = 0; s < STAGES; s++)
      if (round + s < rounds)
        fetch (&stages[s], (round + s) * SLICES + slice, &sources, input, weights, &conv);
#endif
#pragma unroll
    for (int s = 0; s < STAGES; s++)
      if (round + s < rounds)
        multiply (&stages[s], sums, lanes);
  }

  local float *mine = (local float *) tile +
      (slice * TILE_PIXELS + first_row + lane % 4 * 2) * SUMS_PITCH * 4 + first_channel + lane / 4;
#pragma unroll
  for (int b = 0; b < BLOCKS; b++) {
#pragma unroll
    for (int o = 0; o < OCTETS; o++) {
      local float *even = mine + o * 8 * SUMS_PITCH * 4 + b * NET_BLOCK;
      local float *odd = even + SUMS_PITCH * 4;

      even[0] = sums[b][o].x;
      odd[0] = sums[b][o].y;
      even[8] = sums[b][o].z;
      odd[8] = sums[b][o].w;
    }
  }
  finish_tile (tile, affine, residual, output, &conv);
}
