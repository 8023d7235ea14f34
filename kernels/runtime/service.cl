/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The runtime's own kernels. */

/* One work-item zeroes `chunk` bytes, a multiple of 64, of a buffer of `blocks` 64-byte blocks and
 * `tail` more bytes. With neither, the launch only makes the driver commit the buffer. */
kernel void
clear (global uchar *data, uint blocks, uint tail, uint chunk)
{
  uint item = get_global_id (0);
  uint per_item = chunk / 64;
  global uint16 *aligned = (global uint16 *) data;

  for (uint block = item * per_item; block < min ((item + 1) * per_item, blocks); block++)
    aligned[block] = (uint16) (0);
  for (uint i = 0; item == 0 && i < tail; i++)
    ((global uchar *) (aligned + blocks))[i] = 0;
}

/* The self-test. One work-item computes one element of the scaled, reversed input. */
kernel void
scale_reversed (global const int *input, global float *output, int count, float gain)
{
  int i = get_global_id (0);

  if (i < count)
    output[i] = (float) input[count - 1 - i] * gain;
}
