/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layers that work along one axis of tensors of any layout (NetIndexing). One work-item gathers a
 * run of the innermost loop; in the other kernels it computes one line along the axis. */
#include "kernels/net/combine.h"
#include "kernels/net/element.h"
#include "kernels/net/loops.h"

/* A negative index counts from the end. Any other outside the axis, NaN too, becomes an end. */
INLINE int
load_index (global const float *indices, int place, const NetIndexing *args)
{
  float index = load_element (indices, place, args->indices.is_half), last = args->length - 1;

  index = index < 0.0f ? index + args->length : index;
  return (int) (index > 0.0f ? (index < last ? index : last) : 0.0f);
}

/* Adds one tap to @count neighbours that share it, or starts their sums with it. */
INLINE void
add_tap (global const float *from, global float *to, int count, float weight, int is_first)
{
  int i = 0;

  for (; i + 8 <= count; i += 8) {
    float8 term = weight * vload8 (0, from + i);
    vstore8 (is_first ? term : term + vload8 (0, to + i), 0, to + i);
  }
  for (; i < count; i++)
    to[i] = is_first ? weight * from[i] : weight * from[i] + to[i];
}

kernel void
gather_taps (global const float *x, global const float *indices, global const float *weights,
    global float *output, NetIndexing args, int has_weights, int run)
{
  int item = get_global_id (0), runs = (args.extent.sizes[0] + run - 1) / run;
  int line = item / runs, first = item % runs * run;
  if (line >= count_steps (&args.extent, 1))
    return;

  int count = min (run, args.extent.sizes[0] - first);
  int to = locate (&args.extent, &args.output, 1, line) + first * args.output.strides[0];
  int from = locate (&args.extent, &args.x, 1, line) + first * args.x.strides[0];
  int index = locate (&args.extent, &args.indices, 1, line) + first * args.indices.strides[0];
  int weight = locate (&args.extent, &args.values, 1, line) + first * args.values.strides[0];

  if (count > 1 && args.x.strides[0] == 1 && args.output.strides[0] == 1 && !args.x.is_half &&
      !args.output.is_half && args.indices.strides[0] == 0 && args.values.strides[0] == 0) {
    int added = 0;
    for (int tap = 0; tap < args.count; tap++) {
      float factor = has_weights
          ? load_element (weights, weight + tap * args.value_step, args.values.is_half)
          : 1.0f;
      int source = from + load_index (indices, index + tap * args.index_step, &args) * args.x_step;
      if (factor != 0.0f)
        add_tap (x + source, output + to, count, factor, added++ == 0);
    }
    for (int i = 0; added == 0 && i < count; i++)
      output[to + i] = 0.0f;
    return;
  }

  for (int i = 0; i < count; i++) {
    float sum = 0.0f;
    for (int tap = 0; tap < args.count; tap++) {
      float factor = has_weights
          ? load_element (weights, weight + tap * args.value_step, args.values.is_half)
          : 1.0f;
      int source = from + load_index (indices, index + tap * args.index_step, &args) * args.x_step;
      if (factor != 0.0f)
        sum += factor * load_element (x, source, args.x.is_half);
    }
    store_element (sum, output, to, args.output.is_half);
    to += args.output.strides[0];
    from += args.x.strides[0];
    index += args.indices.strides[0];
    weight += args.values.strides[0];
  }
}

/* The updates are applied in order, so indices that repeat give the same result each time. */
kernel void
scatter_lines (global const float *x, global const float *indices, global const float *updates,
    global float *output, NetIndexing args, int kind)
{
  int line = get_global_id (0);
  if (line >= count_steps (&args.extent, 0))
    return;

  int to = locate (&args.extent, &args.output, 0, line);
  int from = locate (&args.extent, &args.x, 0, line);
  int index = locate (&args.extent, &args.indices, 0, line);
  int update = locate (&args.extent, &args.values, 0, line);

  for (int i = 0; i < args.length; i++)
    store_element (load_element (x, from + i * args.x_step, args.x.is_half), output,
        to + i * args.output_step, args.output.is_half);
  for (int i = 0; i < args.count; i++) {
    int target = to + load_index (indices, index + i * args.index_step, &args) * args.output_step;
    float value = load_element (updates, update + i * args.value_step, args.values.is_half);
    if (kind != NET_COMBINE_COPY)
      value = combine (kind, load_element (output, target, args.output.is_half), value);
    store_element (value, output, target, args.output.is_half);
  }
}

/* NaN ranks as minus infinity. */
INLINE float
load_key (global const float *x, int from, const NetIndexing *args, int index)
{
  float value = load_element (x, from + index * args->x_step, args->x.is_half);

  return value == value ? value : -INFINITY;
}

INLINE int
ranks_lower (float a, int a_index, float b, int b_index)
{
  return a < b || (a == b && a_index > b_index);
}

/* Puts @index at @place of a @heap of @size indices, whose root ranks lowest, and lets it sink. */
INLINE void
sift_down (global const float *x, int from, const NetIndexing *args, global float *heap, int size,
    int place, int index)
{
  float key = load_key (x, from, args, index);

  for (int child = 2 * place + 1; child < size; child = 2 * place + 1) {
    int lowest = (int) heap[child * args->output_step];
    float lowest_key = load_key (x, from, args, lowest);
    if (child + 1 < size) {
      int other = (int) heap[(child + 1) * args->output_step];
      float other_key = load_key (x, from, args, other);
      if (ranks_lower (other_key, other, lowest_key, lowest)) {
        lowest = other;
        lowest_key = other_key;
        child++;
      }
    }
    if (!ranks_lower (lowest_key, lowest, key, index))
      break;
    heap[place * args->output_step] = lowest;
    place = child;
  }
  heap[place * args->output_step] = index;
}

/* A heap sort of the best so far, in the output, which is never half. */
kernel void
find_largest (global const float *x, global float *output, NetIndexing args)
{
  int line = get_global_id (0);
  if (line >= count_steps (&args.extent, 0))
    return;

  global float *heap = output + locate (&args.extent, &args.output, 0, line);
  int from = locate (&args.extent, &args.x, 0, line);

  for (int i = args.count - 1; i >= 0; i--)
    sift_down (x, from, &args, heap, args.count, i, i);

  float threshold = load_key (x, from, &args, (int) heap[0]);
  for (int i = args.count; i < args.length; i++) {
    if (load_key (x, from, &args, i) > threshold) {
      sift_down (x, from, &args, heap, args.count, 0, i);
      threshold = load_key (x, from, &args, (int) heap[0]);
    }
  }

  for (int size = args.count - 1; size > 0; size--) {
    int last = (int) heap[size * args.output_step];
    heap[size * args.output_step] = heap[0];
    sift_down (x, from, &args, heap, size, 0, last);
  }
}

kernel void
accumulate (global const float *x, global float *output, NetIndexing args)
{
  int line = get_global_id (0);
  if (line >= count_steps (&args.extent, 0))
    return;

  int to = locate (&args.extent, &args.output, 0, line);
  int from = locate (&args.extent, &args.x, 0, line);
  float sum = 0.0f;

  for (int i = 0; i < args.length; i++) {
    sum += load_element (x, from + i * args.x_step, args.x.is_half);
    store_element (sum, output, to + i * args.output_step, args.output.is_half);
  }
}
