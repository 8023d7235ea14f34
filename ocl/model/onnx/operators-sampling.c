/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's GridSample. The grid gives the indices and weights of each sample's taps, which takes a
 * few small steps, and one weighted gather then reads all the channels. */
#include "ocl/model/onnx/node.h"

/* These follow the order of the attributes' choices. */
enum
{
  MODE_LINEAR,
  MODE_CUBIC,
  MODE_NEAREST,
  MODE_BILINEAR, /* the names of the first two before opset 20 */
  MODE_BICUBIC,
};

enum
{
  PADDING_ZEROS,
  PADDING_BORDER,
  PADDING_REFLECTION,
};

/* The standard fixes the parameter of the cubic. */
#define CUBIC (-0.75F)

typedef struct
{
  OclBuilder *builder;
  gint mode, padding;
  gboolean align_corners;
} Sampler;

/* Both are [N, samples, taps]. */
typedef struct
{
  OclTensor *indices, *weights;
} Taps;

static OclTensor *
apply (const Sampler *self, OclUnary kind, OclTensor *x)
{
  return ocl_builder_unary (self->builder, kind, x, 0, 0);
}

static OclTensor *
combine (const Sampler *self, OclBinary kind, OclTensor *a, OclTensor *b)
{
  return ocl_builder_binary (self->builder, kind, a, b);
}

static OclTensor *
affine (const Sampler *self, OclTensor *x, gfloat scale, gfloat shift)
{
  return ocl_lower_affine (self->builder, x, scale, shift);
}

/* ((a * x + b) * x + c) * x + d */
static OclTensor *
evaluate_cubic (const Sampler *self, OclTensor *x, gfloat a, gfloat b, gfloat c, gfloat d)
{
  OclTensor *sum = affine (self, combine (self, OCL_BINARY_MUL, affine (self, x, a, b), x), 1, c);

  return affine (self, combine (self, OCL_BINARY_MUL, sum, x), 1, d);
}

static OclTensor *
weigh (const Sampler *self, OclTensor *distance)
{
  if (self->mode == MODE_LINEAR)
    return affine (self, distance, -1, 1);
  return ocl_builder_select (self->builder,
      combine (self, OCL_BINARY_LESS, distance, ocl_builder_scalar (self->builder, 1)),
      evaluate_cubic (self, distance, CUBIC + 2, -(CUBIC + 3), 0, 1),
      evaluate_cubic (self, distance, CUBIC, -5 * CUBIC, 8 * CUBIC, -4 * CUBIC));
}

/* The mirrors stand on the outer pixels' centres, or half a pixel further out. */
static OclTensor *
reflect (const Sampler *self, OclTensor *indices, gint size)
{
  gfloat margin = self->align_corners ? 0 : 0.5F, period = 2 * ((gfloat) size - 1 + 2 * margin);
  OclTensor *phase = combine (self, OCL_BINARY_REMAINDER,
      apply (self, OCL_UNARY_ABS, affine (self, indices, 1, margin)),
      ocl_builder_scalar (self->builder, period));

  return affine (
      self, combine (self, OCL_BINARY_MIN, phase, affine (self, phase, -1, period)), 1, -margin);
}

/* The taps along an axis of @size, for @coordinates [N, samples, 1] that run from -1 to 1. */
static Taps
find_taps (const Sampler *self, OclTensor *coordinates, gint size)
{
  gfloat last = (gfloat) size - 1;
  OclTensor *place =
      affine (self, coordinates, (self->align_corners ? last : (gfloat) size) / 2, last / 2);
  Taps taps;

  if (self->mode == MODE_NEAREST) {
    taps.indices = apply (self, OCL_UNARY_ROUND, place);
    taps.weights = coordinates != NULL
        ? ocl_builder_expand (
              self->builder, ocl_builder_scalar (self->builder, 1), &coordinates->shape)
        : NULL;
  } else {
    gint count = self->mode == MODE_CUBIC ? 4 : 2;
    OclTensor *offsets =
        affine (self, ocl_lower_count (self->builder, 1, 0, count), 1, 1 - (gfloat) count / 2);

    taps.indices = combine (self, OCL_BINARY_ADD, apply (self, OCL_UNARY_FLOOR, place), offsets);
    taps.weights = weigh (
        self, apply (self, OCL_UNARY_ABS, combine (self, OCL_BINARY_SUB, place, taps.indices)));
  }

  OclTensor *inside = self->padding == PADDING_REFLECTION && size > 1
      ? reflect (self, taps.indices, size)
      : ocl_builder_unary (self->builder, OCL_UNARY_CLIP, taps.indices, 0, last);
  if (self->padding == PADDING_ZEROS)
    taps.weights = combine (
        self, OCL_BINARY_MUL, taps.weights, combine (self, OCL_BINARY_EQUAL, inside, taps.indices));
  taps.indices = inside;
  return taps;
}

/* Combines each tap of @outer with each of @inner. */
static OclTensor *
cross (const Sampler *self, OclBinary kind, OclTensor *outer, OclTensor *inner)
{
  OclTensor *pairs = combine (self, kind, ocl_lower_flatten (self->builder, outer, 3, 3),
      ocl_lower_flatten (self->builder, inner, 2, 2));

  return ocl_lower_flatten (self->builder, pairs, 2, 4);
}

/* [N, samples, taps] as [N, 1, samples * taps] */
static OclTensor *
to_line (OclBuilder *builder, OclTensor *taps)
{
  return ocl_lower_flatten (builder, ocl_lower_flatten (builder, taps, 1, 3), 1, 1);
}

static OclTensor *
build_grid_sample (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  OclTensor *grid = node->inputs[1];
  guint rank = x->shape.rank;
  Sampler sampler = {
    .builder = builder,
    .mode =
        ocl_onnx_get_choice (node, "mode", "linear cubic nearest bilinear bicubic") % MODE_BILINEAR,
    .padding = ocl_onnx_get_choice (node, "padding_mode", "zeros border reflection"),
    .align_corners = ocl_onnx_get_int (node, "align_corners", 0) != 0,
  };

  if (rank < 3 || grid->shape.rank != rank || grid->shape.dims[rank - 1] != (gint) rank - 2)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT, "its grid does not match its input");

  OclShape shape = x->shape;
  OclTensor *points = ocl_lower_flatten (builder, grid, 1, rank - 1);
  Taps all = { NULL };

  /* A point lists its coordinates from the last axis backwards. */
  for (guint axis = 2; axis < rank; axis++) {
    gint size = x->shape.dims[axis];
    Taps taps = find_taps (
        &sampler, ocl_builder_slice (builder, points, 2, (gint) (rank - 1 - axis), 1, 1), size);

    if (axis > 2) {
      taps.indices = cross (
          &sampler, OCL_BINARY_ADD, affine (&sampler, all.indices, (gfloat) size, 0), taps.indices);
      taps.weights = cross (&sampler, OCL_BINARY_MUL, all.weights, taps.weights);
    }
    all = taps;
    shape.dims[axis] = grid->shape.dims[axis - 1];
  }
  if (builder->error != NULL || all.indices == NULL)
    return NULL;

  x = ocl_builder_gather (builder, ocl_lower_flatten (builder, x, 2, rank), 2,
      to_line (builder, all.indices), to_line (builder, all.weights), all.indices->shape.dims[2]);
  return ocl_builder_reshape (builder, x, &shape);
}

const OclOnnxOperator ocl_onnx_sampling_operators[] = {
  { "GridSample", build_grid_sample, 2, "mode padding_mode align_corners" },
  { NULL },
};
