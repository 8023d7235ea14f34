/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolutions by Winograd's minimal filtering, at the points 0, 1, -1, (2, -2) and infinity. The
 * map is cut into overlapping patches, and a tile is ROWS patches. Channels come in whole vectors.
 *
 * Transformed input:  [tile][position in the patch][patch of the tile][channel]
 * Weights, per panel: a row of biases, then [position][input channel of the group] rows */
#include "kernels/net/cpu/tile.h"

typedef struct
{
  int image, y, x; /* of its first output */
} Patch;

INLINE Patch
find_patch (const NetWinograd *winograd, int index)
{
  int row = index / winograd->across;
  Patch patch = { row / winograd->down, row % winograd->down * winograd->size,
    index % winograd->across * winograd->size };

  return patch;
}

/* In place, on @side values. */
INLINE void
transform_input_line (Vector *line, int side)
{
  Vector d0 = line[0], d1 = line[1], d2 = line[2], d3 = line[3];

  if (side == 4) {
    line[0] = d0 - d2;
    line[1] = d1 + d2;
    line[2] = d2 - d1;
    line[3] = d3 - d1;
    return;
  }

  Vector d4 = line[4], d5 = line[5];
  Vector even = d4 - 4.0f * d2, odd = d3 - 4.0f * d1;
  Vector wide_even = d4 - d2, wide_odd = d3 - d1;
  line[0] = 4.0f * (d0 - d2) + wide_even;
  line[1] = even + odd;
  line[2] = even - odd;
  line[3] = wide_even + 2.0f * wide_odd;
  line[4] = wide_even - 2.0f * wide_odd;
  line[5] = (d5 - d3) - 4.0f * wide_odd;
}

/* @side must be a constant. */
INLINE void
transform_patch (
    global const float *input, global float *to, const NetConv *conv, Patch patch, int side)
{
  const NetMap *map = &conv->input;
  int top = patch.y - conv->window.pad_top, left = patch.x - conv->window.pad_left;
  int corner =
      map->offset + ((patch.image * map->height + top) * map->width + left) * map->pixel_stride;
  int has_column[6];

  UNROLLED_UP_TO (x, side, 6)
    has_column[x] = (uint) (left + x) < (uint) map->width;

  ROLLED_FOR (int channel = 0; channel < map->channels; channel += LANES) {
    Vector values[36];

    ROLLED_FOR (int y = 0; y < side; y++) {
      int has_row = (uint) (top + y) < (uint) map->height && patch.image < map->images;
      int row = corner + y * map->width * map->pixel_stride + channel;
      Vector line[6];
      UNROLLED_UP_TO (x, side, 6)
        line[x] =
            has_row && has_column[x] ? load_vector (input + (row + x * map->pixel_stride)) : 0.0f;
      transform_input_line (line, side);
      UNROLLED_UP_TO (x, side, 6)
        values[y * side + x] = line[x];
    }
    ROLLED_FOR (int x = 0; x < side; x++) {
      Vector line[6];
      UNROLLED_UP_TO (y, side, 6)
        line[y] = values[y * side + x];
      transform_input_line (line, side);
      UNROLLED_UP_TO (y, side, 6)
        store_vector (line[y], to + ((y * side + x) * ROWS * map->channels + channel));
    }
  }
}

/* One work-item transforms one patch; those that fill up the last tile become zeros. */
kernel void
transform_input (global const float *input, global float *transformed, NetConv step,
    NetWinograd winograd, int patches)
{
  int index = get_global_id (0);
  if (index >= patches)
    return;

  const NetConv conv = step;
  int positions = winograd.side * winograd.side;
  global float *to =
      transformed + (index / ROWS * positions * ROWS + index % ROWS) * conv.input.channels;

  if (winograd.side == 4)
    transform_patch (input, to, &conv, find_patch (&winograd, index), 4);
  else
    transform_patch (input, to, &conv, find_patch (&winograd, index), 6);
}

/* From @side values to @size. */
INLINE void
transform_output_line (const Vector *line, Vector *to, int side, int size)
{
  Vector sum = line[1] + line[2], difference = line[1] - line[2];

  if (side == 4) {
    to[0] = line[0] + sum;
    to[1] = difference + line[3];
    return;
  }

  Vector wide_sum = line[3] + line[4];
  Vector wide_difference = line[3] - line[4];
  to[0] = line[0] + sum + wide_sum;
  if (size == 2) {
    to[1] = difference + 2.0f * wide_difference + line[5];
  } else {
    to[1] = difference + 2.0f * wide_difference;
    to[2] = sum + 4.0f * wide_sum;
    to[3] = difference + 8.0f * wide_difference + line[5];
  }
}

