/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rules that give convolutions and inner products other weights, so that one does more. */
#include <string.h>

#include "ocl/net/rewrite/rule.h"

/* DETR's decoder projects the same features in each of its six layers. */
#define MAX_JOINED 16

/* The parts of a joined layer's output stay aligned for every kernel. */
#define CHANNEL_UNIT 8

/* Joining copies the weights, so it is left to layers that are quick beside a launch or a copy. */
#define MAX_JOINED_WEIGHTS (8 << 20)

static OclTensor *
get_bias (OclRewriter *self, const OclNode *filter)
{
  if (filter->n_inputs > 2)
    return filter->inputs[2];
  return ocl_rewriter_fill (self, &(OclShape){ 1, { filter->inputs[1]->shape.dims[0] } }, 0);
}

OclTensor *
ocl_rule_dense_bias (OclRewriter *self, const OclNode *node)
{
  guint rank = node->output->shape.rank;
  OclTensor *constant = NULL;
  const OclNode *dense = ocl_match_op (
      ocl_match_with_constant (node->output, OCL_BINARY_ADD, &constant), OCL_OP_DENSE);

  if (dense == NULL || ocl_rewriter_get_only_reader (self, dense->output) != node ||
      !ocl_match_vector (constant, rank, rank - 1))
    return NULL;

  OclTensor *bias = get_bias (self, dense);
  bias = ocl_builder_binary (
      &self->builder, OCL_BINARY_ADD, bias, ocl_rewriter_flatten (self, constant));
  ocl_builder_set_name (&self->builder, dense->name);
  return ocl_builder_dense (&self->builder, dense->inputs[0], dense->inputs[1], bias);
}

/* Constants one after another along their first axis. */
static OclTensor *
stack (OclRewriter *self, OclTensor *const *parts, guint count)
{
  if (self->builder.error != NULL)
    return NULL;

  OclShape shape = parts[0]->shape;
  gfloat *values;

  for (guint i = 1; i < count; i++)
    shape.dims[0] += parts[i]->shape.dims[0];

  OclTensor *whole = ocl_builder_allocate (&self->builder, &shape, &values);
  for (guint i = 0; whole != NULL && i < count; i++) {
    memcpy (values, ocl_constant_get_values (parts[i]), g_bytes_get_size (parts[i]->data));
    values += ocl_shape_get_count (&parts[i]->shape);
  }
  return whole;
}

/* Filters that read the same input in the same way, and for each the tensor that ends its layer. */
typedef struct
{
  const OclNode *filters[MAX_JOINED];
  const OclTensor *ends[MAX_JOINED];
  guint count;
} Siblings;

/* The end of @other's layer if that can be computed together with @first's, else NULL. */
typedef const OclTensor *(*MatchSibling) (
    OclRewriter *self, const OclNode *first, const OclNode *other);

/* Among @first and the nodes that are still to come. */
static Siblings
find_siblings (OclRewriter *self, const OclNode *first, MatchSibling match)
{
  const GPtrArray *readers = ocl_rewriter_get_readers (self, first->inputs[0]);
  Siblings siblings = { .count = 0 };
  gsize weights = 0;
  guint start;

  if (first->inputs[0]->data != NULL || !g_ptr_array_find ((GPtrArray *) readers, first, &start))
    return siblings;

  for (guint i = start; i < readers->len && siblings.count < MAX_JOINED; i++) {
    const OclNode *other = readers->pdata[i];
    const OclTensor *end = NULL;

    if (other != NULL && other->operation.op == first->operation.op &&
        other->inputs[1]->shape.dims[0] % CHANNEL_UNIT == 0)
      end = match (self, first, other);
    if (end != NULL)
      weights += ocl_shape_get_count (&other->inputs[1]->shape);
    if (weights > MAX_JOINED_WEIGHTS || (end == NULL && other == first))
      break;
    if (end != NULL) {
      siblings.filters[siblings.count] = other;
      siblings.ends[siblings.count++] = end;
    }
  }
  return siblings;
}

