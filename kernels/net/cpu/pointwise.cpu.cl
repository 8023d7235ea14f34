/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A 1x1 convolution of one group, which is a plain matrix product. Work-items and weights are those
 * of conv.cpu.cl. With few input channels, its search for windows would cost as much as the sums.
 */
#include "kernels/net/cpu/tile.h"

/* Terms for each pass through the loop, and for each line that is fetched ahead. */
#define TERMS 2

/* @vectors must be a constant. */
INLINE void
multiply_pixels (Vector sums[ROWS][2], global const float *const rows[ROWS], int depth,
    global const float *weights, int width, int vectors, Lookahead *ahead)
{
  size_t k = 0;

  UNROLLED (i, ROWS) {
    UNROLLED_UP_TO (v, vectors, 2)
      sums[i][v] = load_vector (weights + v * LANES);
  }
  weights += width;

  ROLLED_FOR (; k + TERMS <= (size_t) depth; k += TERMS, weights += TERMS * width) {
    prefetch_line (ahead->address);
    ahead->address += TERMS * ahead->step;
    UNROLLED (t, TERMS)
      add_term (sums, rows, k + t, weights + t * width, vectors);
  }
  if (k < (size_t) depth)
    add_term (sums, rows, k, weights, vectors);
}

kernel void
convolve (global const float *input, global const float *residual, global const float *weights,
    global float *output, NetConv step, NetShares shares)
{
  int item = get_global_id (0);
  if (item >= count_shares (&shares))
    return;

  const NetConv conv = step;
  int depth = conv.input.channels, channels = conv.output.channels;
  int pixels = conv.output.images * conv.output.height * conv.output.width;
  Share share = find_share (&shares, item);
  int first = share.first_panel * PANEL, end = smaller (share.end_panel * PANEL, channels);
  Lookahead ahead = start_lookahead (&shares, &share, weights + first * (1 + depth), 1 + depth);

  for (int pixel = share.first_tile * ROWS; pixel < share.end_tile * ROWS; pixel += ROWS) {
    int count = smaller (ROWS, pixels - pixel);
    global const float *rows[ROWS];

    /* Rows past the last pixel repeat it. */
    UNROLLED (i, ROWS)
      rows[i] =
          input + (conv.input.offset + (pixel + smaller (i, count - 1)) * conv.input.pixel_stride);

    for (int channel = first; channel < end; channel += PANEL) {
      global const float *panel = weights + channel * (1 + depth);
      int left = channels - channel, width = left > LANES ? PANEL : LANES;
      Vector sums[ROWS][2];

      if (WHOLE_PANELS && width == PANEL) {
        multiply_pixels (sums, rows, depth, panel, PANEL, 2, &ahead);
        store_tile (sums, residual, output, &conv, pixel, count, channel, left, 2);
        continue;
      }
      ROLLED_FOR (int lane = 0; lane < width; lane += LANES) {
        multiply_pixels (sums, rows, depth, panel + lane, width, 1, &ahead);
        store_tile (sums, residual, output, &conv, pixel, count, channel + lane, left - lane, 1);
      }
    }
  }
}
