/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/saturation.h"

#include <math.h>

/* The least of x * sigmoid (x) is -0.28, and that of the hard form is this. */
#define LEAST_GATED (-0.375F)

typedef struct
{
  gfloat low, high;
} Range;

/* What is known of one tensor */
typedef struct
{
  Range range;
  gboolean is_input; /* or only an input's values, moved */
  guint n_readers;
  gboolean feeds_elementwise; /* a reader could fuse with its producer, were it not for a clamp */
  OclTensor *replacement;
} Facts;

static const Range unbounded = { -INFINITY, INFINITY };

static gboolean
is_saturation (const OclNode *node)
{
  return node->operation.op == OCL_OP_UNARY && node->operation.unary.step > 0;
}

static gboolean
is_unary (const OclNode *node, OclUnary kind)
{
  return node != NULL && node->operation.op == OCL_OP_UNARY && node->operation.unary.kind == kind;
}

static gboolean
is_gate_of (const OclTensor *gate, const OclTensor *x)
{
  const OclNode *node = gate->producer;

  return (is_unary (node, OCL_UNARY_SIGMOID) || is_unary (node, OCL_UNARY_HARD_SIGMOID)) &&
      node->inputs[0] == x;
}

static Range
find_unary_range (const OclOperation *operation, Range x)
{
  gfloat alpha = operation->unary.alpha, beta = operation->unary.beta;

  switch (operation->unary.kind) {
    case OCL_UNARY_RELU:
      return alpha == 0 ? (Range){ 0, fmaxf (x.high, 0) } : unbounded;
    case OCL_UNARY_CLIP:
      return (Range){ CLAMP (x.low, alpha, beta), CLAMP (x.high, alpha, beta) };
    case OCL_UNARY_SIGMOID:
    case OCL_UNARY_HARD_SIGMOID:
      return (Range){ 0, 1 };
    case OCL_UNARY_TANH:
    case OCL_UNARY_ERF:
      return (Range){ -1, 1 };
    case OCL_UNARY_SWISH:
    case OCL_UNARY_HARD_SWISH:
      return (Range){ LEAST_GATED, INFINITY };
    case OCL_UNARY_ABS:
    case OCL_UNARY_EXP:
    case OCL_UNARY_SQRT:
      return (Range){ 0, INFINITY };
    default:
      return unbounded;
  }
}

static Range
find_binary_range (const OclNode *node, const Facts *facts)
{
  const OclTensor *left = node->inputs[0], *right = node->inputs[1];
  Range a = facts[left->id].range, b = facts[right->id].range;

  if (node->operation.binary.kind == OCL_BINARY_ADD)
    return (Range){ a.low + b.low, a.high + b.high };
  if (node->operation.binary.kind != OCL_BINARY_MUL)
    return unbounded;
  if (is_gate_of (left, right) || is_gate_of (right, left))
    return (Range){ LEAST_GATED, INFINITY };
  return left == right || (a.low >= 0 && b.low >= 0) ? (Range){ 0, a.high * b.high } : unbounded;
}

static void
find_facts (const OclNode *node, Facts *facts)
{
  const Facts *x = &facts[node->inputs[0]->id];
  Facts *result = &facts[node->output->id];

  switch (node->operation.op) {
    case OCL_OP_UNARY:
      result->range = find_unary_range (&node->operation, x->range);
      break;
    case OCL_OP_BINARY:
      result->range = find_binary_range (node, facts);
      break;
    case OCL_OP_SOFTMAX:
      result->range = (Range){ 0, 1 };
      break;
    case OCL_OP_REDUCE:
      result->range = node->operation.reduce.kind != OCL_REDUCE_SUM ? x->range : unbounded;
      break;
    case OCL_OP_PAD:
      result->range = (Range){ fminf (x->range.low, node->operation.pad.value),
        fmaxf (x->range.high, node->operation.pad.value) };
      break;
    case OCL_OP_CONCAT:
    case OCL_OP_POOL:
    case OCL_OP_SLICE:
    case OCL_OP_RESHAPE:
    case OCL_OP_TRANSPOSE:
    case OCL_OP_EXPAND:
    case OCL_OP_GATHER:
      result->range = x->range;
      result->is_input = x->is_input;
      for (guint i = 1; node->operation.op == OCL_OP_CONCAT && i < node->n_inputs; i++) {
        x = &facts[node->inputs[i]->id];
        result->range.low = fminf (result->range.low, x->range.low);
        result->range.high = fmaxf (result->range.high, x->range.high);
        result->is_input &= x->is_input;
      }
      break;
    default:
      break;
  }
}

