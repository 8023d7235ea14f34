/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pointwise convolution, a depthwise one of 3x3 and perhaps a 2x2 max pooling, for maps that are
 * too large for a core's cache. One work-item computes a band of rows (x) of one image (y). It
 * keeps the pointwise convolution's last three rows on its stack, with a pixel of zeros at either
 * end.
 *
 * The weights are panels of ocl_step_pack_panel(), as wide as the output, which is whole vectors.
 */
#include "kernels/net/cpu/tile.h"

/* Outputs per visit to a vector of channels, as in depthwise.cpu.cl. It must be even. */
#define SPAN 16

/* ROWS pixels and @vectors vectors of channels, a constant. */
INLINE void
project_tile (Vector *to, global const float *const rows[ROWS], global const float *weights,
    const NetRows *step, int vectors)
{
  const int width = step->output.channels;
  Vector sums[ROWS][2];

  UNROLLED (i, ROWS) {
    UNROLLED_UP_TO (v, vectors, 2)
      sums[i][v] = load_vector (weights + v * LANES);
  }
  ROLLED_FOR (size_t k = 0; k < (size_t) step->input.channels; k++) {
    weights += width;
    add_term (sums, rows, k, weights, vectors);
  }
  UNROLLED (i, ROWS) {
    UNROLLED_UP_TO (v, vectors, 2)
      to[v] = clip_vector (sums[i][v], step->inner_activation.alpha, step->inner_activation.beta);
    to += width / LANES;
  }
}

/* A row of at least ROWS pixels. The last tile overlaps the one before. */
INLINE void
project_row (
    Vector *line, global const float *input, global const float *weights, const NetRows *step)
{
  const int vectors = step->output.channels / LANES;

  ROLLED_FOR (int start = 0; start < step->input.width; start += ROWS) {
    int x = smaller (start, step->input.width - ROWS), v = 0;
    global const float *rows[ROWS];

    UNROLLED (i, ROWS)
      rows[i] = input + (x + i) * step->input.pixel_stride;
    ROLLED_FOR (; WHOLE_PANELS && v + 2 <= vectors; v += 2)
      project_tile (line + (x + 1) * vectors + v, rows, weights + v * LANES, step, 2);
    ROLLED_FOR (; v < vectors; v++)
      project_tile (line + (x + 1) * vectors + v, rows, weights + v * LANES, step, 1);
  }
}

/* Takes in the column at @place, and returns the output whose window it ends. @sums are those of
 * the two windows that are still open. */
INLINE Vector
advance_window (
    Vector sums[2], Vector *const lines[3], size_t place, Vector filter[3][3], Vector bias)
{
  Vector done = sums[0], next = sums[1], last = bias;

  UNROLLED (y, 3) {
    Vector value = lines[y][place];

    done += value * filter[y][2];
    next += value * filter[y][1];
    last += value * filter[y][0];
  }
  sums[0] = next;
  sums[1] = last;
  return done;
}

/* With pooling, a row that @ends_pair takes the maximum with what the row before has stored. */
INLINE void
filter_row (Vector *const lines[3], global const float *filters, global float *output,
    const NetRows *step, int ends_pair)
{
  const int channels = step->output.channels;
  const size_t vectors = channels / LANES, stride = step->output.pixel_stride;
  const float low = step->activation.alpha, high = step->activation.beta;

  ROLLED_FOR (int first = 0; first < step->input.width; first += SPAN) {
    int count = smaller (SPAN, step->input.width - first);

    ROLLED_FOR (size_t v = 0; v < vectors; v++) {
      Vector bias = load_vector (filters + v * LANES), filter[3][3], sums[2] = { bias, bias };
      global float *to = output + ((first >> step->pools) * stride + v * LANES);
      size_t place = first * vectors + v;

      UNROLLED (i, 9)
        filter[i / 3][i % 3] = load_vector (filters + ((1 + i) * channels + v * LANES));
      UNROLLED (i, 2) {
        advance_window (sums, lines, place, filter, bias);
        place += vectors;
      }

      ROLLED_FOR (int i = 0; !step->pools && i < count; i++, place += vectors, to += stride)
        store_vector (
            clip_vector (advance_window (sums, lines, place, filter, bias), low, high), to);
      ROLLED_FOR (int i = 0; step->pools && i < count; i += 2, place += 2 * vectors, to += stride) {
        Vector even = advance_window (sums, lines, place, filter, bias);
        Vector odd = advance_window (sums, lines, place + vectors, filter, bias);
        Vector greatest = clip_vector (at_least (even, odd), low, high);

        store_vector (ends_pair ? at_least (greatest, load_vector (to)) : greatest, to);
      }
    }
  }
}

kernel void
convolve (global const float *input, global const float *weights, global const float *filters,
    global float *output, NetRows args)
{
  const NetRows step = args;
  int first = get_global_id (0) * step.band, image = get_global_id (1);
  if (first >= step.input.height || image >= step.input.images)
    return;

  const int vectors = step.output.channels / LANES, length = (step.input.width + 2) * vectors;
  Vector ring[NET_CPU_RING_FLOATS / LANES];
  Vector *lines[3] = { ring, ring + length, ring + 2 * length };

  input +=
      step.input.offset + image * step.input.height * step.input.width * step.input.pixel_stride;
  output += step.output.offset +
      image * step.output.height * step.output.width * step.output.pixel_stride;

  ROLLED_FOR (int y = first - 1; y <= smaller (first + step.band, step.input.height); y++) {
    Vector *line = lines[0];
    int is_inside = y >= 0 && y < step.input.height;

    lines[0] = lines[1], lines[1] = lines[2], lines[2] = line;
    ROLLED_FOR (int i = 0; i < (is_inside ? vectors : length); i++)
      line[i] = line[length - 1 - i] = 0.0f;
    if (is_inside)
      project_row (line, input + y * step.input.width * step.input.pixel_stride, weights, &step);
    if (y > first) {
      filter_row (lines, filters,
          output + ((y - 1) >> step.pools) * step.output.width * step.output.pixel_stride, &step,
          y % 2 == 0);
    }
  }
}
