/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Attention on NVIDIA's tensor cores, for keys and values of halves. A group computes 16 rows of
 * one matrix. Each of its SLICES warps takes every SLICES'th block of KEYS keys, straight from
 * global memory into registers, and their results meet in local memory. Scores, softmax and sums
 * are in float.
 *
 * Lane 4 g + t has queries g and g + 8. The order of a sum's terms is free, and so is that of the
 * output's columns, so every load is of adjacent elements: of each 32 of a query or a key, the lane
 * has 8 from 8 t; and of values 2 t and 2 t + 1 out of each 8, it has COLUMNS from COLUMNS * g.
 *
 * DEPTH and WIDTH, the lengths of a key and a value, are multiples of 32. */
#include "kernels/net/gpu/quad.h"
#include "kernels/net/matrices.h"

#define WARP 32
#define SLICES (GROUP_SIZE / WARP)
#define QUERIES NET_ATTENTION_QUERIES
#define KEYS NET_ATTENTION_KEYS
#define OCTETS (KEYS / 8)
#define CHUNKS (DEPTH / 32)
#define COLUMNS (WIDTH / 8)
#define PITCH (WIDTH / 4 + 1) /* quads in a row of results; the last has the peak and the total */

#if NVIDIA_CAPABILITY

#define UNROLL _Pragma ("unroll")
#define exponential native_exp

/* @c + @a * @b, where a lane has c at columns 2 t and 2 t + 1 of row g, and then of row g + 8. */
INLINE float4
mma (local float4 *room, uint4 a, uint2 b, float4 c)
{
  float c0 = c.x, c1 = c.y, c2 = c.z, c3 = c.w;

  __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
                   " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                   : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
                   : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
  return (float4) (c0, c1, c2, c3);
}

/* The @values of the lane whose number differs in the bits of @mask. */
INLINE float2
swap_lanes (local float4 *room, float2 values, int mask)
{
  float x, y;

  __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(x) : "f"(values.x), "r"(mask));
  __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(y) : "f"(values.y), "r"(mask));
  return (float2) (x, y);
}

#else

/* The same through local memory, so that any device can test the rest of this file. */
#define UNROLL _Pragma ("unroll 1")
#define exponential exp

INLINE float
multiply_words (uint2 a, uint2 b)
{
  return dot (unpack_quad (a), unpack_quad (b));
}

INLINE float4
mma (local float4 *room, uint4 a, uint2 b, float4 c)
{
  local uint4 *words = (local uint4 *) room;
  const int id = get_local_id (0), columns = GROUP_SIZE + (id & -WARP) + id % 4 * 8;

  words[id] = a;
  words[GROUP_SIZE + id] = (uint4) (b, b);
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int t = 0; t < 4; t++) {
    uint4 rows = words[(id & -4) + t];
    uint2 even = words[columns + t].xy, odd = words[columns + 4 + t].xy;

    c += (float4) (multiply_words (rows.xz, even), multiply_words (rows.xz, odd),
        multiply_words (rows.yw, even), multiply_words (rows.yw, odd));
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  return c;
}

INLINE float2
swap_lanes (local float4 *room, float2 values, int mask)
{
  room[get_local_id (0)] = (float4) (values, values);
  barrier (CLK_LOCAL_MEM_FENCE);
  values = room[get_local_id (0) ^ mask].xy;
  barrier (CLK_LOCAL_MEM_FENCE);
  return values;
}

#endif

INLINE uint4
load_chunk (global const float *data, int index, int is_half)
{
  if (is_half)
    return ((global const uint4 *) data)[index >> 3];

  float4 low = load_quad (data, index, false), high = load_quad (data, index + 4, false);
  return (uint4) (pack_pair (low.lo), pack_pair (low.hi), pack_pair (high.lo), pack_pair (high.hi));
}

