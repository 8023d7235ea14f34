/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layers on tensors of any rank and layout, each operand addressed through a loop nest (NetExtent
 * and NetStrides). One work-item computes one output element, except in softmax. */
#include "kernels/net/combine.h"
#include "kernels/net/element.h"
#include "kernels/net/loops.h"

INLINE float
activate_any (float x, NetActivation activation)
{
  switch (activation.kind) {
    case NET_ACTIVATION_ELU:
      return x < 0.0f ? activation.alpha * (exp (x) - 1.0f) : x;
    case NET_ACTIVATION_TANH:
      return tanh (x);
    case NET_ACTIVATION_ERF:
      return erf (x);
    case NET_ACTIVATION_ABS:
      return fabs (x);
    case NET_ACTIVATION_EXP:
      return exp (x);
    case NET_ACTIVATION_LOG:
      return log (x);
    case NET_ACTIVATION_SQRT:
      return sqrt (x);
    case NET_ACTIVATION_POWER:
      return pow (x, activation.alpha);
    case NET_ACTIVATION_SIN:
      return sin (x);
    case NET_ACTIVATION_COS:
      return cos (x);
    case NET_ACTIVATION_ATAN:
      return atan2 (x, 1.0f);
    case NET_ACTIVATION_FLOOR:
      return floor (x);
    case NET_ACTIVATION_ROUND:
      return rint (x);
    case NET_ACTIVATION_TRUNCATE:
      return trunc (x);
    case NET_ACTIVATION_IS_NAN:
      return x != x ? 1.0f : 0.0f;
    default:
      return activate (x, activation);
  }
}

INLINE float
load_at (global const float *data, const NetExtent *extent, const NetStrides *operand, int index)
{
  return load_element (data, locate (extent, operand, 0, index), operand->is_half);
}

kernel void
elementwise (global const float *a, global const float *b, global const float *c,
    global float *output, NetElementwise step)
{
  int index = get_global_id (0);
  if (index >= count_steps (&step.extent, 0))
    return;

  float value = load_at (a, &step.extent, &step.a, index);
  if (step.combine == NET_COMBINE_SELECT)
    value = value != 0.0f ? load_at (b, &step.extent, &step.b, index)
                          : load_at (c, &step.extent, &step.c, index);
  else if (step.combine != NET_COMBINE_COPY)
    value = combine (step.combine, value, load_at (b, &step.extent, &step.b, index));
  if (step.combine == NET_COMBINE_MUL_ADD)
    value += load_at (c, &step.extent, &step.c, index);
  store_element (activate_any (value, step.activation), output,
      locate (&step.extent, &step.output, 0, index), step.output.is_half);
}

/* @kept walks the output's elements, and @terms those that go into each. */
kernel void
reduce (global const float *input, global float *output, NetExtent kept, NetStrides from,
    NetStrides to, NetExtent terms, NetStrides term, int kind)
{
  int index = get_global_id (0);
  if (index >= count_steps (&kept, 0))
    return;

  int first = locate (&kept, &from, 0, index), count = count_steps (&terms, 0);
  float result = kind == NET_REDUCE_MAX ? -INFINITY : 0.0f;
  /* What rounding has dropped from the sum, which matters over a whole image. */
  float lost = 0.0f;

  for (int line = 0; line < count_steps (&terms, 1); line++) {
    int start = first + locate (&terms, &term, 1, line);
    for (int i = 0; i < terms.sizes[0]; i++) {
      float value = load_element (input, start + i * term.strides[0], from.is_half);
      if (kind == NET_REDUCE_MAX) {
        result = value > result ? value : result;
      } else {
        float sum = result + (value + lost);
        lost = fabs (sum) < INFINITY ? (value + lost) - (sum - result) : 0.0f;
        result = sum;
      }
    }
  }
  if (kind == NET_REDUCE_MEAN)
    result /= (float) count;
  store_element (result, output, locate (&kept, &to, 0, index), to.is_half);
}

/* One work-item computes one line. */
kernel void
softmax (global const float *input, global float *output, NetLines args)
{
  int index = get_global_id (0);
  if (index >= count_steps (&args.lines, 0))
    return;

  int source = locate (&args.lines, &args.from, 0, index),
      target = locate (&args.lines, &args.to, 0, index);
  float largest = -INFINITY, sum = 0.0f;

  for (int i = 0; i < args.length; i++)
    largest = fmax (largest, load_element (input, source + i * args.from_step, args.from.is_half));
  for (int i = 0; i < args.length; i++)
    sum += exp (load_element (input, source + i * args.from_step, args.from.is_half) - largest);
  for (int i = 0; i < args.length; i++) {
    float value =
        exp (load_element (input, source + i * args.from_step, args.from.is_half) - largest);
    store_element (value / sum, output, target + i * args.to_step, args.to.is_half);
  }
}

/* @left and @right lead to the start of an element's row and column, of @depth values each. */
kernel void
multiply_matrices (global const float *a, global const float *b, global float *output,
    NetExtent extent, NetStrides left, NetStrides right, NetStrides to, int depth, int left_step,
    int right_step)
{
  int index = get_global_id (0);
  if (index >= count_steps (&extent, 0))
    return;

  int row = locate (&extent, &left, 0, index), column = locate (&extent, &right, 0, index);
  float sum = 0.0f;

  for (int i = 0; i < depth; i++) {
    sum += load_element (a, row + i * left_step, left.is_half) *
        load_element (b, column + i * right_step, right.is_half);
  }
  store_element (sum, output, locate (&extent, &to, 0, index), to.is_half);
}