/* Replaces each end by its part of one wider layer on @x. */
static void
join (OclRewriter *self, const Siblings *siblings, OclTensor *x, guint axis)
{
  OclBuilder *builder = &self->builder;
  OclTensor *weights[MAX_JOINED], *biases[MAX_JOINED], *parts[MAX_JOINED];
  gint start = 0;

  for (guint i = 0; i < siblings->count; i++) {
    weights[i] = siblings->filters[i]->inputs[1];
    biases[i] = get_bias (self, siblings->filters[i]);
  }

  OclTensor *inputs[] = { x, stack (self, weights, siblings->count), NULL };
  inputs[2] = stack (self, biases, siblings->count);
  OclTensor *whole = ocl_builder_add (builder, &siblings->filters[0]->operation, inputs, 3);
  if (siblings->ends[0] != siblings->filters[0]->output)
    whole = ocl_builder_add (builder, &siblings->ends[0]->producer->operation, &whole, 1);

  for (guint i = 0; i < siblings->count; i++) {
    parts[i] = ocl_builder_slice (builder, whole, axis, start, weights[i]->shape.dims[0], 1);
    start += weights[i]->shape.dims[0];
  }
  for (guint i = 0; builder->error == NULL && i < siblings->count; i++) {
    ocl_rewriter_replace (self, siblings->ends[i], parts[i]);
    if (siblings->ends[i] != siblings->filters[i]->output)
      ocl_rewriter_replace (self, siblings->filters[i]->output, parts[i]);
  }
}

/* A projection is cut into heads next, so nothing else could have been fused into it. */
static const OclTensor *
match_projection (OclRewriter *self, const OclNode *first, const OclNode *other)
{
  const OclNode *reader = ocl_rewriter_get_only_reader (self, other->output);

  return reader != NULL && reader->operation.op == OCL_OP_RESHAPE ? other->output : NULL;
}

OclTensor *
ocl_rule_join_projections (OclRewriter *self, const OclNode *node)
{
  if (node->operation.op != OCL_OP_DENSE)
    return NULL;

  Siblings siblings = find_siblings (self, node, match_projection);
  if (siblings.count > 1)
    join (self, &siblings, node->inputs[0], node->output->shape.rank - 1);
  return NULL;
}

static const OclNode *
get_activation (OclRewriter *self, const OclNode *conv)
{
  const OclNode *reader = ocl_rewriter_get_only_reader (self, conv->output);

  return reader != NULL && reader->operation.op == OCL_OP_UNARY ? reader : NULL;
}

static const OclTensor *
match_convolution (OclRewriter *self, const OclNode *first, const OclNode *other)
{
  const OclNode *wanted = get_activation (self, first), *activation = get_activation (self, other);
  const OclWindow *window = &first->operation.conv.window;

  if (wanted == NULL || activation == NULL || other->operation.conv.groups != 1 ||
      memcmp (window, &other->operation.conv.window, sizeof *window) != 0 ||
      activation->operation.unary.kind != wanted->operation.unary.kind ||
      activation->operation.unary.alpha != wanted->operation.unary.alpha ||
      activation->operation.unary.beta != wanted->operation.unary.beta)
    return NULL;
  return activation->output;
}

/* The concatenation of channels that @tensor is a part of, or NULL. */
static const OclNode *
find_concat (OclRewriter *self, const OclTensor *tensor)
{
  const GPtrArray *readers = ocl_rewriter_get_readers (self, tensor);

  for (guint i = 0; i < readers->len; i++) {
    const OclNode *reader = readers->pdata[i];
    if (reader != NULL && reader->operation.op == OCL_OP_CONCAT)
      return reader;
  }
  return NULL;
}

/* A layer that is written straight into a concatenation would need a copy once it is joined, unless
 * it is the last part there and the first here (see OclDemand). So the others stay apart. */
static void
arrange_around_concats (OclRewriter *self, Siblings *siblings)
{
  Siblings all = *siblings;
  gboolean has_part = FALSE;

  siblings->count = 0;
  for (guint i = 0; i < all.count; i++) {
    const OclNode *concat = find_concat (self, all.ends[i]);
    guint place = siblings->count;

    if (concat != NULL) {
      if (has_part || concat->operation.concat.axis != 1 ||
          concat->inputs[concat->n_inputs - 1] != all.ends[i])
        continue;
      has_part = TRUE;
      siblings->filters[place] = siblings->filters[0];
      siblings->ends[place] = siblings->ends[0];
      place = 0;
    }
    siblings->filters[place] = all.filters[i];
    siblings->ends[place] = all.ends[i];
    siblings->count++;
  }
}