/* Half @index of each of two quads, as a pair. */
INLINE uint
pair_up (uint2 first, uint2 second, int index)
{
  uint a = index < 2 ? first.x : first.y, b = index < 2 ? second.x : second.y;

  return index % 2 == 0 ? (a & 0xffffu) | b << 16 : a >> 16 | (b & 0xffff0000u);
}

/* Adds the slices' results in a fixed order, each weighed by how its peak stands to the highest. */
INLINE void
finish (
    local const float4 *room, global float *output, const NetAttention *step, int matrix, int first)
{
  const int target = locate_matrix (&step->stack, &step->output, matrix);

  for (int i = get_local_id (0); i < QUERIES * WIDTH / 4; i += GROUP_SIZE) {
    const int row = i / (WIDTH / 4), quad = i % (WIDTH / 4);
    float peak = -FLT_MAX, total = 0.0f;
    float4 sum = 0.0f;

    UNROLL
    for (int slice = 0; slice < SLICES; slice++)
      peak = fmax (peak, room[(slice * QUERIES + row + 1) * PITCH - 1].x);
    UNROLL
    for (int slice = 0; slice < SLICES; slice++) {
      local const float4 *results = room + (slice * QUERIES + row) * PITCH;
      float decay = exponential (results[PITCH - 1].x - peak);

      total += decay * results[PITCH - 1].y;
      sum += decay * results[quad];
    }
    if (first + row < step->n_queries) {
      store_quad (sum * (1.0f / total), output,
          target + (first + row) * step->output.row + quad * 4, step->output.is_half);
    }
  }
}

__attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) kernel void
attend (global const float *restrict queries, global const float *restrict keys,
    global const float *restrict values, global const float *restrict bias,
    global float *restrict output, NetAttention step)
{
  local float4 room[SLICES * QUERIES * PITCH];
  const int id = get_local_id (0), slice = id / WARP, g = id % WARP / 4, t = id % 4;
  const int group = get_group_id (0), groups = (step.n_queries + QUERIES - 1) / QUERIES;
  const int first_row = group % groups * QUERIES, matrix = group / groups,
            last_key = step.n_keys - 1;
  /* Oclgrind misreads the min() of a vector and a scalar. */
  const int2 rows = min (first_row + (int2) (g, g + 8), (int2) (step.n_queries - 1));
  const int2 first_query =
      locate_matrix (&step.stack, &step.queries, matrix) + rows * step.queries.row + 8 * t;
  const int2 first_term = locate_matrix (&step.stack, &step.bias, matrix) + rows * step.bias.row;
  const int first_key = locate_matrix (&step.stack, &step.keys, matrix) + 8 * t;
  const int first_value = locate_matrix (&step.stack, &step.values, matrix) + COLUMNS * g;
  uint4 upper[CHUNKS], lower[CHUNKS];
  float2 peak = -FLT_MAX, total = 0.0f;
  float4 results[COLUMNS];

  UNROLL
  for (int c = 0; c < CHUNKS; c++) {
    upper[c] = load_chunk (queries, first_query.x + 32 * c, QUERIES_HALF);
    lower[c] = load_chunk (queries, first_query.y + 32 * c, QUERIES_HALF);
  }
  UNROLL
  for (int i = 0; i < COLUMNS; i++)
    results[i] = 0.0f;

    /* Every warp makes every round. Keys past the last repeat it, and get no weight. */
#pragma unroll 1
  for (int round = 0; round < step.n_keys; round += SLICES * KEYS) {
    const int start = round + slice * KEYS;
    uint4 key_chunks[OCTETS][CHUNKS];
    uint2 value_quads[2 * OCTETS][COLUMNS / 4];
    float4 scores[OCTETS];
    float2 higher = peak;

    UNROLL
    for (int o = 0; o < OCTETS; o++) {
      int key = first_key + min (start + 8 * o + g, last_key) * step.keys.column;
      UNROLL
      for (int c = 0; c < CHUNKS; c++)
        key_chunks[o][c] = load_chunk (keys, key + 32 * c, true);
    }
    UNROLL
    for (int i = 0; i < 2 * OCTETS; i++) {
      int value = first_value + min (start + i / 2 * 8 + 2 * t + i % 2, last_key) * step.values.row;
      UNROLL
      for (int q = 0; q < COLUMNS / 4; q++)
        value_quads[i][q] = ((global const uint2 *) values)[(value >> 2) + q];
    }

    UNROLL
    for (int o = 0; o < OCTETS; o++) {
      const int2 pair = start + 8 * o + 2 * t + (int2) (0, 1);
      const int4 terms = first_term.xxyy + min (pair, (int2) last_key).xyxy * step.bias.column;
      float4 sums = 0.0f;

      UNROLL
      for (int c = 0; c < CHUNKS; c++) {
        sums = mma (room, (uint4) (upper[c].x, lower[c].x, upper[c].y, lower[c].y),
            key_chunks[o][c].lo, sums);
        sums = mma (room, (uint4) (upper[c].z, lower[c].z, upper[c].w, lower[c].w),
            key_chunks[o][c].hi, sums);
      }
      sums *= step.scale;
      if (HAS_BIAS) {
        sums += (float4) (load_element (bias, terms.x, BIAS_HALF),
            load_element (bias, terms.y, BIAS_HALF), load_element (bias, terms.z, BIAS_HALF),
            load_element (bias, terms.w, BIAS_HALF));
      }
      scores[o] = select (sums, (float4) (-INFINITY), pair.xyxy > last_key);
      higher = fmax (higher, fmax (scores[o].xz, scores[o].yw));
    }
    higher = fmax (higher, swap_lanes (room, higher, 1));
    higher = fmax (higher, swap_lanes (room, higher, 2));

    const float2 decay = exponential (peak - higher);
    peak = higher;
    total *= decay;
    UNROLL
    for (int i = 0; i < COLUMNS; i++)
      results[i] *= decay.xxyy;

    UNROLL
    for (int o = 0; o < OCTETS; o += 2) {
      const float4 first = exponential (scores[o] - peak.xxyy);
      const float4 second = exponential (scores[o + 1] - peak.xxyy);
      const uint4 weights = (uint4) (pack_pair (first.lo), pack_pair (first.hi),
          pack_pair (second.lo), pack_pair (second.hi));

      total += first.xz + first.yw + second.xz + second.yw;
      UNROLL
      for (int i = 0; i < COLUMNS; i++) {
        uint2 column =
            (uint2) (pair_up (value_quads[2 * o][i / 4], value_quads[2 * o + 1][i / 4], i % 4),
                pair_up (value_quads[2 * o + 2][i / 4], value_quads[2 * o + 3][i / 4], i % 4));

        results[i] = mma (room, weights, column, results[i]);
      }
    }
  }
  total += swap_lanes (room, total, 1);
  total += swap_lanes (room, total, 2);

  /* Column n of results[i] is the output's column n * COLUMNS + i. */
  local float4 *above = room + (slice * QUERIES + g) * PITCH, *below = above + 8 * PITCH;
  UNROLL
  for (int q = 0; q < COLUMNS / 4; q++) {
    const float4 a = results[4 * q], b = results[4 * q + 1];
    const float4 c = results[4 * q + 2], d = results[4 * q + 3];
    const int even = t * COLUMNS / 2 + q, odd = even + COLUMNS / 4;

    above[even] = (float4) (a.x, b.x, c.x, d.x);
    above[odd] = (float4) (a.y, b.y, c.y, d.y);
    below[even] = (float4) (a.z, b.z, c.z, d.z);
    below[odd] = (float4) (a.w, b.w, c.w, d.w);
  }
  if (t == 0) {
    above[PITCH - 1] = (float4) (peak.x, total.x, 0.0f, 0.0f);
    below[PITCH - 1] = (float4) (peak.y, total.y, 0.0f, 0.0f);
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  finish (room, output, &step, matrix, first_row);
}