/* A deleted ReLU leaves a range that starts at 0. A deleted clip that was ever reached leaves its
 * own width, which people choose in quarters, while a measured width is any number. */
static gboolean
may_be_activation (const OclNode *node, const Facts *x)
{
  gfloat low = node->operation.unary.alpha, high = node->operation.unary.beta;
  gfloat step = node->operation.unary.step, quarters = 4 * (high - low);
  gboolean cuts_low = !(x->range.low >= low - step), cuts_high = !(x->range.high <= high + step);

  if (x->is_input)
    return FALSE;
  return (low == 0 && cuts_low) ||
      ((cuts_low || cuts_high) && fabsf (quarters - roundf (quarters)) < 1e-6F * quarters);
}

/* Whether @x comes from a layer that takes an activation, with a bias or a residual at most. Rows
 * of tokens do not count, as their products fuse in other ways. */
static gboolean
takes_activation (const OclTensor *x, const Facts *facts)
{
  const OclNode *node = x->producer;
  gboolean is_sum = node != NULL && node->operation.op == OCL_OP_BINARY &&
      node->operation.binary.kind == OCL_BINARY_ADD;

  for (guint i = 0; facts[x->id].n_readers == 1 && i < (is_sum ? 2 : 1); i++) {
    const OclNode *layer = is_sum ? node->inputs[i]->producer : node;
    if (layer != NULL &&
        (layer->operation.op == OCL_OP_CONV ||
            (layer->operation.op == OCL_OP_DENSE && x->shape.rank <= 2)))
      return TRUE;
  }
  return FALSE;
}

/* A clamp does the work of a ReLU or a clip before it that nothing else reads. */
static void
absorb_clip (OclNode *node, const Facts *facts)
{
  const OclTensor *x = node->inputs[0];
  const OclNode *clip = x->producer;

  if (facts[x->id].n_readers != 1 ||
      !(is_unary (clip, OCL_UNARY_CLIP) ||
          (is_unary (clip, OCL_UNARY_RELU) && clip->operation.unary.alpha == 0)))
    return;

  Range both = find_unary_range (&node->operation, find_unary_range (&clip->operation, unbounded));
  node->operation.unary.alpha = both.low;
  node->operation.unary.beta = both.high;
  node->inputs[0] = clip->inputs[0];
}

static void
decide (OclNode *node, Facts *facts)
{
  OclTensor *x = node->inputs[0];
  Facts *result = &facts[node->output->id];

  if (may_be_activation (node, &facts[x->id]) ||
      (takes_activation (x, facts) && !result->feeds_elementwise)) {
    absorb_clip (node, facts);
    return;
  }
  result->replacement = x;
  facts[x->id].n_readers += result->n_readers - 1;
}

static Facts *
count_readers (const OclGraph *graph)
{
  Facts *facts = g_new0 (Facts, graph->tensors->len);

  for (guint i = 0; i < graph->tensors->len; i++)
    facts[i].range = unbounded;
  for (guint i = 0; i < graph->inputs->len; i++)
    facts[ocl_graph_get_input (graph, i)->id].is_input = TRUE;
  for (guint i = 0; i < graph->outputs->len; i++)
    facts[ocl_graph_get_output (graph, i)->id].n_readers++;

  for (guint n = graph->nodes->len; n-- > 0;) {
    const OclNode *node = g_ptr_array_index (graph->nodes, n);
    OclOp op = node->operation.op;

    for (guint i = 0; i < node->n_inputs; i++) {
      Facts *input = &facts[node->inputs[i]->id];
      input->n_readers++;
      input->feeds_elementwise |= is_saturation (node) ? facts[node->output->id].feeds_elementwise
                                                       : op == OCL_OP_UNARY || op == OCL_OP_BINARY;
    }
  }
  return facts;
}

static void
replace (OclTensor **tensor, const Facts *facts)
{
  if (facts[(*tensor)->id].replacement != NULL)
    *tensor = facts[(*tensor)->id].replacement;
}

void
ocl_saturations_thin_out (OclGraph *graph)
{
  g_autofree Facts *facts = count_readers (graph);

  for (guint n = 0; n < graph->nodes->len; n++) {
    OclNode *node = g_ptr_array_index (graph->nodes, n);

    for (guint i = 0; i < node->n_inputs; i++)
      replace (&node->inputs[i], facts);
    find_facts (node, facts);
    if (is_saturation (node))
      decide (node, facts);
  }
  for (guint i = 0; i < graph->outputs->len; i++)
    replace (&g_array_index (graph->outputs, OclGraphOutput, i).tensor, facts);
  ocl_graph_prune (graph);
}
