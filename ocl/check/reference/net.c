/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/reference/net.h"

#include <math.h>

typedef const gfloat *const *Inputs;

static void
unravel (const OclShape *shape, gsize offset, gint *index)
{
  for (guint axis = shape->rank; axis-- > 0;) {
    index[axis] = (gint) (offset % shape->dims[axis]);
    offset /= shape->dims[axis];
  }
}

/* Where an index of @rank axes falls in @shape, which is broadcast to that rank. */
static gsize
ravel (const OclShape *shape, const gint *index, guint rank)
{
  gsize offset = 0;

  for (guint axis = 0; axis < shape->rank; axis++) {
    gint size = shape->dims[axis];
    offset = offset * size + (size == 1 ? 0 : index[rank - shape->rank + axis]);
  }
  return offset;
}

/* The number of elements in one step along @axis. */
static gsize
get_stride (const OclShape *shape, guint axis)
{
  gsize stride = 1;

  for (guint i = axis + 1; i < shape->rank; i++)
    stride *= shape->dims[i];
  return stride;
}

/* The input coordinate under tap @tap of the window at output coordinate @position. */
static gint
get_source (const OclWindow *window, guint axis, gint position, gint tap)
{
  return position * window->stride[axis] - window->pad_before[axis] + tap * window->dilation[axis];
}

/* Adds one input plane, filtered by @taps, to the output plane @sums. */
static void
filter_plane (const OclNode *node, const gfloat *plane, const gfloat *taps, gdouble *sums)
{
  const OclWindow *window = &node->operation.conv.window;
  const gint *in = node->inputs[0]->shape.dims, *out = node->output->shape.dims;

  for (gint ky = 0; ky < window->kernel[0]; ky++)
    for (gint kx = 0; kx < window->kernel[1]; kx++) {
      gdouble weight = *taps++;
      for (gint y = 0; y < out[2]; y++) {
        gint row = get_source (window, 0, y, ky);
        if (row < 0 || row >= in[2])
          continue;
        for (gint x = 0; x < out[3]; x++) {
          gint column = get_source (window, 1, x, kx);
          if (column >= 0 && column < in[3])
            sums[y * out[3] + x] += weight * plane[row * in[3] + column];
        }
      }
    }
}

static void
run_conv (const OclNode *node, Inputs inputs, gfloat *output)
{
  const OclShape *in = &node->inputs[0]->shape, *weights = &node->inputs[1]->shape;
  const OclShape *out = &node->output->shape;
  gsize pixels = get_stride (out, 1), depth = weights->dims[1];
  gsize outputs_per_group = out->dims[1] / node->operation.conv.groups;
  g_autofree gdouble *sums = g_new0 (gdouble, pixels);

  for (gsize n = 0; n < (gsize) out->dims[0]; n++)
    for (gsize m = 0; m < (gsize) out->dims[1]; m++) {
      gsize first = n * in->dims[1] + m / outputs_per_group * depth;
      for (gsize i = 0; i < pixels; i++)
        sums[i] = node->n_inputs > 2 ? inputs[2][m] : 0;
      for (gsize c = 0; c < depth; c++)
        filter_plane (node, inputs[0] + (first + c) * get_stride (in, 1),
            inputs[1] + (m * depth + c) * get_stride (weights, 1), sums);
      for (gsize i = 0; i < pixels; i++)
        *output++ = (gfloat) sums[i];
    }
}

static void
run_dense (const OclNode *node, Inputs inputs, gfloat *output)
{
  gsize width = node->inputs[1]->shape.dims[0], depth = node->inputs[1]->shape.dims[1];

  for (gsize i = 0; i < ocl_shape_get_count (&node->output->shape); i++) {
    const gfloat *x = inputs[0] + i / width * depth, *weights = inputs[1] + i % width * depth;
    gdouble sum = node->n_inputs > 2 ? inputs[2][i % width] : 0;
    for (gsize k = 0; k < depth; k++)
      sum += (gdouble) x[k] * weights[k];
    output[i] = (gfloat) sum;
  }
}

