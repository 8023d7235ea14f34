/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pooling, response normalisation and softmax, whose time is mostly that of moving their data. */
#include "kernels/net/loops.h"
#include "kernels/net/cpu/vector.h"

/* Pools @vectors vectors of channels, a constant, over @rows by @columns pixels. */
INLINE void
pool_window (global const float *from, global float *to, const NetMap *map, int rows, int columns,
    int is_max, float scale, int vectors)
{
  Vector results[4];

  UNROLLED_UP_TO (v, vectors, 4)
    results[v] = is_max ? -INFINITY : 0.0f;

  ROLLED_FOR (int y = 0; y < rows; y++) {
    global const float *pixel = from + y * map->width * map->pixel_stride;
    ROLLED_FOR (int x = 0; x < columns; x++, pixel += map->pixel_stride) {
      UNROLLED_UP_TO (v, vectors, 4) {
        Vector value = load_vector (pixel + v * LANES);
        results[v] = is_max ? at_least (results[v], value) : results[v] + value;
      }
    }
  }

  UNROLLED_UP_TO (v, vectors, 4)
    store_vector (is_max ? results[v] : results[v] * scale, to + v * LANES);
}

INLINE void
pool_pixel (global const float *from, global float *to, const NetMap *map, int rows, int columns,
    int is_max, float scale, int channels)
{
  int start = 0;

  ROLLED_FOR (; start + 4 * LANES <= channels; start += 4 * LANES)
    pool_window (from + start, to + start, map, rows, columns, is_max, scale, 4);
  ROLLED_FOR (; start < channels; start += LANES) {
    int channel = fit_vector (start, channels);
    pool_window (from + channel, to + channel, map, rows, columns, is_max, scale, 1);
  }
}

/* Without dilation. One work-item computes one row of output (y) for one of @parts ranges of
 * channels (x), each of a vector at least. */
kernel void
pool (global const float *input, global float *output, NetMap source, NetMap to, NetWindow window,
    int kind, int parts)
{
  const NetMap from = source;
  int part = get_global_id (0), row = get_global_id (1);
  if (part >= parts || row >= to.images * to.height)
    return;

  int part_size = to.channels / LANES / parts * LANES, channel = part * part_size;
  int channels = part == parts - 1 ? to.channels - channel : part_size;
  int top = row % to.height * window.stride_y - window.pad_top;
  int rows = smaller (top + window.height, from.height) - larger (top, 0);
  int padded_rows = smaller (window.height, from.height + window.pad_bottom - top);
  int line = (row / to.height * from.height + larger (top, 0)) * from.width;

  for (int x = 0; x < to.width; x++) {
    int left = x * window.stride_x - window.pad_left;
    int columns = smaller (left + window.width, from.width) - larger (left, 0);
    global const float *first =
        input + (from.offset + (line + larger (left, 0)) * from.pixel_stride + channel);
    global float *result = output + (to.offset + (row * to.width + x) * to.pixel_stride + channel);

    if (kind == NET_POOL_MAX) {
      pool_pixel (first, result, &from, rows, columns, 1, 1.0f, channels);
    } else {
      int count = kind == NET_POOL_AVERAGE
          ? rows * columns
          : padded_rows * smaller (window.width, from.width + window.pad_right - left);
      pool_pixel (
          first, result, &from, rows, columns, 0, 1.0f / (float) larger (count, 1), channels);
    }
  }
}

/* Across channels, with beta = 0.75. One work-item computes one row of pixels. */
kernel void
normalize_response (
    global const float *input, global float *output, NetMap from, NetMap to, NetLrn lrn)
{
  int row = get_global_id (0), channels = to.channels;
  if (row >= to.images * to.height)
    return;

  /* A pixel's squares, between zeros. */
  float padded[NET_CPU_LRN_MAX_CHANNELS + 2 * LANES] __attribute__ ((aligned (64)));
  float *squares = padded + LANES;
  *(UnalignedVector *) padded = 0.0f;
  *(UnalignedVector *) (squares + channels) = 0.0f;

  for (int pixel = row * to.width; pixel < (row + 1) * to.width; pixel++) {
    global const float *values = input + (from.offset + pixel * from.pixel_stride);
    global float *results = output + (to.offset + pixel * to.pixel_stride);

    ROLLED_FOR (int start = 0; start < channels; start += LANES) {
      int channel = fit_vector (start, channels);
      Vector value = load_vector (values + channel);
      *(UnalignedVector *) (squares + channel) = value * value;
    }
    ROLLED_FOR (int start = 0; start < channels; start += LANES) {
      int channel = fit_vector (start, channels);
      Vector sum = 0.0f;
      ROLLED_FOR (int i = 0; i < lrn.size; i++)
        sum += *(UnalignedVector *) (squares + (channel + i - (lrn.size - 1) / 2));

      Vector root = sqrt (lrn.bias + lrn.scale * sum);
      store_vector (load_vector (values + channel) / (root * sqrt (root)), results + channel);
    }
  }
}

/* One work-item computes one line of @length adjacent elements, a vector at least. */
kernel void
softmax (global const float *input, global float *output, NetSoftmax work)
{
  int index = get_global_id (0), length = work.length;
  if (index >= count_steps (&work.lines, 0))
    return;

  global const float *values = input + locate (&work.lines, &work.from, 0, index);
  global float *results = output + locate (&work.lines, &work.to, 0, index);
  int whole = length / LANES * LANES;
  Vector peaks = -INFINITY, sums = 0.0f;
  float peak = -INFINITY, sum = 0.0f;

  ROLLED_FOR (int start = 0; start < length; start += LANES)
    peaks = at_least (peaks, load_vector (values + fit_vector (start, length)));
  ROLLED_FOR (int lane = 0; lane < LANES; lane++)
    peak = ((float *) &peaks)[lane] > peak ? ((float *) &peaks)[lane] : peak;

  /* The last vector overlaps the one before, so its new lanes are summed apart. */
  ROLLED_FOR (int start = 0; start < length; start += LANES) {
    Vector powers = exp_vector (load_vector (values + fit_vector (start, length)) - peak);
    store_vector (powers, results + fit_vector (start, length));
    if (start < whole)
      sums += powers;
  }
  ROLLED_FOR (int lane = 0; lane < LANES; lane++)
    sum += ((float *) &sums)[lane] + (whole + lane < length ? results[whole + lane] : 0.0f);

  ROLLED_FOR (int start = 0; start < length; start += LANES) {
    store_lanes (
        load_lanes (results + start, length - start) / sum, results + start, length - start);
  }
}
