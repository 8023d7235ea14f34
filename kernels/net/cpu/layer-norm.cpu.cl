/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layer normalisation along an axis whose elements are adjacent. One work-item computes @run lines,
 * each of a vector at least. */
#include "kernels/net/loops.h"
#include "kernels/net/cpu/vector.h"

/* The sum of a line's differences from @center, or of their squares. */
INLINE float
sum_line (global const float *values, int length, float center, int squares)
{
  Vector even = 0.0f, odd = 0.0f;
  float sum = 0.0f;
  int i = 0;

  ROLLED_FOR (; i + 2 * LANES <= length; i += 2 * LANES) {
    Vector first = load_vector (values + i) - center;
    Vector second = load_vector (values + i + LANES) - center;
    even += squares ? first * first : first;
    odd += squares ? second * second : second;
  }
  ROLLED_FOR (; i < length; i++)
    sum += squares ? (values[i] - center) * (values[i] - center) : values[i];
  return sum + add_lanes (even + odd);
}

kernel void
layer_norm (global const float *input, global const float *scale, global const float *shift,
    global float *output, NetLines args, NetLayerNorm norm, int run)
{
  int first = get_global_id (0) * run, length = args.length;
  int end = smaller (first + run, count_steps (&args.lines, 0));

  for (int index = first; index < end; index++) {
    global const float *values = input + locate (&args.lines, &args.from, 0, index);
    global float *results = output + locate (&args.lines, &args.to, 0, index);
    float mean = norm.centers ? sum_line (values, length, 0.0f, 0) / (float) length : 0.0f;
    float factor = 1.0f / sqrt (sum_line (values, length, mean, 1) / (float) length + norm.epsilon);

    ROLLED_FOR (int start = 0; start < length; start += LANES) {
      int i = fit_vector (start, length);
      store_vector ((load_vector (values + i) - mean) * factor * load_vector (scale + i) +
              load_vector (shift + i),
          results + i);
    }
  }
}