/* @products has the patch's positions ROWS * 2 vectors apart. @side and @size must be constants. */
INLINE void
transform_output (const Vector *products, Vector bias, Vector results[4][4], int side, int size)
{
  Vector halfway[4][6];

  UNROLLED_UP_TO (x, side, 6) {
    Vector line[6], shorter[4];
    UNROLLED_UP_TO (y, side, 6)
      line[y] = products[(y * side + x) * ROWS * 2];
    transform_output_line (line, shorter, side, size);
    UNROLLED_UP_TO (y, size, 4)
      halfway[y][x] = shorter[y];
  }
  UNROLLED_UP_TO (y, size, 4) {
    /* The value at the point 1 goes once into every output. */
    halfway[y][1] += bias;
    transform_output_line (halfway[y], results[y], side, size);
  }
}

INLINE void
finish_patch (const Vector *products, Vector bias, global const float *residual,
    global float *output, const NetConv *conv, const NetWinograd *winograd, Patch patch,
    int channel)
{
  int rows = smaller (winograd->size, conv->output.height - patch.y);
  int columns = smaller (winograd->size, conv->output.width - patch.x);
  int pixel = (patch.image * conv->output.height + patch.y) * conv->output.width + patch.x;
  int is_plain = !conv->has_residual && conv->activation.kind <= NET_ACTIVATION_CLIP;
  Vector results[4][4];

  if (winograd->size == 4)
    transform_output (products, bias, results, 6, 4);
  else if (winograd->side == 6)
    transform_output (products, bias, results, 6, 2);
  else
    transform_output (products, bias, results, 4, 2);

  ROLLED_FOR (int y = 0; y < rows; y++, pixel += conv->output.width) {
    if (is_plain) {
      global float *to =
          output + (conv->output.offset + pixel * conv->output.pixel_stride + channel);
      UNROLLED_UP_TO (x, columns, 4) {
        store_vector (clip_vector (results[y][x], conv->activation.alpha, conv->activation.beta),
            to + x * conv->output.pixel_stride);
      }
    } else {
      ROLLED_FOR (int x = 0; x < columns; x++)
        finish_vector (results[y][x], residual, output, conv, pixel + x, channel, LANES);
    }
  }
}

INLINE void
multiply_position (global const float *values, int channels, int depth, global const float *weights,
    int width, int vectors, Vector *products, Lookahead *ahead)
{
  global const float *rows[ROWS];
  Vector sums[ROWS][2];

  UNROLLED (i, ROWS) {
    rows[i] = values + i * channels;
    sums[i][0] = sums[i][1] = 0.0f;
  }
  multiply_tile (sums, rows, depth, weights, width, vectors, ahead);
  UNROLLED (i, ROWS) {
    UNROLLED_UP_TO (v, vectors, 2)
      products[i * 2 + v] = sums[i][v];
  }
}

/* One work-item computes the outputs of a run of tiles for one panel. */
kernel void
multiply_and_finish (global const float *transformed, global const float *residual,
    global const float *weights, global float *output, NetConv step, NetWinograd shape,
    NetShares shares)
{
  int item = get_global_id (0);
  if (item >= count_shares (&shares))
    return;

  const NetConv conv = step;
  const NetWinograd winograd = shape;
  Share share = find_share (&shares, item);
  Panel panel = find_panel (&conv, share.first_panel);
  int positions = winograd.side * winograd.side, tiles = share.end_tile - share.first_tile;
  int channels = conv.input.channels, depth = channels / conv.groups;
  int width = get_panel_width (panel);
  global const float *biases = weights + panel.column * (1 + positions * depth);
  Vector products[NET_CPU_WINOGRAD_VECTORS];

  ROLLED_FOR (int position = 0; position < positions; position++) {
    global const float *filters = biases + (1 + position * depth) * width;
    Lookahead ahead = { (size_t) (filters + depth * width),
      (width * sizeof (float) + tiles - 1) / larger (tiles, 1) };

    ROLLED_FOR (int tile = 0; tile < tiles; tile++) {
      global const float *values = transformed +
          (((share.first_tile + tile) * positions + position) * ROWS * channels +
              panel.group * depth);
      Vector *to = products + (tile * positions + position) * ROWS * 2;

      if (WHOLE_PANELS && width == PANEL) {
        multiply_position (values, channels, depth, filters, PANEL, 2, to, &ahead);
      } else {
        ROLLED_FOR (int v = 0; v < width / LANES; v++)
          multiply_position (
              values, channels, depth, filters + v * LANES, width, 1, to + v, &ahead);
      }
    }
  }

  int first = share.first_tile * ROWS;
  int count = smaller (tiles * ROWS, conv.output.images * winograd.across * winograd.down - first);
  ROLLED_FOR (int i = 0; i < count; i++) {
    Patch patch = find_patch (&winograd, first + i);
    ROLLED_FOR (int v = 0; v < width / LANES; v++) {
      finish_patch (products + (i / ROWS * positions * ROWS + i % ROWS) * 2 + v,
          load_vector (biases + v * LANES), residual, output, &conv, &winograd, patch,
          panel.channel + v * LANES);
    }
  }
}
