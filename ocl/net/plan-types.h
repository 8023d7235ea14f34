/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a plan consists of: blocks of memory, steps on views of them, and ports. */
#pragma once

#include "ocl/net/step.h"

typedef struct
{
  gsize size; /* in bytes, for one batch item */
  gboolean is_constant;
  GBytes *data; /* a constant's, until it is uploaded */
} OclBlock;

/* A step, and for a convolution what its constants are made from, each with one entry per output
 * channel: weights * scale, and bias * scale + shift. All but @weights may be NULL. */
typedef struct
{
  OclStep step;
  const gfloat *weights, *bias, *scale, *shift;
  const gfloat *input_scale, *input_shift; /* of the layer norm, if the step normalizes */
  OclTensor *filter; /* the constant that holds @weights */
} OclPlanStep;

/* An input or an output: floats that fill a block. */
typedef struct
{
  const gchar *name;
  OclView view;
} OclPlanPort;

typedef struct
{
  GArray *steps; /* OclPlanStep */
  GArray *blocks; /* OclBlock */
  OclPlanPort *inputs; /* each in a block of its own */
  OclPlanPort *outputs; /* row-major; one may share its block with another, or with an input */
  guint n_inputs, n_outputs;
  GStringChunk *names;
} OclPlan;
