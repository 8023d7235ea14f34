/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Products between activations. No operand is packed beforehand: a work-item copies a panel of one
 * to its stack, and reads the other where it lies, a value at a time, so any strides will do. */
#include "kernels/net/matrices.h"
#include "kernels/net/cpu/tile.h"

/* The rows of a panel, which stays in the first-level cache. */
#define PANEL_ROWS (18 * ROWS)

/* A weight below e^-80 would make products that are denormal, and slow on some cores. */
#define LEAST_EXPONENT -80.0f

/* Adds @count rows of a matrix times a panel of @depth rows to @sums. The elements of a row are
 * @step apart. Rows past the last repeat it. */
INLINE void
multiply_panel (Vector sums[ROWS][2], global const float *matrix, int row_stride, int step,
    int count, Vector panel[][2], int depth)
{
  global const float *rows[ROWS];
  ptrdiff_t place = 0;

  UNROLLED (i, ROWS)
    rows[i] = matrix + smaller (i, count - 1) * row_stride;
  ROLLED_FOR (size_t k = 0; k < (size_t) depth; k++, place += step) {
    Vector first = panel[k][0], second = panel[k][1];

    UNROLLED (i, ROWS) {
      Vector value = rows[i][place];
      sums[i][0] += value * first;
      sums[i][1] += value * second;
    }
  }
}

/* Copies @count columns of a matrix into a panel, with zeros for the rest. */
INLINE void
fill_panel (Vector panel[][2], global const float *matrix, int row_stride, int column_stride,
    int rows, int count)
{
  if (count >= PANEL && column_stride == 1) {
    ROLLED_FOR (int row = 0; row < rows; row++) {
      UNROLLED (v, 2)
        panel[row][v] = load_vector (matrix + row * row_stride + v * LANES);
    }
    return;
  }

  ROLLED_FOR (int row = 0; count < PANEL && row < rows; row++)
    panel[row][0] = panel[row][1] = 0.0f;
  ROLLED_FOR (int lane = 0; lane < smaller (count, PANEL); lane++) {
    global const float *column = matrix + lane * column_stride;
#pragma unroll 4
    for (int row = 0; row < rows; row++)
      ((float *) panel)[row * PANEL + lane] = column[row * row_stride];
  }
}

/* One work-item computes a panel of columns (x) in @run rows (y) of one matrix (z). The output's
 * columns are adjacent. */
kernel void
multiply_matrices (
    global const float *a, global const float *b, global float *output, NetProduct args, int run)
{
  const NetProduct step = args;
  int column = get_global_id (0) * PANEL, first = get_global_id (1) * run;
  int matrix = get_global_id (2), end = smaller (first + run, step.rows);
  if (column >= step.columns || first >= end || matrix >= count_matrices (&step.stack))
    return;

  int count = step.columns - column;
  Vector panel[2 * PANEL_ROWS][2];

  a += locate_matrix (&step.stack, &step.a, matrix);
  b += locate_matrix (&step.stack, &step.b, matrix) + column * step.b.column;
  output += locate_matrix (&step.stack, &step.output, matrix) + column;

  for (int start = 0; start < step.depth; start += 2 * PANEL_ROWS) {
    int depth = smaller (2 * PANEL_ROWS, step.depth - start);

    fill_panel (panel, b + start * step.b.row, step.b.row, step.b.column, depth, count);
    for (int row = first; row < end; row += ROWS) {
      Vector sums[ROWS][2], spilled[2 * ROWS];

      UNROLLED (i, ROWS)
        sums[i][0] = sums[i][1] = 0.0f;
      multiply_panel (sums, a + (row * step.a.row + start * step.a.column), step.a.row,
          step.a.column, end - row, panel, depth);
      UNROLLED (i, 2 * ROWS)
        spilled[i] = sums[i / 2][i % 2];

      ROLLED_FOR (int i = 0; i < 2 * smaller (ROWS, end - row); i++) {
        global float *to = output + ((row + i / 2) * step.output.row + i % 2 * LANES);
        int lanes = count - i % 2 * LANES;

        store_lanes (start > 0 ? spilled[i] + load_lanes (to, lanes) : spilled[i], to, lanes);
      }
    }
  }
}

/* The running softmax of a panel of queries. */
typedef struct
{
  Vector peak[2]; /* the greatest score so far */
  Vector total[2]; /* of the weights so far, relative to it */
} Softmax;

INLINE Vector
weigh (Vector exponent)
{
  return exponent < (Vector) LEAST_EXPONENT
      ? (Vector) 0.0f
      : power_of_two (at_least (exponent, (Vector) LEAST_EXPONENT), M_LOG2E_F);
}

