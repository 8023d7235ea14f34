/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Products between activations of any layout. A group of 64 computes SIDE x SIDE outputs of one
 * matrix, and a work-item 4 x 4 of them. */
#include "kernels/net/element.h"
#include "kernels/net/gpu/layout.h"
#include "kernels/net/matrices.h"

#define SIDE NET_PRODUCT_SIDE
#define DEPTH NET_PRODUCT_DEPTH
#define PITCH (SIDE / 4 + 1) /* quads; the spare one spreads a column over the banks */

/* Copies DEPTH terms of SIDE lines to local memory as [term][line], with zeros past their ends.
 * Neighbouring work-items go the way in which the elements are adjacent. */
INLINE void
fetch (local float4 *tile, global const float *data, int start, int line_stride, int term_stride,
    int lines, int terms, int is_half)
{
#pragma unroll
  for (int i = 0; i < SIDE * DEPTH; i += NET_PRODUCT_GROUP) {
    int index = i + get_local_id (0);
    int line = term_stride == 1 ? index / DEPTH : index % SIDE;
    int term = term_stride == 1 ? index % DEPTH : index / SIDE;
    float value = load_element (data,
        start + min (line, lines - 1) * line_stride + min (term, terms - 1) * term_stride, is_half);

    ((local float *) tile)[term * PITCH * 4 + line] = term < terms ? value : 0.0f;
  }
}

__attribute__ ((reqd_work_group_size (NET_PRODUCT_GROUP, 1, 1))) kernel void
multiply_matrices (global const float *restrict a, global const float *restrict b,
    global float *restrict output, NetProduct step)
{
  local float4 left[DEPTH * PITCH], right[DEPTH * PITCH];
  const int across = (step.columns + SIDE - 1) / SIDE, down = (step.rows + SIDE - 1) / SIDE;
  const int group = get_group_id (0), matrix = group / (across * down);
  const int column = group % across * SIDE, row = group / across % down * SIDE;
  const int x = get_local_id (0) % (SIDE / 4), y = get_local_id (0) / (SIDE / 4);
  const int first_a = locate_matrix (&step.stack, &step.a, matrix) + row * step.a.row;
  const int first_b = locate_matrix (&step.stack, &step.b, matrix) + column * step.b.column;
  float4 sums[4] = { (float4) (0.0f), (float4) (0.0f), (float4) (0.0f), (float4) (0.0f) };

  for (int start = 0; start < step.depth; start += DEPTH) {
    fetch (left, a, first_a + start * step.a.column, step.a.row, step.a.column, step.rows - row,
        step.depth - start, A_HALF);
    fetch (right, b, first_b + start * step.b.row, step.b.column, step.b.row, step.columns - column,
        step.depth - start, B_HALF);
    barrier (CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (int term = 0; term < DEPTH; term++) {
      float4 factors = left[term * PITCH + y], quad = right[term * PITCH + x];

      sums[0] += factors.x * quad;
      sums[1] += factors.y * quad;
      sums[2] += factors.z * quad;
      sums[3] += factors.w * quad;
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }

  const int target = locate_matrix (&step.stack, &step.output, matrix);
#pragma unroll
  for (int i = 0; i < 4; i++) {
    int line = row + y * 4 + i, end = line < step.rows ? min (column + x * 4 + 4, step.columns) : 0;
    float4 quad = sums[i];

    for (int j = column + x * 4; j < end; j++, quad = quad.yzwx) {
      store_element (quad.x, output, target + line * step.output.row + j * step.output.column,
          step.output.is_half);
    }
  }
}
