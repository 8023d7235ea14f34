/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layer normalisation and attention, on operands of any layout. */
#include "kernels/net/element.h"
#include "kernels/net/loops.h"
#include "kernels/net/matrices.h"

/* One work-item computes one line. */
kernel void
layer_norm (global const float *input, global const float *scale, global const float *shift,
    global float *output, NetLines args, NetLayerNorm norm)
{
  int index = get_global_id (0);
  if (index >= count_steps (&args.lines, 0))
    return;

  int source = locate (&args.lines, &args.from, 0, index),
      target = locate (&args.lines, &args.to, 0, index);
  float mean = 0.0f, variance = 0.0f;

  for (int i = 0; norm.centers && i < args.length; i++)
    mean += load_element (input, source + i * args.from_step, args.from.is_half);
  mean /= (float) args.length;
  for (int i = 0; i < args.length; i++) {
    float value = load_element (input, source + i * args.from_step, args.from.is_half) - mean;
    variance += value * value;
  }

  float factor = 1.0f / sqrt (variance / (float) args.length + norm.epsilon);
  for (int i = 0; i < args.length; i++) {
    float value = load_element (input, source + i * args.from_step, args.from.is_half) - mean;
    store_element (
        value * factor * scale[i] + shift[i], output, target + i * args.to_step, args.to.is_half);
  }
}

/* Eight elements of a row from @place, of which those past the first @count repeat the last. */
INLINE float8
load_columns (global const float *data, const NetMatrices *operand, int place, int count)
{
#define COLUMN(i) \
  load_element (data, place + min (i, count - 1) * operand->column, operand->is_half)
  return (float8) (COLUMN (0), COLUMN (1), COLUMN (2), COLUMN (3), COLUMN (4), COLUMN (5),
      COLUMN (6), COLUMN (7));
}

/* One work-item computes eight columns (y) of one row of one matrix (x). The sums are kept
 * relative to the greatest score so far, so the keys are read once. */
kernel void
attend (global const float *queries, global const float *keys, global const float *values,
    global const float *bias, global float *output, NetAttention step)
{
  int item = get_global_id (0), column = get_global_id (1) * 8;
  int row = item % step.n_queries, matrix = item / step.n_queries;
  if (column >= step.width || matrix >= count_matrices (&step.stack))
    return;

  int query = locate_matrix (&step.stack, &step.queries, matrix) + row * step.queries.row;
  int key = locate_matrix (&step.stack, &step.keys, matrix);
  int value = locate_matrix (&step.stack, &step.values, matrix) + column * step.values.column;
  int term = locate_matrix (&step.stack, &step.bias, matrix) + row * step.bias.row;
  float peak = -FLT_MAX, total = 0.0f;
  float8 sums = 0.0f;

  for (int k = 0; k < step.n_keys; k++) {
    float score = 0.0f;
    for (int i = 0; i < step.depth; i++) {
      score += load_element (queries, query + i * step.queries.column, step.queries.is_half) *
          load_element (keys, key + i * step.keys.row + k * step.keys.column, step.keys.is_half);
    }
    score *= step.scale;
    if (step.has_bias)
      score += load_element (bias, term + k * step.bias.column, step.bias.is_half);

    float higher = fmax (peak, score), decay = exp (peak - higher), weight = exp (score - higher);
    peak = higher;
    total = total * decay + weight;
    sums = sums * decay +
        weight *
            load_columns (values, &step.values, value + k * step.values.row, step.width - column);
  }

  int target = locate_matrix (&step.stack, &step.output, matrix) + row * step.output.row;
  for (int i = column; i < min (column + 8, step.width); i++, sums = sums.s12345670)
    store_element (sums.s0 / total, output, target + i * step.output.column, step.output.is_half);
}
