/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layers that both formats have and the graph does not, written out in its operations. Errors are
 * the builder's. */
#pragma once

#include "ocl/model/builder.h"

/* x * scale + shift */
OclTensor *ocl_lower_affine (OclBuilder *builder, OclTensor *x, gfloat scale, gfloat shift);

/* 1 where @x is 0, and else 0. */
OclTensor *ocl_lower_not (OclBuilder *builder, OclTensor *x);

/* A matrix product, which is a dense layer where @b is one constant matrix. */
OclTensor *ocl_lower_matmul (OclBuilder *builder, OclTensor *a, OclTensor *b);

/* The constant 0, 1, 2 and so on, of @length, along @axis of a shape of @rank. */
OclTensor *ocl_lower_count (OclBuilder *builder, guint rank, guint axis, gint length);

/* @probabilities, with 0 for NaN. After a softmax that no mask can leave without a finite score in
 * some row, it is left as it is: NaN then means a broken model. */
OclTensor *ocl_lower_zero_masked_rows (OclBuilder *builder, OclTensor *probabilities);

/* log (1 + exp (x)) */
OclTensor *ocl_lower_softplus (OclBuilder *builder, OclTensor *x);

/* Reshapes to @dims, where one may be -1 for all that is left. A batch that was written into @dims
 * as a number follows the input's. */
OclTensor *ocl_lower_reshape (OclBuilder *builder, OclTensor *x, const gint64 *dims, gsize rank);

/* Merges the axes from @first up to, and without, @end into one. */
OclTensor *ocl_lower_flatten (OclBuilder *builder, OclTensor *x, guint first, guint end);

/* Drops the @axes, which have size 1. */
OclTensor *ocl_lower_squeeze (OclBuilder *builder, OclTensor *x, guint axes);

/* Reshapes @operand so that its first axis broadcasts against @axis of @x. */
OclTensor *ocl_lower_align (
    OclBuilder *builder, OclTensor *operand, const OclTensor *x, guint axis);

/* The mask of @x's axes from @first on. */
guint ocl_lower_axes_from (const OclTensor *x, guint first);

/* Subtracts the mean over @axes, and gives the variance over them if @variance is not NULL. */
OclTensor *ocl_lower_center (OclBuilder *builder, OclTensor *x, guint axes, OclTensor **variance);

/* sqrt (sum of squares + epsilon) over @axes */
OclTensor *ocl_lower_length (OclBuilder *builder, OclTensor *x, guint axes, gfloat epsilon);

/* (x - mean) / sqrt (variance + epsilon), with the mean and variance taken over @axes. */
OclTensor *ocl_lower_standardize (OclBuilder *builder, OclTensor *x, guint axes, gfloat epsilon);

/* x * scale + shift, with operands that start at axis 1. Either may be NULL. */
OclTensor *ocl_lower_scale_channels (
    OclBuilder *builder, OclTensor *x, OclTensor *scale, OclTensor *shift);

typedef struct
{
  OclTensor *mean, *variance;
  OclTensor *scale, *shift; /* both may be NULL */
  gfloat epsilon;
} OclBatchNorm;

OclTensor *ocl_lower_batch_norm (OclBuilder *builder, OclTensor *x, const OclBatchNorm *norm);

/* @times copies of @x, one after another along @axis. */
OclTensor *ocl_lower_tile (OclBuilder *builder, OclTensor *x, guint axis, gint64 times);

/* Spreads the channels of a feature map over blocks of @height by @width pixels, whose area must
 * divide them. A block's values are neighbouring channels if @channels_outermost. */
OclTensor *ocl_lower_depth_to_space (
    OclBuilder *builder, OclTensor *x, gint height, gint width, gboolean channels_outermost);