static void
run_softmax (const OclNode *node, Inputs inputs, gfloat *output)
{
  const OclShape *shape = &node->output->shape;
  gsize size = shape->dims[node->operation.softmax.axis];
  gsize stride = get_stride (shape, node->operation.softmax.axis);

  for (gsize line = 0; line < ocl_shape_get_count (shape) / size; line++) {
    gsize first = line / stride * size * stride + line % stride;
    const gfloat *x = inputs[0] + first;
    gdouble largest = -INFINITY, sum = 0;
    for (gsize i = 0; i < size; i++)
      largest = fmax (largest, x[i * stride]);
    for (gsize i = 0; i < size; i++)
      sum += exp (x[i * stride] - largest);
    for (gsize i = 0; i < size; i++)
      output[first + i * stride] = (gfloat) (exp (x[i * stride] - largest) / sum);
  }
}

static void
run_reshape (const OclNode *node, Inputs inputs, gfloat *output)
{
  memcpy (output, inputs[0], ocl_shape_get_count (&node->output->shape) * sizeof (gfloat));
}

/* The other operations are given one output element at a time, by its index, which they may
 * overwrite. */

static gdouble
read_input (const OclNode *node, Inputs inputs, guint which, const gint *index)
{
  return inputs[which][ravel (&node->inputs[which]->shape, index, node->output->shape.rank)];
}

static gdouble
get_matmul (const OclNode *node, Inputs inputs, gint *index)
{
  const OclShape *a = &node->inputs[0]->shape;
  guint last = node->output->shape.rank - 1;
  gint row = index[last - 1], column = index[last];
  gdouble sum = 0;

  for (gint k = 0; k < a->dims[a->rank - 1]; k++) {
    index[last - 1] = row;
    index[last] = k;
    gdouble left = read_input (node, inputs, 0, index);
    index[last - 1] = k;
    index[last] = column;
    sum += left * read_input (node, inputs, 1, index);
  }
  return sum;
}

static gdouble
get_pool (const OclNode *node, Inputs inputs, gint *index)
{
  const OclWindow *window = &node->operation.pool.window;
  const gint *in = node->inputs[0]->shape.dims;
  gint y = index[2], x = index[3], in_image = 0, in_padded_image = 0;
  gdouble largest = -INFINITY, sum = 0;

  for (gint ky = 0; ky < window->kernel[0]; ky++)
    for (gint kx = 0; kx < window->kernel[1]; kx++) {
      index[2] = get_source (window, 0, y, ky);
      index[3] = get_source (window, 1, x, kx);
      if (index[2] < in[2] + window->pad_after[0] && index[3] < in[3] + window->pad_after[1])
        in_padded_image++;
      if (index[2] < 0 || index[2] >= in[2] || index[3] < 0 || index[3] >= in[3])
        continue;
      gdouble value = read_input (node, inputs, 0, index);
      largest = fmax (largest, value);
      sum += value;
      in_image++;
    }

  if (node->operation.pool.kind == OCL_POOL_MAX)
    return largest;
  return sum / (node->operation.pool.kind == OCL_POOL_AVERAGE ? in_image : in_padded_image);
}

static gdouble
get_lrn (const OclNode *node, Inputs inputs, gint *index)
{
  const OclOperation *operation = &node->operation;
  const gint *in = node->inputs[0]->shape.dims;
  gint size = operation->lrn.size, before = (size - 1) / 2;
  gint count = operation->lrn.within_channel ? size * size : size;
  gdouble sum = 0;

  for (gint i = 0; i < count; i++) {
    gint at[OCL_MAX_RANK] = { index[0], index[1], index[2], index[3] };
    if (operation->lrn.within_channel) {
      at[2] += i / size - before;
      at[3] += i % size - before;
    } else {
      at[1] += i - before;
    }
    if (at[1] >= 0 && at[1] < in[1] && at[2] >= 0 && at[2] < in[2] && at[3] >= 0 && at[3] < in[3])
      sum += pow (read_input (node, inputs, 0, at), 2);
  }
  return read_input (node, inputs, 0, index) *
      pow (operation->lrn.bias + operation->lrn.alpha * sum / count, -operation->lrn.beta);
}

