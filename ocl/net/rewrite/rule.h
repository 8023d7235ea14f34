/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a rewriting rule is, and what it matches nodes with.
 *
 * A rule sees each node in turn, with its inputs already rewritten. It changes nothing, but may
 * build a tensor of the same shape and values to take the place of the node's output. What is then
 * no longer read is pruned, so a rule need not know who else reads the parts of its pattern. */
#pragma once

#include "ocl/model/builder.h"

typedef struct
{
  OclBuilder builder; /* on the graph in hand, and named after the node in hand */
  GPtrArray *readers, *replacements; /* private */
} OclRewriter;

/* Returns the replacement, or NULL. */
typedef OclTensor *(*OclRule) (OclRewriter *self, const OclNode *node);

OclTensor *ocl_rule_share_arithmetic (OclRewriter *self, const OclNode *node);
OclTensor *ocl_rule_gated_activation (OclRewriter *self, const OclNode *node);
OclTensor *ocl_rule_layer_norm (OclRewriter *self, const OclNode *node);
OclTensor *ocl_rule_layer_norm_affine (OclRewriter *self, const OclNode *node);
OclTensor *ocl_rule_attention (OclRewriter *self, const OclNode *node);
OclTensor *ocl_rule_dense_bias (OclRewriter *self, const OclNode *node);
OclTensor *ocl_rule_join_projections (OclRewriter *self, const OclNode *node);
OclTensor *ocl_rule_join_convolutions (OclRewriter *self, const OclNode *node);
OclTensor *ocl_rule_space_to_depth (OclRewriter *self, const OclNode *node);

/* The nodes that read @tensor or what it replaces, with NULL for each output of the graph. */
const GPtrArray *ocl_rewriter_get_readers (OclRewriter *self, const OclTensor *tensor);

/* NULL unless exactly one node reads @tensor, and it is no output. */
const OclNode *ocl_rewriter_get_only_reader (OclRewriter *self, const OclTensor *tensor);

/* For a rule that also replaces the outputs of nodes that are still to come. */
void ocl_rewriter_replace (OclRewriter *self, const OclTensor *tensor, OclTensor *replacement);

/* These give @tensor's producer if it is of that kind, else NULL. @tensor may be NULL. */
const OclNode *ocl_match_op (const OclTensor *tensor, OclOp op);
const OclNode *ocl_match_unary (const OclTensor *tensor, OclUnary kind);
const OclNode *ocl_match_binary (const OclTensor *tensor, OclBinary kind);

/* Whether @tensor is a constant of one finite value. */
gboolean ocl_match_scalar (const OclTensor *tensor, gfloat *value);

/* If @tensor is an operand of its own shape, combined by @kind with a constant on either side: that
 * operand. Else NULL. */
OclTensor *ocl_match_with_constant (const OclTensor *tensor, OclBinary kind, OclTensor **constant);

/* Whether @constant, broadcast to @rank axes, is a vector along @axis or a scalar. */
gboolean ocl_match_vector (const OclTensor *constant, guint rank, guint axis);

static inline const gfloat *
ocl_constant_get_values (const OclTensor *constant)
{
  return g_bytes_get_data (constant->data, NULL);
}

/* A constant of @shape with @value throughout, and a constant as a vector. */
OclTensor *ocl_rewriter_fill (OclRewriter *self, const OclShape *shape, gfloat value);
OclTensor *ocl_rewriter_flatten (OclRewriter *self, OclTensor *constant);
