/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Elementwise steps. One work-item computes a piece of the innermost loop (x; the last takes the
 * remainder too) for a run of the next (y), at one step of the others (z). */
#include "kernels/net/cpu/vector.h"
#include "kernels/net/loops.h"

INLINE Vector
combine_vectors (int kind, Vector a, Vector b, Vector c)
{
  switch (kind) {
    case NET_COMBINE_COPY:
      return a;
    case NET_COMBINE_ADD:
      return a + b;
    case NET_COMBINE_SUB:
      return a - b;
    case NET_COMBINE_MUL:
      return a * b;
    case NET_COMBINE_DIV:
      return a / b;
    case NET_COMBINE_MAX:
      return at_least (a, b);
    case NET_COMBINE_MIN:
      return b < a ? b : a;
    case NET_COMBINE_PRELU:
      return a < (Vector) 0.0f ? a * b : a;
    default:
      return a * b + c;
  }
}

/* Both functions are odd. Near zero, where their formulas cancel, a series takes over. */
INLINE Vector
tanh_vector (Vector x)
{
  Vector square = x * x;
  Vector series = x * (1.0f + square * (square * (2.0f / 15.0f) - 1.0f / 3.0f));

  return square < (Vector) 0.01f ? series : 1.0f - 2.0f / (1.0f + exp_vector (2.0f * x));
}

/* Abramowitz and Stegun, formula 7.1.26: within 1.5e-7. */
INLINE Vector
erf_vector (Vector x)
{
  Vector square = x * x, t = 1.0f / (1.0f + 0.3275911f * at_least (x, -x));
  Vector series = 1.12837917f * x * (1.0f + square * (square * 0.1f - 1.0f / 3.0f));
  Vector tail = ((1.061405429f * t - 1.453152027f) * t + 1.421413741f) * t - 0.284496736f;
  Vector size = 1.0f - (tail * t + 0.254829592f) * t * exp_vector (-square);

  return square < (Vector) 0.01f ? series : x < (Vector) 0.0f ? -size : size;
}

INLINE Vector
activate_any_vector (Vector x, NetActivation activation)
{
  if (activation.kind <= NET_ACTIVATION_SWISH)
    return activate_vector (x, activation);

  switch (activation.kind) {
    case NET_ACTIVATION_ELU:
      return x < (Vector) 0.0f ? activation.alpha * (exp_vector (x) - 1.0f) : x;
    case NET_ACTIVATION_TANH:
      return tanh_vector (x);
    case NET_ACTIVATION_ERF:
      return erf_vector (x);
    case NET_ACTIVATION_ABS:
      return at_least (x, -x);
    default:
      return sqrt (x);
  }
}

/* An operand's part in a work-item: element i of line j is at start + i * step + j * line_step. */
typedef struct
{
  int start, step, line_step;
} Walk;

INLINE Walk
find_walk (const NetExtent *extent, const NetStrides *operand, int first, int line, int plane)
{
  Walk walk = { locate (extent, operand, 2, plane) + line * operand->strides[1] +
        first * operand->strides[0],
    operand->strides[0], operand->strides[1] };

  return walk;
}

INLINE Vector
load_operand (global const float *data, Walk walk, int line, int index)
{
  data += walk.start + line * walk.line_step;
  return walk.step != 0 ? load_vector (data + index) : (Vector) *data;
}

/* Where the lines are short or have gaps, the operands are gathered into one line first. */
INLINE void
gather (float *to, global const float *data, Walk walk, int lines, int count)
{
  ROLLED_FOR (int i = 0; i < count; i++) {
    ROLLED_FOR (int line = 0; line < lines; line++)
      to[i * lines + line] = data[walk.start + i * walk.step + line * walk.line_step];
  }
}

INLINE void
scatter (const float *from, global float *data, Walk walk, int lines, int count)
{
  ROLLED_FOR (int i = 0; i < count; i++) {
    ROLLED_FOR (int line = 0; line < lines; line++)
      data[walk.start + i * walk.step + line * walk.line_step] = from[i * lines + line];
  }
}

