/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Attention on any GPU. A group of 64 computes QUERIES rows of one matrix, and takes the
 * keys and then the values through local memory, KEYS at a time. Four work-items share a row: each
 * has every fourth score, and every fourth quad of the output.
 *
 * A query and a key are DEPTH adjacent elements and a value WIDTH, in aligned quads. INPUT_HALF is
 * the type of keys and values. With HEAD_ROOM, which is at least both, neither sizes an array. */
#include "kernels/net/gpu/quad.h"
#include "kernels/net/matrices.h"

#define QUERIES NET_ATTENTION_QUERIES
#define KEYS NET_ATTENTION_KEYS
#define SCORES (KEYS / 4)

#ifdef HEAD_ROOM
#define LONGEST_KEY HEAD_ROOM
#define LONGEST_VALUE HEAD_ROOM
#else
#define LONGEST_KEY DEPTH
#define LONGEST_VALUE WIDTH
#endif

#define RESULTS ((LONGEST_VALUE / 4 + 3) / 4)

/* In quads. The spare one spreads a column over the banks. */
#define PITCH ((LONGEST_KEY > LONGEST_VALUE ? LONGEST_KEY : LONGEST_VALUE) / 4 + 1)

/* Copies @rows rows of @quads quads to local memory. Those past the first @count repeat the last.
 */
INLINE void
fetch (local float4 *tile, global const float *data, int start, int stride, int rows, int quads,
    int count, int is_half)
{
#pragma unroll 4
  for (int first = 0; first < rows * quads; first += GROUP_SIZE) {
    int index = first + get_local_id (0), row = index / quads, quad = index % quads;
    float4 value =
        load_quad (data, start + min (row, min (rows, count) - 1) * stride + quad * 4, is_half);

    if (row < rows)
      tile[row * PITCH + quad] = value;
  }
}

__attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) kernel void
attend (global const float *restrict queries, global const float *restrict keys,
    global const float *restrict values, global const float *restrict bias,
    global float *restrict output, NetAttention step)
{
  local float4 own[QUERIES * PITCH], block[KEYS * PITCH], shared[QUERIES];
  local float weights[QUERIES * (KEYS + 1)];
  const int id = get_local_id (0), row = id / 4, part = id % 4;
  const int group = get_group_id (0), groups = (step.n_queries + QUERIES - 1) / QUERIES;
  const int first = group % groups * QUERIES, matrix = group / groups;
  const int first_key = locate_matrix (&step.stack, &step.keys, matrix);
  const int first_value = locate_matrix (&step.stack, &step.values, matrix);
  const int first_term = locate_matrix (&step.stack, &step.bias, matrix) +
      min (first + row, step.n_queries - 1) * step.bias.row;
  float peak = -FLT_MAX, total = 0.0f;
  float4 results[RESULTS];

#pragma unroll
  for (int i = 0; i < RESULTS; i++)
    results[i] = 0.0f;
  fetch (own, queries,
      locate_matrix (&step.stack, &step.queries, matrix) + first * step.queries.row,
      step.queries.row, QUERIES, DEPTH / 4, step.n_queries - first, step.queries.is_half);

  for (int start = 0; start < step.n_keys; start += KEYS) {
    const int count = min (KEYS, step.n_keys - start);
    float scores[SCORES], higher = peak;

    fetch (block, keys, first_key + start * step.keys.column, step.keys.column, KEYS, DEPTH / 4,
        count, INPUT_HALF);
    barrier (CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < SCORES; i++)
      scores[i] = 0.0f;
#pragma unroll 1
    for (int quad = 0; quad < DEPTH / 4; quad++) {
      float4 query = own[row * PITCH + quad];
#pragma unroll
      for (int i = 0; i < SCORES; i++)
        scores[i] += dot (query, block[(4 * i + part) * PITCH + quad]);
    }
#pragma unroll
    for (int i = 0; i < SCORES; i++) {
      int key = start + min (4 * i + part, count - 1);

      scores[i] *= step.scale;
      if (step.has_bias)
        scores[i] += load_element (bias, first_term + key * step.bias.column, step.bias.is_half);
      higher = fmax (higher, scores[i]);
    }
    ((local float *) shared)[id] = higher;
    barrier (CLK_LOCAL_MEM_FENCE);

    const float4 peaks = shared[row];
    higher = fmax (fmax (peaks.x, peaks.y), fmax (peaks.z, peaks.w));
#pragma unroll
    for (int i = 0; i < SCORES; i++)
      weights[row * (KEYS + 1) + 4 * i + part] = exp (scores[i] - higher);
    fetch (block, values, first_value + start * step.values.row, step.values.row, KEYS, WIDTH / 4,
        count, INPUT_HALF);
    barrier (CLK_LOCAL_MEM_FENCE);

    const float decay = exp (peak - higher);
    peak = higher;
    total *= decay;
#pragma unroll
    for (int i = 0; i < RESULTS; i++)
      results[i] *= decay;
#pragma unroll 1
    for (int key = 0; key < count; key++) {
      float weight = weights[row * (KEYS + 1) + key];

      total += weight;
#pragma unroll
      for (int i = 0; i < RESULTS; i++)
        results[i] += weight * block[key * PITCH + min (4 * i + part, WIDTH / 4 - 1)];
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }

  const int target =
      locate_matrix (&step.stack, &step.output, matrix) + (first + row) * step.output.row;
#pragma unroll
  for (int i = 0; i < RESULTS; i++) {
    if (first + row < step.n_queries && 4 * i + part < WIDTH / 4)
      store_quad (results[i] / total, output, target + (4 * i + part) * 4, step.output.is_half);
  }
}
