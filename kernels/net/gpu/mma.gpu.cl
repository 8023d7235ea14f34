/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolution on NVIDIA's tensor cores; gemm.h describes tiles and slices.
 *
 * A warp sums PART_CHANNELS x PART_PIXELS outputs over every SLICES'th step of the depth. A step is
 * four chunks of 16 bytes. Operands go from global memory straight into the registers that
 * mma.sync reads, STAGES steps at a time: slices have no operands in common, so local memory would
 * only add barriers.
 *
 * Lane 4 g + t holds chunk t of pixel g, out of each 8 pixels. The order of a sum's terms is free,
 * so words 0 and 1 of the chunks make the B operand of one instruction, and words 2 and 3 that of a
 * second. The weights are packed to match, as [block][step][instruction][lane] of one A operand:
 * the first word for channels g and g + 8, then the second word for both. */
#define CHUNK (INPUT_HALF ? 8 : 4)
#include "kernels/net/gpu/gemm.h"

#define WARP 32
#define BLOCKS (PART_CHANNELS / NET_BLOCK)
#define OCTETS (PART_PIXELS / 8)
#define WARPS_ACROSS (TILE_CHANNELS / PART_CHANNELS)
#define WARPS_DOWN (TILE_PIXELS / PART_PIXELS)

/* Where a lane's operands come from. */
typedef struct
{
  global const float *input;
  global const uint4 *weights;
  local const float4 *pixel_sums;
  const NetGemm *conv;
  int id, slice, first_channel, first_row;
  int blocks[BLOCKS];
  Place windows[OCTETS];
} Lane;

/* A lane's operands in one round, which is a step for each slice. */
typedef struct
{
  int round;
  uint4 weights[BLOCKS][2];
  uint4 inputs[OCTETS];
} Stage;

/* A lane's sums are channel g at pixels 2 t and 2 t + 1, then channel g + 8 at the same. */
typedef float4 Sums[BLOCKS][OCTETS];

INLINE int
count_steps (const NetGemm *conv)
{
  return (conv->chunks + 3) >> 2;
}

/* Makes @lane, whose pointers are set, that of work-item @id. */
INLINE void
place_lane (Lane *lane, uint id)
{
  lane->id = id;
  lane->slice = id / (WARP * WARPS_ACROSS * WARPS_DOWN);
  lane->first_channel = id / WARP % WARPS_ACROSS * PART_CHANNELS;
  lane->first_row = id / (WARP * WARPS_ACROSS) % WARPS_DOWN * PART_PIXELS;
#pragma unroll
  for (int b = 0; b < BLOCKS; b++)
    lane->blocks[b] = locate_block (lane->conv, lane->first_channel / NET_BLOCK + b) *
            count_steps (lane->conv) * 2 * WARP +
        id % WARP;
#pragma unroll
  for (int o = 0; o < OCTETS; o++)
    lane->windows[o] = locate_window (
        lane->conv, get_group_id (0) * TILE_PIXELS + lane->first_row + o * 8 + id % WARP / 4);
#if NORMALIZES
#pragma unroll
  for (int o = 0; o < OCTETS; o++)
    find_norm (
        &lane->windows[o], lane->pixel_sums, lane->conv, lane->first_row + o * 8 + id % WARP / 4);
#endif
}

/* A step past the last has the last one's weights, and zeros for input. */
INLINE void
fetch (Stage *stage, const Lane *lane, int round)
{
  const int step = round * SLICES + lane->slice;
  const Tap tap = locate_chunk (lane->conv, step * 4 + (lane->id & 3));
  const int offset = min (step, count_steps (lane->conv) - 1) * 2 * WARP;

  stage->round = round;
#pragma unroll
  for (int b = 0; b < BLOCKS; b++) {
    global const uint4 *operands = lane->weights + (lane->blocks[b] + offset);

    stage->weights[b][0] = operands[0];
    stage->weights[b][1] = operands[WARP];
  }
#pragma unroll
  for (int o = 0; o < OCTETS; o++)
    stage->inputs[o] = gather (lane->input, lane->conv, lane->windows[o], tap);
}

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
multiply (Sums sums, const Lane *lane, const Stage *stage)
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

