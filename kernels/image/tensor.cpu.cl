/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One work-item computes tile (x, y) of batch item z, as kernels/image/tensor.h describes.
 *
 * The box is separable. Lines are first averaged downwards as plain bytes, whatever components they
 * interleave, so one vector loop serves every format. The tile's eight rows are then transposed
 * into the lanes of a float8, and averaging across becomes a scalar loop on such vectors. */
#include "kernels/image/footprint.h"
#include "kernels/image/layout.h"

/* The bytes of a line that are averaged downwards at once: four independent sums hide the latency
 * of the additions. A block may reach into OCL_FRAME_PADDING. */
#define BLOCK_BYTES 64
/* The bytes of a line that are held between the two passes, in 20 KiB of the first-level cache.
 * That is a whole tile of a 1080p plane for a 224x224 tensor. */
#define CHUNK_BYTES 640

typedef struct
{
  int left, top; /* in the tensor */
  int begin, end; /* the columns of the tile that the frame covers */
} Tile;

/* Whether one pass over the lines of component @c also holds the next component. */
INLINE bool
shares_lines (const OclFrameLayout *layout, int c)
{
  OclComponentLayout one = layout->component[c], next = layout->component[c + 1];
  int distance = next.offset - one.offset;

  return one.stride == next.stride && one.shift_y == next.shift_y && distance < next.step &&
      -distance < next.step;
}

/* Interleaves the first four of eight vectors with the last four. Three rounds transpose. */
INLINE void
interleave (const float16 *from, float16 *to)
{
#pragma unroll
  for (int i = 0; i < 4; i++) {
    float16 a = from[i], b = from[i + 4];

    to[2 * i] = (float16) (a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3, a.s4, b.s4, a.s5, b.s5,
        a.s6, b.s6, a.s7, b.s7);
    to[2 * i + 1] = (float16) (a.s8, b.s8, a.s9, b.s9, a.sa, b.sa, a.sb, b.sb, a.sc, b.sc, a.sd,
        b.sd, a.se, b.se, a.sf, b.sf);
  }
}

INLINE float16
load_bytes (global const uchar *bytes)
{
  return convert_float16 (convert_int16 (vload16 (0, bytes)));
}

/* Fills @columns with the weighted sums of @count bytes of the lines under each of eight rows: for
 * each byte, eight floats. */
INLINE void
sum_downwards (
    global const uchar *lines, int stride, const Footprint *rows, int count, float16 *columns)
{
  /* Each row streams along its own few lines, which suits the prefetcher. */
  for (int row = 0; row < OCL_TENSOR_TILE_HEIGHT; row++) {
    Footprint down = rows[row];
    float first_weight = footprint_overlap (down, down.first);
    float last_weight = footprint_overlap (down, down.last);

    for (int block = 0; block < count; block += BLOCK_BYTES) {
      global const uchar *line = lines + down.first * stride + block;
      float16 a = first_weight * load_bytes (line), b = first_weight * load_bytes (line + 16);
      float16 c = first_weight * load_bytes (line + 32), d = first_weight * load_bytes (line + 48);

      for (int i = down.first + 1; i <= down.last; i++) {
        float weight = i == down.last ? last_weight : 1.0f;

        line += stride;
        a += weight * load_bytes (line);
        b += weight * load_bytes (line + 16);
        c += weight * load_bytes (line + 32);
        d += weight * load_bytes (line + 48);
      }
      columns[block / 2 + row] = a;
      columns[block / 2 + 8 + row] = b;
      columns[block / 2 + 16 + row] = c;
      columns[block / 2 + 24 + row] = d;
    }
  }

  for (int byte = 0; byte < count; byte += 16) {
    float16 once[8], twice[8];

    interleave (columns + byte / 2, once);
    interleave (once, twice);
    interleave (twice, columns + byte / 2);
  }
}