kernel void
elementwise (global const float *a, global const float *b, global const float *c,
    global float *output, NetElementwise args, int piece, int run, int by_vectors)
{
  const NetElementwise step = args;
  int first = get_global_id (0) * piece, line = get_global_id (1) * run, plane = get_global_id (2);
  int length = step.extent.sizes[0] - first;
  if (length < piece || line >= step.extent.sizes[1] || plane >= count_steps (&step.extent, 2))
    return;

  int count = length < 2 * piece ? length : piece,
      lines = smaller (run, step.extent.sizes[1] - line);
  Walk walk_a = find_walk (&step.extent, &step.a, first, line, plane);
  Walk walk_b = find_walk (&step.extent, &step.b, first, line, plane);
  Walk walk_c = find_walk (&step.extent, &step.c, first, line, plane);
  Walk to = find_walk (&step.extent, &step.output, first, line, plane);

  if (by_vectors) {
    ROLLED_FOR (int i = 0; i < lines; i++) {
      ROLLED_FOR (int start = 0; start < count; start += LANES) {
        int index = fit_vector (start, count);
        Vector value = combine_vectors (step.combine, load_operand (a, walk_a, i, index),
            load_operand (b, walk_b, i, index), load_operand (c, walk_c, i, index));
        store_vector (activate_any_vector (value, step.activation),
            output + (to.start + i * to.line_step + index));
      }
    }
    return;
  }

  Vector values[3][2 * NET_CPU_GATHERED / LANES];
  int vectors = (lines * count + LANES - 1) / LANES;
  int has_b = step.combine != NET_COMBINE_COPY, has_c = step.combine == NET_COMBINE_MUL_ADD;

  UNROLLED (i, 3)
    values[i][vectors - 1] = 1.0f;
  gather ((float *) values[0], a, walk_a, lines, count);
  if (has_b)
    gather ((float *) values[1], b, walk_b, lines, count);
  if (has_c)
    gather ((float *) values[2], c, walk_c, lines, count);
  ROLLED_FOR (int i = 0; i < vectors; i++) {
    values[0][i] = activate_any_vector (
        combine_vectors (step.combine, values[0][i], values[has_b][i], values[2 * has_c][i]),
        step.activation);
  }
  scatter ((float *) values[0], output, to, lines, count);
}

/* Copies whose two innermost loops are short, as in upsampling: one work-item takes both of them
 * for a @run of the third (x), at one step of the others (y). The innermost is a vector long at
 * least on both sides; or it takes turns between two such lines, as a channel shuffle does. */
kernel void
copy_blocks (global const float *input, global float *output, NetElementwise args, int run)
{
  const NetElementwise step = args;
  int first = get_global_id (0) * run, plane = get_global_id (1);
  if (plane >= count_steps (&step.extent, 3))
    return;

  int length = step.extent.sizes[0], lines = step.extent.sizes[1];
  input += locate (&step.extent, &step.a, 3, plane);
  output += locate (&step.extent, &step.output, 3, plane);

  ROLLED_FOR (int block = first; block < smaller (first + run, step.extent.sizes[2]); block++) {
    global const float *from = input + block * step.a.strides[2];
    global float *to = output + block * step.output.strides[2];

    ROLLED_FOR (int start = 0; length == 2 && start < lines; start += LANES) {
      int i = fit_vector (start, lines);
      Vector even = load_vector (from + i), odd = load_vector (from + (step.a.strides[0] + i));
      Vector low = 0.0f, high = 0.0f;

      low.even = even.lo, low.odd = odd.lo;
      high.even = even.hi, high.odd = odd.hi;
      store_vector (low, to + 2 * i);
      store_vector (high, to + 2 * i + LANES);
    }
    ROLLED_FOR (int line = 0; length > 2 && line < lines; line++) {
      ROLLED_FOR (int start = 0; start < length; start += LANES) {
        int i = fit_vector (start, length);
        store_vector (load_vector (from + (line * step.a.strides[1] + i)),
            to + (line * step.output.strides[1] + i));
      }
    }
  }
}
