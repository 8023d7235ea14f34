/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layer normalisation of lines of whole, aligned quads. A group computes one line, and each of its
 * work-items holds QUADS quads of it. INPUT_HALF is the input's type. */
#include "kernels/net/gpu/quad.h"
#include "kernels/net/gpu/reduce.h"

__attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) kernel void
layer_norm (global const float *restrict input, global const float *restrict scale,
    global const float *restrict shift, global float *restrict output, NetLines args,
    NetLayerNorm norm)
{
  local float values[GROUP_SIZE], parts[NET_REDUCTION_FAN];
  const int first = get_local_id (0) * 4;
  int source = args.from.offset, target = args.to.offset, line = get_group_id (0);
  float4 quads[QUADS], scales[QUADS], shifts[QUADS];
  float sum = 0.0f, squares = 0.0f;

  /* The host leaves two loops at most, which spares the arguments an index. */
  source += line % args.lines.sizes[0] * args.from.strides[0] +
      line / args.lines.sizes[0] * args.from.strides[1];
  target += line % args.lines.sizes[0] * args.to.strides[0] +
      line / args.lines.sizes[0] * args.to.strides[1];

  /* All loads come first, so that there is one wait for memory. */
#pragma unroll
  for (int i = 0; i < QUADS; i++) {
    int place = min (first + i * 4 * GROUP_SIZE, args.length - 4);

    quads[i] = load_quad (input, source + place, INPUT_HALF);
    scales[i] = load_quad (scale, place, false);
    shifts[i] = load_quad (shift, place, false);
  }

#pragma unroll
  for (int i = 0; i < QUADS; i++)
    sum += first + i * 4 * GROUP_SIZE < args.length ? dot (quads[i], (float4) (1.0f)) : 0.0f;
  sum = combine (sum, values, parts, false);

  const float mean = norm.centers ? sum / (float) args.length : 0.0f;
#pragma unroll
  for (int i = 0; i < QUADS; i++) {
    quads[i] -= mean;
    squares += first + i * 4 * GROUP_SIZE < args.length ? dot (quads[i], quads[i]) : 0.0f;
  }
  squares = combine (squares, values, parts, false);

  const float factor = rsqrt (squares / (float) args.length + norm.epsilon);
#pragma unroll
  for (int i = 0; i < QUADS; i++) {
    int place = first + i * 4 * GROUP_SIZE;

    if (place < args.length)
      store_quad (
          quads[i] * factor * scales[i] + shifts[i], output, target + place, args.to.is_half);
  }
}