/* Adds to @sums the samples that lie in the @count bytes of @columns, times @gain. Sample i is at
 * byte @origin + i * @step, which may be outside. */
INLINE void
sum_across (const float8 *columns, int count, int origin, int step, float8 gain,
    const OclTensorAxis *axis, int shift, Tile tile, float8 *sums)
{
  int lowest = (max (-origin, 0) + step - 1) / step;
  int highest = (max (count - origin, 0) + step - 1) / step - 1;

  /* At the same width, each box is one whole pixel. */
  if (axis->from_size == axis->to_size) {
    for (int x = tile.begin; x < tile.end; x++) {
      int i = (axis->from + tile.left + x - axis->to) >> shift;

      if (i >= lowest && i <= highest)
        sums[x] += columns[origin + i * step] * gain;
    }
    return;
  }

  for (int x = tile.begin; x < tile.end; x++) {
    Footprint across = footprint_find (axis, tile.left + x, shift);
    int first = max (across.first, lowest), last = min (across.last, highest);

    if (first > last)
      continue;

    float8 sum = footprint_overlap (across, first) * columns[origin + first * step];
    if (last > first) {
      for (int i = first + 1; i < last; i++)
        sum += columns[origin + i * step];
      sum += footprint_overlap (across, last) * columns[origin + last * step];
    }
    sums[x] += sum * gain * (1.0f / footprint_length (across));
  }
}

/* Averages components @first...@last, which share their lines, into @sums. */
INLINE void
average_plane (global const uchar *frame, const OclFrameLayout *layout, int first, int last,
    const OclTensorPlacement *placement, Tile tile, float8 sums[3][OCL_TENSOR_TILE_WIDTH])
{
  float16 columns[CHUNK_BYTES / 2];
  Footprint rows[OCL_TENSOR_TILE_HEIGHT];
  float heights[OCL_TENSOR_TILE_HEIGHT];
  int start = 0x7fffffff, stop = 0;
  bool is_wide = OCL_SAMPLE_IS_WIDE (layout->sample);

  /* A row that the frame does not cover repeats the nearest one, and becomes padding later. */
  for (int row = 0; row < OCL_TENSOR_TILE_HEIGHT; row++) {
    int y = clamp (tile.top + row, placement->y.to, placement->y.to + placement->y.to_size - 1);

    rows[row] = footprint_find (&placement->y, y, layout->component[first].shift_y);
    heights[row] = footprint_length (rows[row]);
  }
  float8 gain = 1.0f / vload8 (0, heights);

  for (int c = first; c <= last; c++) {
    OclComponentLayout component = layout->component[c];
    Footprint left = footprint_find (&placement->x, tile.left + tile.begin, component.shift_x);
    Footprint right = footprint_find (&placement->x, tile.left + tile.end - 1, component.shift_x);

    start = min (start, component.offset + left.first * component.step);
    stop = max (stop, component.offset + right.last * component.step + (is_wide ? 2 : 1));
  }

  for (int chunk = start; chunk < stop; chunk += CHUNK_BYTES) {
    int count = min (stop - chunk, CHUNK_BYTES);

    sum_downwards (frame + chunk, layout->component[first].stride, rows, count, columns);
    for (int c = first; c <= last; c++) {
      OclComponentLayout component = layout->component[c];

      /* A mean of 16-bit samples is the mean of their high bytes plus that of the low ones. */
      for (int byte = 0; byte <= (is_wide ? 1 : 0); byte++)
        sum_across ((const float8 *) columns, count, component.offset + byte - chunk,
            component.step, is_wide ? gain * OCL_SAMPLE_BYTE_WEIGHT (layout->sample, byte) : gain,
            &placement->x, component.shift_x, tile, sums[c]);
    }
  }
}

