/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plan is a graph as steps on views of blocks of memory. It depends on no device. */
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

/* The steps' constants point into @graph and @layers, which are ocl_fuse()'s. With @half, tensors
 * are stored as half, except the inputs, the outputs, what a softmax reads, and what a depthwise
 * layer reads and writes. */
OclPlan *ocl_plan_new (const OclGraph *graph, const GPtrArray *layers, gboolean half);
void ocl_plan_free (OclPlan *plan);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclPlan, ocl_plan_free)
