/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers of transformers and detectors, spelled out in small operations as exporters write
 * them. The reference computes them that way, and a device after they have been recognised. */
#pragma once

#include "tests/ocl/net/builder.h"

OclTensor *build_scalar (OclGraph *graph, gfloat value);
OclTensor *build_unary (OclGraph *graph, OclUnary kind, OclTensor *x);
OclTensor *build_with_scalar (OclGraph *graph, OclBinary kind, OclTensor *x, gfloat value);
OclTensor *build_reshape (OclGraph *graph, OclTensor *x, const OclShape *shape);
OclTensor *build_slice (
    OclGraph *graph, OclTensor *x, guint axis, gint start, gint step, gint count);

OclTensor *build_gelu (OclGraph *graph, OclTensor *x);
OclTensor *build_silu (OclGraph *graph, OclTensor *x);

/* With a scale and a shift. Unless it @centers, it is an RMS normalisation. */
OclTensor *build_layer_norm (OclGraph *graph, OclTensor *x, guint axis, gboolean centers);

typedef enum
{
  TEST_BIAS_NONE,
  TEST_BIAS_FULL, /* a value for each head, query and key */
  TEST_BIAS_MASK, /* minus infinity for all but the last three keys */
} TestBias;

typedef struct
{
  gint heads, queries, keys, depth, width;
  TestBias bias;
  gfloat scale;
} TestAttention;

/* Projects an input of tokens, attends to the first of them and joins the heads again. */
OclGraph *build_attention_graph (TestAttention attention);

/* The product of two activations, each of which may lie transposed. */
OclGraph *build_product_graph (
    gint rows, gint depth, gint columns, gboolean turn_a, gboolean turn_b);
