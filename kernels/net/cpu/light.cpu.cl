/* The layers without weights, whose time is mostly that of moving their data. */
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

INLINE Vector
load_operand (global const float *line, int stride, int index)
{
  return stride != 0 ? load_vector (line + index) : (Vector) *line;
}

INLINE Vector
combine_vectors (int kind, Vector a, Vector b)
{
  switch (kind) {
    case NET_COMBINE_ADD:
      return a + b;
    case NET_COMBINE_SUB:
      return a - b;
    case NET_COMBINE_DIV:
      return a / b;
    case NET_COMBINE_MAX:
      return at_least (a, b);
    case NET_COMBINE_MIN:
      return b < a ? b : a;
    case NET_COMBINE_PRELU:
      return a < (Vector) 0.0f ? a * b : a;
    default:
      return a * b;
  }
}

INLINE int
locate_line (const NetElementwise *step, const NetStrides *operand, int first, int line, int plane)
{
  return locate (&step->extent, operand, 2, plane) + line * operand->strides[1] +
      first * operand->strides[0];
}

/* One work-item computes a piece of the innermost loop (x; the last takes the remainder too) for a
 * run of the next (y), at one step of the others (z). Unless @by_vectors, it is a plain copy. */
kernel void
elementwise (global const float *a, global const float *b, global const float *c,
    global float *output, NetElementwise work, int piece, int run, int by_vectors)
{
  const NetElementwise step = work;
  int first = get_global_id (0) * piece, line = get_global_id (1) * run, plane = get_global_id (2);
  int length = step.extent.sizes[0] - first;
  if (length < piece || line >= step.extent.sizes[1] || plane >= count_steps (&step.extent, 2))
    return;

  int count = length < 2 * piece ? length : piece;
  int at_a = locate_line (&step, &step.a, first, line, plane);
  int at_b = locate_line (&step, &step.b, first, line, plane);
  int at_c = locate_line (&step, &step.c, first, line, plane);
  int at_output = locate_line (&step, &step.output, first, line, plane);

  for (int i = 0; i < smaller (run, step.extent.sizes[1] - line); i++) {
    global const float *from = a + (at_a + i * step.a.strides[1]);
    global float *to = output + (at_output + i * step.output.strides[1]);

    if (!by_vectors) {
      ROLLED_FOR (int index = 0; index < count; index++)
        to[index * step.output.strides[0]] = from[index * step.a.strides[0]];
      continue;
    }

    ROLLED_FOR (int start = 0; start < count; start += LANES) {
      int index = fit_vector (start, count);
      Vector value = load_operand (from, step.a.strides[0], index);
      if (step.combine != NET_COMBINE_COPY) {
        value = combine_vectors (step.combine, value,
            load_operand (b + (at_b + i * step.b.strides[1]), step.b.strides[0], index));
      }
      if (step.combine == NET_COMBINE_MUL_ADD)
        value += load_operand (c + (at_c + i * step.c.strides[1]), step.c.strides[0], index);
      store_vector (activate_vector (value, step.activation), to + index);
    }
  }
}