/* What mma.sync does, so that any device can test the rest of this file: in place of an exchange, a
 * lane fetches what the others in its warp hold. */
INLINE void
multiply (Sums sums, const Lane *lane, const Stage *stage)
{
#pragma unroll 1
  for (int t = 0; t < 4; t++) {
    const int pixels = (lane->id & -WARP) + lane->id % 4 * 8;
    const int ids[3] = { (lane->id & -4) + t, pixels + t, pixels + 4 + t };
    Stage held[3];

#pragma unroll 1
    for (int i = 0; i < 3; i++) {
      Lane other = *lane;

      place_lane (&other, ids[i]);
      fetch (&held[i], &other, stage->round);
    }
#pragma unroll 1
    for (int i = 0; i < BLOCKS * OCTETS; i++) {
      int b = i / OCTETS, o = i % OCTETS;
      uint4 first = held[0].weights[b][0], second = held[0].weights[b][1];
      uint4 even = held[1].inputs[o], odd = held[2].inputs[o];

      sums[b][o] += (float4) (multiply_chunks (first.xz, second.xz, even),
          multiply_chunks (first.xz, second.xz, odd), multiply_chunks (first.yw, second.yw, even),
          multiply_chunks (first.yw, second.yw, odd));
    }
  }
}

#endif

INLINE void
fetch_stages (Stage *stages, const Lane *lane, int first, int rounds)
{
#pragma unroll
  for (int s = 0; s < STAGES; s++)
    if (first + s < rounds)
      fetch (&stages[s], lane, first + s);
}

/* A warp can only wait for all of its loads at once. Floats take long enough to multiply that the
 * next stages are worth fetching meanwhile; for halves, twice the stages at once are the better use
 * of the registers. */
INLINE void
sum_depth (Sums sums, const Lane *lane)
{
  const int rounds = (count_steps (lane->conv) + SLICES - 1) / SLICES;
  const int ahead = INPUT_HALF ? 0 : STAGES;
  Stage stages[STAGES], next[STAGES];

  if (ahead)
    fetch_stages (next, lane, 0, rounds);
#pragma unroll 1
  for (int first = 0; first < rounds; first += STAGES) {
#pragma unroll
    for (int s = 0; s < ahead; s++)
      stages[s] = next[s];
    fetch_stages (ahead ? next : stages, lane, first + ahead, rounds);
#pragma unroll
    for (int s = 0; s < STAGES; s++)
      if (first + s < rounds)
        multiply (sums, lane, &stages[s]);
  }
}

__attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) kernel void
convolve (global const float *restrict input, global const float *restrict packed,
    global const float *restrict residual, global float *restrict output, NetGemm conv)
{
  local float4 tile[SUMS_SIZE];
  const uint id = get_local_id (0);
  const Affine affine = load_affine (packed, &conv);
  Lane lane;
  Sums sums;

  lane.input = input;
  lane.weights = locate_weights (packed, &conv);
  lane.conv = &conv;
  lane.pixel_sums = tile;
#if NORMALIZES
  sum_pixels (tile, input, &conv);
#endif
  place_lane (&lane, id);
#pragma unroll
  for (int i = 0; i < BLOCKS * OCTETS; i++)
    sums[i / OCTETS][i % OCTETS] = 0.0f;
  sum_depth (sums, &lane);
#if NORMALIZES
  barrier (CLK_LOCAL_MEM_FENCE);
#endif

  const int row = lane.slice * TILE_PIXELS + lane.first_row + id % 4 * 2;
  local float *mine =
      (local float *) (tile + row * SUMS_PITCH) + lane.first_channel + id % WARP / 4;
#pragma unroll
  for (int i = 0; i < BLOCKS * OCTETS; i++) {
    int b = i / OCTETS, o = i % OCTETS;
    local float *even = mine + o * 8 * SUMS_PITCH * 4 + b * NET_BLOCK, *odd = even + SUMS_PITCH * 4;

    even[0] = sums[b][o].x;
    odd[0] = sums[b][o].y;
    even[8] = sums[b][o].z;
    odd[8] = sums[b][o].w;
  }
  finish_tile (tile, affine, residual, output, &conv);
}
