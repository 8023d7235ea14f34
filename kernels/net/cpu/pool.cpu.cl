/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pooling of channels-last maps, a vector of channels at a time. */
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