static gdouble
get_unary (const OclNode *node, Inputs inputs, gint *index)
{
  gdouble x = read_input (node, inputs, 0, index);
  gdouble alpha = node->operation.unary.alpha, beta = node->operation.unary.beta;

  switch (node->operation.unary.kind) {
    case OCL_UNARY_RELU:
      return x < 0 ? alpha * x : x;
    case OCL_UNARY_CLIP:
      return fmin (fmax (x, alpha), beta);
    case OCL_UNARY_ELU:
      return x < 0 ? alpha * expm1 (x) : x;
    case OCL_UNARY_SIGMOID:
      return 1 / (1 + exp (-x));
    case OCL_UNARY_HARD_SIGMOID:
      return fmin (fmax (alpha * x + beta, 0), 1);
    case OCL_UNARY_HARD_SWISH:
      return x * fmin (fmax (x / 6 + 0.5, 0), 1);
    case OCL_UNARY_SWISH:
      return x / (1 + exp (-x));
    case OCL_UNARY_GELU:
      return x * (1 + erf (x * M_SQRT1_2)) / 2;
    case OCL_UNARY_GELU_SIGMOID:
      return x / (1 + exp (-x * (alpha + beta * x * x)));
    case OCL_UNARY_TANH:
      return tanh (x);
    case OCL_UNARY_ERF:
      return erf (x);
    case OCL_UNARY_ABS:
      return fabs (x);
    case OCL_UNARY_EXP:
      return exp (x);
    case OCL_UNARY_LOG:
      return log (x);
    case OCL_UNARY_SQRT:
      return sqrt (x);
    case OCL_UNARY_POWER:
      return pow (x, alpha);
    case OCL_UNARY_SIN:
      return sin (x);
    case OCL_UNARY_COS:
      return cos (x);
    case OCL_UNARY_ATAN:
      return atan (x);
    case OCL_UNARY_FLOOR:
      return floor (x);
    case OCL_UNARY_ROUND:
      return nearbyint (x);
    case OCL_UNARY_TRUNCATE:
      return trunc (x);
    case OCL_UNARY_IS_NAN:
      return isnan (x) != 0;
  }
  g_assert_not_reached ();
}

static gdouble
get_binary (const OclNode *node, Inputs inputs, gint *index)
{
  gdouble a = read_input (node, inputs, 0, index), b = read_input (node, inputs, 1, index);

  switch (node->operation.binary.kind) {
    case OCL_BINARY_ADD:
      return a + b;
    case OCL_BINARY_SUB:
      return a - b;
    case OCL_BINARY_MUL:
      return a * b;
    case OCL_BINARY_DIV:
      return a / b;
    case OCL_BINARY_MAX:
      return fmax (a, b);
    case OCL_BINARY_MIN:
      return fmin (a, b);
    case OCL_BINARY_POW:
      return pow (a, b);
    case OCL_BINARY_PRELU:
      return a < 0 ? a * b : a;
    case OCL_BINARY_REMAINDER:
      return fmod (a, b);
    case OCL_BINARY_EQUAL:
      return a == b;
    case OCL_BINARY_LESS:
      return a < b;
    case OCL_BINARY_LESS_EQUAL:
      return a <= b;
  }
  g_assert_not_reached ();
}

static gdouble
get_reduce (const OclNode *node, Inputs inputs, gint *index)
{
  OclShape reduced = node->inputs[0]->shape;
  gdouble largest = -INFINITY, sum = 0;

  for (guint axis = 0; axis < reduced.rank; axis++)
    if (!(node->operation.reduce.axes & 1u << axis))
      reduced.dims[axis] = 1;

  gsize count = ocl_shape_get_count (&reduced);
  for (gsize i = 0; i < count; i++) {
    gint at[OCL_MAX_RANK] = { 0 };
    unravel (&reduced, i, at);
    for (guint axis = 0; axis < reduced.rank; axis++)
      at[axis] += index[axis];
    gdouble value = read_input (node, inputs, 0, at);
    largest = fmax (largest, value);
    sum += value;
  }

  if (node->operation.reduce.kind == OCL_REDUCE_MAX)
    return largest;
  return node->operation.reduce.kind == OCL_REDUCE_SUM ? sum : sum / (gdouble) count;
}

static gdouble
get_concat (const OclNode *node, Inputs inputs, gint *index)
{
  guint axis = node->operation.concat.axis, part = 0;

  while (index[axis] >= node->inputs[part]->shape.dims[axis])
    index[axis] -= node->inputs[part++]->shape.dims[axis];
  return read_input (node, inputs, part, index);
}

static gdouble
get_slice (const OclNode *node, Inputs inputs, gint *index)
{
  const OclOperation *operation = &node->operation;

  for (guint axis = 0; axis < node->output->shape.rank; axis++)
    index[axis] = operation->slice.start[axis] + index[axis] * operation->slice.step[axis];
  return read_input (node, inputs, 0, index);
}

