/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An inner product, whose time is that of reading its weights. Those of an input that is zero, as
 * most are after a ReLU, are not read. One work-item computes one panel of outputs for up to
 * MAX_ROWS inputs.
 *
 * The weights are the panels of ocl_step_pack_panel(), NET_CPU_DENSE_PANEL wide but for the last,
 * which is padded to whole vectors. */
#include "kernels/net/cpu/vector.h"

#define MAX_ROWS NET_CPU_DENSE_ROWS
#define VECTORS (NET_CPU_DENSE_PANEL / LANES)
#define BLOCK 1024 /* inputs that are sifted at a time */
#define TERMS 4 /* rows of weights per pass over the sums */

kernel void
inner_product (global const float *input, global const float *residual, global const float *weights,
    global float *output, NetConv step)
{
  const NetConv conv = step;
  int channel = get_global_id (0) * NET_CPU_DENSE_PANEL, first_row = get_global_id (1) * MAX_ROWS;
  if (channel >= conv.output.channels || first_row >= conv.output.images)
    return;

  int depth = conv.input.channels, stride = conv.input.pixel_stride;
  int rows = smaller (MAX_ROWS, conv.output.images - first_row);
  int vectors = smaller (VECTORS, (conv.output.channels - channel + LANES - 1) / LANES);
  int width = vectors * LANES;
  Vector sums[MAX_ROWS][VECTORS];

  input += conv.input.offset + first_row * stride;
  weights += channel * (1 + depth);
  for (int row = 0; row < rows; row++) {
    for (int v = 0; v < vectors; v++)
      sums[row][v] = load_vector (weights + v * LANES);
  }
  weights += width;

  for (int start = 0; start < depth; start += BLOCK) {
    int used[BLOCK], count = 0;
    for (int k = start; k < smaller (start + BLOCK, depth); k++) {
      int needed = 0;
      ROLLED_FOR (int row = 0; row < rows; row++)
        needed |= input[row * stride + k] != 0.0f;
      used[count] = k;
      count += needed;
    }

    for (int i = 0; i < count; i += TERMS) {
      global const float *filters[TERMS], *later[TERMS];
      UNROLLED (t, TERMS) {
        filters[t] = weights + used[smaller (i + t, count - 1)] * width;
        later[t] = weights + used[smaller (i + t + 2 * TERMS, count - 1)] * width;
      }

      ROLLED_FOR (int row = 0; row < rows; row++) {
        float values[TERMS];
        UNROLLED (t, TERMS)
          values[t] = i + t < count ? input[row * stride + used[i + t]] : 0.0f;

        ROLLED_FOR (int v = 0; v < vectors; v++) {
          Vector sum = sums[row][v];
          UNROLLED (t, TERMS) {
            prefetch_line ((size_t) (later[t] + v * LANES));
            sum += values[t] * load_vector (filters[t] + v * LANES);
          }
          sums[row][v] = sum;
        }
      }
    }
  }

  for (int row = 0; row < rows; row++) {
    ROLLED_FOR (int v = 0; v < vectors; v++) {
      int first = channel + v * LANES;
      finish_vector (sums[row][v], residual, output, &conv, first_row + row, first,
          conv.output.channels - first);
    }
  }
}