/* Turns @count rows of scores into weights, and sets @decay to the factor for earlier ones. */
INLINE void
advance_softmax (Softmax *softmax, Vector scores[][2], int count, Vector decay[2])
{
  Vector peak[2] = { softmax->peak[0], softmax->peak[1] }, total[2] = { 0.0f, 0.0f };

  ROLLED_FOR (int key = 0; key < count; key++) {
    UNROLLED (v, 2)
      peak[v] = at_least (peak[v], scores[key][v]);
  }
  ROLLED_FOR (int key = 0; key < count; key++) {
    UNROLLED (v, 2) {
      scores[key][v] = weigh (scores[key][v] - peak[v]);
      total[v] += scores[key][v];
    }
  }
  UNROLLED (v, 2) {
    decay[v] = weigh (softmax->peak[v] - peak[v]);
    softmax->total[v] = softmax->total[v] * decay[v] + total[v];
    softmax->peak[v] = peak[v];
  }
}

/* One work-item computes a panel of queries (x) of one matrix (y). All is transposed, with a query
 * in each lane: so the softmax needs no sums across lanes, and keys and values no copy. The scores
 * exist for PANEL_ROWS keys at a time. */
kernel void
attend (global const float *queries, global const float *keys, global const float *values,
    global const float *bias, global float *output, NetAttention args)
{
  const NetAttention step = args;
  int first = get_global_id (0) * PANEL, matrix = get_global_id (1);
  if (first >= step.n_queries || matrix >= count_matrices (&step.stack))
    return;

  int count = smaller (PANEL, step.n_queries - first);
  Vector panel[NET_MAX_HEAD_SIZE][2], scores[PANEL_ROWS][2], results[NET_MAX_HEAD_SIZE + ROWS][2];
  Softmax softmax = { { -FLT_MAX, -FLT_MAX }, { 0.0f, 0.0f } };

  queries += locate_matrix (&step.stack, &step.queries, matrix) + first * step.queries.row;
  keys += locate_matrix (&step.stack, &step.keys, matrix);
  values += locate_matrix (&step.stack, &step.values, matrix);
  bias += locate_matrix (&step.stack, &step.bias, matrix) + first * step.bias.row;
  output += locate_matrix (&step.stack, &step.output, matrix) + first * step.output.row;
  fill_panel (panel, queries, step.queries.column, step.queries.row, step.depth, count);

  for (int start = 0; start < step.n_keys; start += PANEL_ROWS) {
    int block = smaller (PANEL_ROWS, step.n_keys - start);
    Vector sums[ROWS][2], decay[2];

    if (step.has_bias)
      fill_panel (
          scores, bias + start * step.bias.column, step.bias.column, step.bias.row, block, count);
    ROLLED_FOR (int key = 0; key < block; key += ROWS) {
      UNROLLED (i, ROWS)
        sums[i][0] = sums[i][1] = 0.0f;
      multiply_panel (sums, keys + (start + key) * step.keys.column, step.keys.column,
          step.keys.row, block - key, panel, step.depth);
      UNROLLED (i, 2 * ROWS) {
        Vector *score = &scores[key + i / 2][i % 2];
        Vector term = step.has_bias && key + i / 2 < block ? *score : (Vector) 0.0f;
        *score = sums[i / 2][i % 2] * step.scale + term;
      }
    }

    advance_softmax (&softmax, scores, block, decay);
    ROLLED_FOR (int column = 0; column < step.width; column += ROWS) {
      UNROLLED (i, 2 * ROWS)
        sums[i / 2][i % 2] =
            start > 0 ? results[column + i / 2][i % 2] * decay[i % 2] : (Vector) 0.0f;
      multiply_panel (sums, values + (start * step.values.row + column * step.values.column),
          step.values.column, step.values.row, step.width - column, scores, block);
      UNROLLED (i, 2 * ROWS)
        results[column + i / 2][i % 2] = sums[i / 2][i % 2];
    }
  }

  Vector share[2] = { 1.0f / softmax.total[0], 1.0f / softmax.total[1] };
  ROLLED_FOR (int column = 0; column < step.width; column++) {
    UNROLLED (v, 2)
      results[column][v] *= share[v];
  }
  ROLLED_FOR (int lane = 0; lane < count; lane++) {
    global float *row = output + lane * step.output.row;
#pragma unroll 4
    for (int column = 0; column < step.width; column++)
      row[column * step.output.column] = ((float *) results)[column * PANEL + lane];
  }
}