OclTensor *
ocl_rule_join_convolutions (OclRewriter *self, const OclNode *node)
{
  if (node->operation.op != OCL_OP_CONV)
    return NULL;

  Siblings siblings = find_siblings (self, node, match_convolution);
  arrange_around_concats (self, &siblings);
  if (siblings.count > 1)
    join (self, &siblings, node->inputs[0], 1);
  return NULL;
}

/* If @part is every second pixel, in both directions, of a map with even sides: that map, and in
 * @phase the row and the column where it starts. */
static OclTensor *
match_phase (OclTensor *part, gint phase[2])
{
  OclTensor *x = part;
  gint steps[2] = { 1, 1 };

  phase[0] = phase[1] = 0;
  while (ocl_match_op (x, OCL_OP_SLICE) != NULL && steps[0] * steps[1] < 4) {
    const OclOperation *operation = &x->producer->operation;

    x = x->producer->inputs[0];
    for (guint axis = 0; axis < 4; axis++) {
      gint start = operation->slice.start[axis], step = operation->slice.step[axis];

      if (step < 1 || step > (axis < 2 ? 1 : 2) ||
          operation->slice.count[axis] * step != x->shape.dims[axis])
        return NULL;
      if (axis >= 2) {
        phase[axis - 2] = phase[axis - 2] * step + start;
        steps[axis - 2] *= step;
      }
    }
  }
  return steps[0] == 2 && steps[1] == 2 ? x : NULL;
}

/* YOLO's Focus layer stacks a map's four phases as channels. A convolution of those is one of the
 * map itself, with twice the window and twice the stride. */
OclTensor *
ocl_rule_space_to_depth (OclRewriter *self, const OclNode *node)
{
  const OclNode *concat = ocl_match_op (node->inputs[0], OCL_OP_CONCAT);
  OclOperation operation = node->operation;
  OclWindow *window = &operation.conv.window;
  OclTensor *x = NULL;
  gint phases[4][2];

  if (operation.op != OCL_OP_CONV || operation.conv.groups != 1 || window->dilation[0] != 1 ||
      window->dilation[1] != 1 || concat == NULL || concat->operation.concat.axis != 1 ||
      concat->n_inputs != 4)
    return NULL;
  for (guint i = 0; i < 4; i++) {
    OclTensor *source = match_phase (concat->inputs[i], phases[i]);
    if (source == NULL || (i > 0 && source != x))
      return NULL;
    x = source;
  }

  gsize height = (gsize) window->kernel[0], width = (gsize) window->kernel[1];
  gsize channels = (gsize) x->shape.dims[1];
  for (guint i = 0; i < 2; i++) {
    window->kernel[i] *= 2;
    window->stride[i] *= 2;
    window->pad_before[i] *= 2;
    window->pad_after[i] *= 2;
  }

  const gfloat *from = ocl_constant_get_values (node->inputs[1]);
  OclShape shape = { 4,
    { node->output->shape.dims[1], (gint) channels, window->kernel[0], window->kernel[1] } };
  gfloat *to;
  OclTensor *weights = ocl_builder_allocate (&self->builder, &shape, &to);
  if (weights == NULL)
    return NULL;

  gsize count = ocl_shape_get_count (&shape);
  memset (to, 0, count * sizeof (gfloat));
  for (gsize i = 0; i < count; i++) {
    gsize column = i % width, row = i / width % height, plane = i / (width * height);
    const gint *phase = phases[plane / channels % 4];

    plane = plane / (4 * channels) * channels + plane % channels;
    to[((plane * height + row) * 2 + (gsize) phase[0]) * width * 2 + column * 2 +
        (gsize) phase[1]] += from[i];
  }
  return ocl_builder_add (
      &self->builder, &operation, (OclTensor *[]){ x, weights, get_bias (self, node) }, 3);
}