static gdouble
get_pad (const OclNode *node, Inputs inputs, gint *index)
{
  const OclShape *in = &node->inputs[0]->shape;

  for (guint axis = 0; axis < in->rank; axis++) {
    index[axis] -= node->operation.pad.before[axis];
    if (index[axis] < 0 || index[axis] >= in->dims[axis])
      return node->operation.pad.value;
  }
  return read_input (node, inputs, 0, index);
}

static gdouble
get_transpose (const OclNode *node, Inputs inputs, gint *index)
{
  gint at[OCL_MAX_RANK] = { 0 };

  for (guint axis = 0; axis < node->output->shape.rank; axis++)
    at[node->operation.transpose.order[axis]] = index[axis];
  return read_input (node, inputs, 0, at);
}

static gdouble
get_expand (const OclNode *node, Inputs inputs, gint *index)
{
  return read_input (node, inputs, 0, index);
}

static gdouble
get_select (const OclNode *node, Inputs inputs, gint *index)
{
  return read_input (node, inputs, read_input (node, inputs, 0, index) != 0 ? 1 : 2, index);
}

static gint
read_index (const OclNode *node, Inputs inputs, guint axis, const gint *index)
{
  gdouble value = read_input (node, inputs, 1, index), size = node->inputs[0]->shape.dims[axis];

  return (gint) fmin (fmax (value < 0 ? value + size : value, 0), size - 1);
}

static gdouble
get_gather (const OclNode *node, Inputs inputs, gint *index)
{
  guint axis = node->operation.gather.axis;
  gint taps = node->operation.gather.taps, first = index[axis] * taps;
  gdouble sum = 0;

  for (gint tap = 0; tap < taps; tap++) {
    index[axis] = first + tap;
    gdouble weight = node->n_inputs > 2 ? read_input (node, inputs, 2, index) : 1;
    index[axis] = read_index (node, inputs, axis, index);
    sum += weight != 0 ? weight * read_input (node, inputs, 0, index) : 0;
  }
  return sum;
}

static gdouble
get_scatter (const OclNode *node, Inputs inputs, gint *index)
{
  guint axis = node->operation.scatter.axis;
  gint target = index[axis];
  gdouble value = read_input (node, inputs, 0, index);

  for (index[axis] = 0; index[axis] < node->inputs[1]->shape.dims[axis]; index[axis]++) {
    gdouble update = read_input (node, inputs, 2, index);
    gdouble results[] = { update, value + update, value * update, fmax (value, update),
      fmin (value, update) };
    if (read_index (node, inputs, axis, index) == target)
      value = results[node->operation.scatter.kind];
  }
  return value;
}

static gdouble
get_cumsum (const OclNode *node, Inputs inputs, gint *index)
{
  gdouble sum = 0;

  for (gint *at = &index[node->operation.cumsum.axis]; *at >= 0; --*at)
    sum += read_input (node, inputs, 0, index);
  return sum;
}

/* A value's rank is the number of those that come before it. */
static void
run_top_k (const OclNode *node, Inputs inputs, gfloat *output)
{
  const OclShape *shape = &node->inputs[0]->shape;
  gsize size = shape->dims[node->operation.top_k.axis], count = node->operation.top_k.count;
  gsize stride = get_stride (shape, node->operation.top_k.axis);

  for (gsize line = 0; line < ocl_shape_get_count (shape) / size; line++) {
    const gfloat *x = inputs[0] + line / stride * size * stride + line % stride;
    for (gsize i = 0; i < size; i++) {
      gfloat own = isnan (x[i * stride]) ? -INFINITY : x[i * stride];
      gsize rank = 0;
      for (gsize k = 0; k < size && rank < count; k++)
        rank += x[k * stride] > own || (k < i && (x[k * stride] == own || own == -INFINITY));
      if (rank < count)
        output[(line / stride * count + rank) * stride + line % stride] = (gfloat) i;
    }
  }
}

static gdouble
get_layer_norm (const OclNode *node, Inputs inputs, gint *index)
{
  const OclShape *shape = &node->output->shape;
  guint axis = node->operation.layer_norm.axis;
  gint place = index[axis], length = shape->dims[axis];
  gsize stride = get_stride (shape, axis);
  const gfloat *line = inputs[0] + ravel (shape, index, shape->rank) - place * stride;
  gdouble mean = 0, variance = 0;

  for (gint i = 0; node->operation.layer_norm.centers && i < length; i++)
    mean += (gdouble) line[i * stride] / length;
  for (gint i = 0; i < length; i++)
    variance += (line[i * stride] - mean) * (line[i * stride] - mean) / length;
  return (line[place * stride] - mean) / sqrt (variance + node->operation.layer_norm.epsilon) *
      inputs[1][place] +
      inputs[2][place];
}

