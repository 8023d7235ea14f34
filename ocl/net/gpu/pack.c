/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/gpu/pack.h"

#include <math.h>
#include <string.h>

#include "ocl/net/gpu/geometry.h"

/* On tensor cores the depth is walked four chunks at a time. */
static guint64
get_block_elements (const OclGemmShape *shape, OclDesign design)
{
  guint64 chunks =
      design != OCL_DESIGN_TILED ? ocl_gpu_divide_up (shape->chunks, 4) * 4 : shape->chunks;

  return chunks * shape->chunk * NET_BLOCK;
}

guint64
ocl_gemm_get_packed_size (const OclStep *step, OclDesign design)
{
  OclGemmShape shape = ocl_gemm_get_shape (step, design);
  guint64 element = shape.is_half ? sizeof (guint16) : sizeof (gfloat);

  return (guint64) shape.groups * shape.group_blocks *
      (sizeof (gfloat) * 2 * NET_BLOCK + get_block_elements (&shape, design) * element);
}

guint16
ocl_half_from_float (gfloat value)
{
  gfloat magnitude = fabsf (value);
  guint32 bits, sign = signbit (value) ? 0x8000 : 0;

  if (!(magnitude < 65520.0F))
    return sign | (isnan (value) ? 0x7e00 : 0x7c00);
  if (magnitude < 0x1p-14F)
    return sign | (guint32) lrintf (magnitude * 0x1p24F);

  memcpy (&bits, &magnitude, sizeof bits);
  bits += 0xfff + (bits >> 13 & 1);
  return sign | ((bits >> 13) - ((127 - 15) << 10));
}

/* The power of two that a channel's weights are divided by before they are rounded to half.
 * Whatever their size, the largest then lies just under 1/16: far from where half loses digits, and
 * small enough that a sum of 16 products with half inputs cannot overflow. */
static gfloat
choose_scale (const gfloat *weights, gsize count)
{
  gfloat largest = 0.0F;
  gint exponent = 0;

  for (gsize i = 0; i < count; i++)
    largest = MAX (largest, fabsf (weights[i]));
  if (isfinite (largest))
    frexpf (largest, &exponent);
  return ldexpf (1.0F, CLAMP (exponent + 4, -120, 120));
}

/* Where in its block the weight of channel @row lies, for the @depth'th term of its sum. */
static inline gsize
locate (const OclGemmShape *shape, OclDesign design, guint row, gsize depth)
{
  if (design == OCL_DESIGN_TILED)
    return depth * NET_BLOCK + row;

  guint pair = shape->is_half ? 1 : 0;
  gsize word = depth >> pair;
  gsize step = word / 16, lane = (gsize) row % 8 * 4 + word / 4 % 4, instruction = word / 2 % 2;
  gsize operand = (step * 2 + instruction) * 32 + lane;

  return (operand * 4 + word % 2 * 2 + row / 8) << pair | (depth & pair);
}

void
ocl_gemm_pack (const OclStep *step, OclDesign design, const OclConvWeights *from, gpointer packed)
{
  const OclGemmShape shape = ocl_gemm_get_shape (step, design);
  const gsize taps = (gsize) step->window.height * step->window.width;
  const gsize block_elements = get_block_elements (&shape, design);
  const gsize slots = (gsize) shape.groups * shape.group_blocks * NET_BLOCK;
  gfloat *biases = packed, *scales = biases + slots, *floats = scales + slots;
  guint16 *halves = (guint16 *) floats;

  for (gsize channel = 0; channel < (gsize) shape.groups * shape.group_outputs; channel++) {
    const gfloat *weights = from->weights + channel * shape.group_inputs * taps;
    gsize slot = channel / shape.group_outputs * shape.group_blocks * NET_BLOCK +
        channel % shape.group_outputs;
    gsize block = slot / NET_BLOCK * block_elements;

    biases[slot] = from->bias[channel];
    scales[slot] = shape.is_half ? choose_scale (weights, shape.group_inputs * taps) : 1.0F;

    gfloat factor = 1.0F / scales[slot];
    for (gsize tap = 0; tap < taps; tap++) {
      for (gsize input = 0; input < shape.group_inputs; input++) {
        gsize depth = tap * shape.tap_chunks * shape.chunk + input;
        gsize index = block + locate (&shape, design, slot % NET_BLOCK, depth);
        gfloat weight = weights[input * taps + tap];

        if (shape.is_half)
          halves[index] = ocl_half_from_float (weight * factor);
        else
          floats[index] = weight;
      }
    }
  }
}
