/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolutions with one filter per channel, of which there is a vector at least. One work-item
 * computes one row of output. The weights are one panel of ocl_step_pack_panel(), as wide as the
 * map has channels. */
#include "kernels/net/cpu/vector.h"

/* Outputs per visit to a vector of channels: few enough that the other channels of their pixels are
 * still in the first-level cache when their turn comes. */
#define SPAN 14

INLINE void
load_column (Vector column[3], global const float *const rows[3], const NetMap *map, int x)
{
  UNROLLED (y, 3)
    column[y] = (uint) x < (uint) map->width ? load_vector (rows[y] + x * map->pixel_stride) : 0.0f;
}

/* Slides the window along in registers. With @clips it stores the results, and otherwise leaves
 * them in @results to be activated. That and @stride must be constants. */
INLINE void
filter_row (global const float *const rows[3], Vector filter[3][3], Vector bias,
    global float *output, const NetConv *conv, int first, int end, int stride, int clips,
    Vector *results)
{
  int x = first * stride - conv->window.pad_left;
  Vector left[3], middle[3], right[3];

  load_column (left, rows, &conv->input, x);
  if (stride == 1)
    load_column (middle, rows, &conv->input, x + 1);

  ROLLED_FOR (int i = first; i < end; i++, x += stride) {
    Vector sums[3] = { bias, 0.0f, 0.0f };
    if (stride == 2)
      load_column (middle, rows, &conv->input, x + 1);
    load_column (right, rows, &conv->input, x + 2);

    UNROLLED (y, 3) {
      sums[y] = y == 0 ? bias + left[y] * filter[y][0] : left[y] * filter[y][0];
      sums[y] += middle[y] * filter[y][1];
      sums[y] += right[y] * filter[y][2];
      left[y] = stride == 1 ? middle[y] : right[y];
      middle[y] = right[y];
    }
    if (clips) {
      store_vector (
          clip_vector (sums[0] + sums[1] + sums[2], conv->activation.alpha, conv->activation.beta),
          output + i * conv->output.pixel_stride);
    } else {
      results[i - first] = sums[0] + sums[1] + sums[2];
    }
  }
}

/* For 3x3 windows at a stride of 1 or 2, without dilation or a residual. */
kernel void
filter_3x3 (global const float *input, global const float *residual, global const float *weights,
    global float *output, NetConv step)
{
  const NetConv conv = step;
  int row = get_global_id (0), channels = conv.output.channels;
  if (row >= conv.output.images * conv.output.height)
    return;

  int image = row / conv.output.height;
  int top = row % conv.output.height * conv.window.stride_y - conv.window.pad_top;
  output += conv.output.offset + row * conv.output.width * conv.output.pixel_stride;

  for (int first = 0; first < conv.output.width; first += SPAN) {
    int end = smaller (first + SPAN, conv.output.width);
    for (int start = 0; start < channels; start += LANES) {
      int channel = fit_vector (start, channels);
      global const float *rows[3];
      Vector filter[3][3], results[SPAN + 1];

      /* A row of padding is a row of the image with weights of zero. */
      UNROLLED (y, 3) {
        int inside = larger (smaller (top + y, conv.input.height - 1), 0);
        rows[y] = input +
            (conv.input.offset + channel +
                (image * conv.input.height + inside) * conv.input.width * conv.input.pixel_stride);
        UNROLLED (x, 3) {
          filter[y][x] = inside == top + y
              ? load_vector (weights + ((1 + y * 3 + x) * channels + channel))
              : 0.0f;
        }
      }

      Vector bias = load_vector (weights + channel);
      if (conv.activation.kind <= NET_ACTIVATION_CLIP) {
        if (conv.window.stride_x == 1)
          filter_row (rows, filter, bias, output + channel, &conv, first, end, 1, 1, results);
        else
          filter_row (rows, filter, bias, output + channel, &conv, first, end, 2, 1, results);
        continue;
      }

      results[end - first] = 0.0f;
      if (conv.window.stride_x == 1)
        filter_row (rows, filter, bias, output + channel, &conv, first, end, 1, 0, results);
      else
        filter_row (rows, filter, bias, output + channel, &conv, first, end, 2, 0, results);
      activate_vectors (results, (end - first + 1) & -2, conv.activation);
      ROLLED_FOR (int i = first; i < end; i++)
        store_vector (results[i - first], output + (i * conv.output.pixel_stride + channel));
    }
  }
}

/* Pixels that share each load of a weight. */
#define PIXELS 7

kernel void
filter_any (global const float *input, global const float *residual, global const float *weights,
    global float *output, NetConv step)
{
  const NetConv conv = step;
  const NetWindow *window = &conv.window;
  int row = get_global_id (0), channels = conv.output.channels;
  if (row >= conv.output.images * conv.output.height)
    return;

  int image = row / conv.output.height;
  int top = row % conv.output.height * window->stride_y - window->pad_top;

  for (int first = 0; first < conv.output.width; first += PIXELS) {
    for (int start = 0; start < channels; start += LANES) {
      int channel = fit_vector (start, channels);
      Vector sums[PIXELS], spilled[PIXELS];

      UNROLLED (i, PIXELS)
        sums[i] = load_vector (weights + channel);

      ROLLED_FOR (int tap_y = 0; tap_y < window->height; tap_y++) {
        int y = top + tap_y * window->dilation_y;
        if ((uint) y >= (uint) conv.input.height)
          continue;

        global const float *line = input +
            (conv.input.offset + channel +
                (image * conv.input.height + y) * conv.input.width * conv.input.pixel_stride);
        ROLLED_FOR (int tap_x = 0; tap_x < window->width; tap_x++) {
          Vector weight =
              load_vector (weights + ((1 + tap_y * window->width + tap_x) * channels + channel));
          int x = first * window->stride_x - window->pad_left + tap_x * window->dilation_x;
          UNROLLED (i, PIXELS) {
            if ((uint) x < (uint) conv.input.width)
              sums[i] += weight * load_vector (line + x * conv.input.pixel_stride);
            x += window->stride_x;
          }
        }
      }

      UNROLLED (i, PIXELS)
        spilled[i] = sums[i];
      ROLLED_FOR (int i = 0; i < smaller (PIXELS, conv.output.width - first); i++) {
        finish_vector (spilled[i], residual, output, &conv, row * conv.output.width + first + i,
            channel, LANES);
      }
    }
  }
}
