/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Softmax along an axis whose elements are adjacent. */
#include "kernels/net/loops.h"
#include "kernels/net/cpu/vector.h"

/* One work-item computes one line of @length adjacent elements, a vector at least. */
kernel void
softmax (global const float *input, global float *output, NetLines args)
{
  int index = get_global_id (0), length = args.length;
  if (index >= count_steps (&args.lines, 0))
    return;

  global const float *values = input + locate (&args.lines, &args.from, 0, index);
  global float *results = output + locate (&args.lines, &args.to, 0, index);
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