/* Turns the averaged components into channel @c, and stores it. */
INLINE void
store_channel (float8 sums[3][OCL_TENSOR_TILE_WIDTH], const OclFrameLayout *layout, int c,
    const OclTensorAxis *down, Tile tile, global const float *mean_image, global float *item,
    const OclTensorLayout *target)
{
  int width = min (target->width - tile.left, OCL_TENSOR_TILE_WIDTH);
  int height = min (target->height - tile.top, OCL_TENSOR_TILE_HEIGHT);
  float8 values[OCL_TENSOR_TILE_WIDTH];
  float padding = target->padding[c];
  float floors[OCL_TENSOR_TILE_HEIGHT], ceilings[OCL_TENSOR_TILE_HEIGHT];

  for (int row = 0; row < OCL_TENSOR_TILE_HEIGHT; row++) {
    floors[row] = axis_covers (down, tile.top + row) ? 0.0f : padding;
    ceilings[row] = axis_covers (down, tile.top + row) ? 255.0f : padding;
  }
  float8 lowest = vload8 (0, floors), highest = vload8 (0, ceilings);

  for (int x = 0; x < width; x++) {
    float8 value = OCL_TO_RGB (layout, c)[0] * sums[0][x] + OCL_TO_RGB (layout, c)[1] * sums[1][x] +
        OCL_TO_RGB (layout, c)[2] * sums[2][x] + OCL_TO_RGB (layout, c)[3];

    value = x >= tile.begin && x < tile.end ? clamp (value, lowest, highest) : (float8) (padding);
    values[x] = value - target->mean[c];
  }

  float scale = target->scale[c];
  int column_stride = target->column_stride;

  for (int row = 0; row < height; row++) {
    const float *from = (const float *) values + row;
    global float *to = item + c * target->channel_stride + (tile.top + row) * target->row_stride +
        tile.left * column_stride;

    if (target->mean_row_stride != 0) {
      global const float *mean =
          mean_image + mean_image_index (target, c, tile.left, tile.top + row);

      for (int x = 0; x < width; x++)
        to[x * column_stride] =
            (from[x * OCL_TENSOR_TILE_HEIGHT] - mean[x * target->mean_column_stride]) * scale;
    } else {
      for (int x = 0; x < width; x++)
        to[x * column_stride] = from[x * OCL_TENSOR_TILE_HEIGHT] * scale;
    }
  }
}

kernel void
frame_to_tensor (global const uchar *frame, OclFrameLayout layout,
    global const OclTensorPlacement *placements, global const float *mean_image,
    global float *tensor, OclTensorLayout target)
{
  int item = get_global_id (2);
  Tile tile;

  tile.left = get_global_id (0) * OCL_TENSOR_TILE_WIDTH;
  tile.top = get_global_id (1) * OCL_TENSOR_TILE_HEIGHT;
  if (tile.left >= target.width || tile.top >= target.height || item >= target.batch)
    return;

  OclTensorPlacement placement = placements[item];
  float8 sums[3][OCL_TENSOR_TILE_WIDTH];

  tile.begin = max (placement.x.to - tile.left, 0);
  tile.end = min (placement.x.to + placement.x.to_size - tile.left, OCL_TENSOR_TILE_WIDTH);
  if (tile.top >= placement.y.to + placement.y.to_size ||
      tile.top + OCL_TENSOR_TILE_HEIGHT <= placement.y.to)
    tile.end = tile.begin;
  for (int x = 0; x < OCL_TENSOR_TILE_WIDTH; x++)
    sums[0][x] = sums[1][x] = sums[2][x] = (float8) (0.0f);

  for (int first = 0, last = 0; last < 3 && tile.begin < tile.end; last++) {
    if (last == 2 || !shares_lines (&layout, last)) {
      average_plane (frame, &layout, first, last, &placement, tile, sums);
      first = last + 1;
    }
  }

  for (int c = 0; c < target.channels; c++)
    store_channel (sums, &layout, c, &placement.y, tile, mean_image,
        tensor + target.offset + item * target.batch_stride, &target);
}