/* Element (@row, @column) of the matrix of input @input that goes with the output's @index. */
static gdouble
get_element (const OclNode *node, Inputs inputs, guint input, gint *index, gint row, gint column)
{
  guint rank = node->output->shape.rank;

  index[rank - 2] = row;
  index[rank - 1] = column;
  return inputs[input][ravel (&node->inputs[input]->shape, index, rank)];
}

static void
run_attention (const OclNode *node, Inputs inputs, gfloat *output)
{
  const OclShape *shape = &node->output->shape, *keys = &node->inputs[1]->shape;
  gint depth = keys->dims[keys->rank - 2], n_keys = keys->dims[keys->rank - 1];
  gint width = shape->dims[shape->rank - 1], index[OCL_MAX_RANK] = { 0 };
  g_autofree gdouble *scores = g_new0 (gdouble, n_keys);

  for (gsize first = 0; first < ocl_shape_get_count (shape); first += width) {
    unravel (shape, first, index);
    gint row = index[shape->rank - 2];
    gdouble highest = -INFINITY, total = 0;

    for (gint k = 0; k < n_keys; k++) {
      scores[k] = node->n_inputs > 3 ? get_element (node, inputs, 3, index, row, k) : 0;
      for (gint d = 0; d < depth; d++) {
        gdouble query = get_element (node, inputs, 0, index, row, d);
        scores[k] +=
            node->operation.attention.scale * query * get_element (node, inputs, 1, index, d, k);
      }
      highest = fmax (highest, scores[k]);
    }
    for (gint k = 0; k < n_keys; k++) {
      scores[k] = exp (scores[k] - highest);
      total += scores[k];
    }
    for (gint column = 0; column < width; column++) {
      gdouble sum = 0;

      for (gint k = 0; k < n_keys; k++)
        sum += scores[k] * get_element (node, inputs, 2, index, k, column);
      output[first + column] = (gfloat) (sum / total);
    }
  }
}

static const struct
{
  void (*run) (const OclNode *node, Inputs inputs, gfloat *output);
  gdouble (*get) (const OclNode *node, Inputs inputs, gint *index);
} operations[] = {
  [OCL_OP_CONV] = { .run = run_conv },
  [OCL_OP_DENSE] = { .run = run_dense },
  [OCL_OP_MATMUL] = { .get = get_matmul },
  [OCL_OP_POOL] = { .get = get_pool },
  [OCL_OP_LRN] = { .get = get_lrn },
  [OCL_OP_UNARY] = { .get = get_unary },
  [OCL_OP_BINARY] = { .get = get_binary },
  [OCL_OP_REDUCE] = { .get = get_reduce },
  [OCL_OP_SOFTMAX] = { .run = run_softmax },
  [OCL_OP_CONCAT] = { .get = get_concat },
  [OCL_OP_SLICE] = { .get = get_slice },
  [OCL_OP_PAD] = { .get = get_pad },
  [OCL_OP_RESHAPE] = { .run = run_reshape },
  [OCL_OP_TRANSPOSE] = { .get = get_transpose },
  [OCL_OP_EXPAND] = { .get = get_expand },
  [OCL_OP_SELECT] = { .get = get_select },
  [OCL_OP_GATHER] = { .get = get_gather },
  [OCL_OP_SCATTER] = { .get = get_scatter },
  [OCL_OP_CUMSUM] = { .get = get_cumsum },
  [OCL_OP_TOP_K] = { .run = run_top_k },
  [OCL_OP_LAYER_NORM] = { .get = get_layer_norm },
  [OCL_OP_ATTENTION] = { .run = run_attention },
};

void
reference_net_run_node (const OclNode *node, const gfloat *const *inputs, gfloat *output)
{
  if (operations[node->operation.op].run != NULL) {
    operations[node->operation.op].run (node, inputs, output);
    return;
  }

  gsize count = ocl_shape_get_count (&node->output->shape);
  for (gsize i = 0; i < count; i++) {
    gint index[OCL_MAX_RANK] = { 0 };
    unravel (&node->output->shape, i, index);
    output[i] = (gfloat) operations[node->operation.op].get (node, inputs, index);
  }
}
