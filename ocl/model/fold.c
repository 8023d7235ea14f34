/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/fold.h"

#include <math.h>

static const gfloat *
get_values (const OclTensor *tensor)
{
  return g_bytes_get_data (tensor->data, NULL);
}

static void
get_strides (const OclShape *shape, gssize *strides)
{
  gssize stride = 1;

  for (guint axis = shape->rank; axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape->dims[axis];
  }
}

/* Where offset @index of @shape lies in @small, which broadcasts to it. */
static gsize
get_broadcast_offset (const OclShape *small, const OclShape *shape, gsize index)
{
  gsize offset = 0, stride = 1;

  for (guint i = 1; i <= small->rank; i++) {
    gsize size = shape->dims[shape->rank - i];
    if (size == 1)
      continue;
    if (small->dims[small->rank - i] > 1) {
      offset += index % size * stride;
      stride *= size;
    }
    index /= size;
  }
  return offset;
}

gfloat
ocl_fold_read_broadcast (const OclTensor *tensor, const OclShape *shape, gsize index)
{
  if (ocl_shape_equal (&tensor->shape, shape))
    return get_values (tensor)[index];
  return get_values (tensor)[get_broadcast_offset (&tensor->shape, shape, index)];
}

/* Fills @output, of @shape, from @input read with @strides. */
static void
gather (const gfloat *input, const gssize *strides, const OclShape *shape, gfloat *output)
{
  gint index[OCL_MAX_RANK] = { 0 };
  gsize count = ocl_shape_get_count (shape);
  gssize offset = 0;

  for (gsize i = 0; i < count; i++) {
    output[i] = input[offset];
    for (guint axis = shape->rank; axis-- > 0;) {
      if (++index[axis] < shape->dims[axis]) {
        offset += strides[axis];
        break;
      }
      offset -= strides[axis] * (shape->dims[axis] - 1);
      index[axis] = 0;
    }
  }
}

typedef struct
{
  const OclOperation *operation;
  OclTensor *const *inputs;
  guint n_inputs;
  const OclShape *shape;
  gsize count;
  gfloat *output;
} Fold;

static void
fold_slice (const Fold *self)
{
  const gfloat *first = get_values (self->inputs[0]);
  gssize strides[OCL_MAX_RANK] = { 0 };

  get_strides (&self->inputs[0]->shape, strides);
  for (guint axis = 0; axis < self->shape->rank; axis++) {
    first += self->operation->slice.start[axis] * strides[axis];
    strides[axis] *= self->shape->dims[axis] > 1 ? self->operation->slice.step[axis] : 0;
  }
  gather (first, strides, self->shape, self->output);
}

static void
fold_transpose (const Fold *self)
{
  gssize before[OCL_MAX_RANK] = { 0 }, after[OCL_MAX_RANK] = { 0 };

  get_strides (&self->inputs[0]->shape, before);
  for (guint axis = 0; axis < self->shape->rank; axis++)
    after[axis] = before[self->operation->transpose.order[axis]];
  gather (get_values (self->inputs[0]), after, self->shape, self->output);
}

static void
fold_concat (const Fold *self)
{
  gfloat *output = self->output;
  gsize rounds = 1;

  for (guint axis = 0; axis < self->operation->concat.axis; axis++)
    rounds *= self->shape->dims[axis];

  for (gsize round = 0; round < rounds; round++)
    for (guint i = 0; i < self->n_inputs; i++) {
      gsize run = ocl_shape_get_count (&self->inputs[i]->shape) / rounds;
      memcpy (output, get_values (self->inputs[i]) + round * run, run * sizeof (gfloat));
      output += run;
    }
}

/* Returns FALSE for the activations that nets do not apply to constants. */
static gboolean
apply_unary (const OclOperation *operation, gfloat x, gfloat *result)
{
  switch (operation->unary.kind) {
    case OCL_UNARY_CLIP:
      *result = CLAMP (x, operation->unary.alpha, operation->unary.beta);
      return TRUE;
    case OCL_UNARY_ABS:
      *result = fabsf (x);
      return TRUE;
    case OCL_UNARY_SQRT:
      *result = sqrtf (x);
      return TRUE;
    case OCL_UNARY_POWER:
      *result = powf (x, operation->unary.alpha);
      return TRUE;
    case OCL_UNARY_RELU:
      *result = x < 0 ? operation->unary.alpha * x : x;
      return TRUE;
    case OCL_UNARY_SIGMOID:
      *result = 1 / (1 + expf (-x));
      return TRUE;
    case OCL_UNARY_TANH:
      *result = tanhf (x);
      return TRUE;
    case OCL_UNARY_EXP:
      *result = expf (x);
      return TRUE;
    case OCL_UNARY_LOG:
      *result = logf (x);
      return TRUE;
    case OCL_UNARY_SIN:
      *result = sinf (x);
      return TRUE;
    case OCL_UNARY_COS:
      *result = cosf (x);
      return TRUE;
    case OCL_UNARY_ATAN:
      *result = atanf (x);
      return TRUE;
    case OCL_UNARY_FLOOR:
      *result = floorf (x);
      return TRUE;
    case OCL_UNARY_ROUND:
      *result = nearbyintf (x);
      return TRUE;
    case OCL_UNARY_TRUNCATE:
      *result = truncf (x);
      return TRUE;
    case OCL_UNARY_IS_NAN:
      *result = isnan (x) ? 1 : 0;
      return TRUE;
    default:
      return FALSE;
  }
}

static void
fold_unary (const Fold *self)
{
  const gfloat *input = get_values (self->inputs[0]);

  for (gsize i = 0; i < self->count; i++)
    apply_unary (self->operation, input[i], &self->output[i]);
}

static gfloat
apply_binary (OclBinary kind, gfloat a, gfloat b)
{
  switch (kind) {
    case OCL_BINARY_ADD:
      return a + b;
    case OCL_BINARY_SUB:
      return a - b;
    case OCL_BINARY_MUL:
      return a * b;
    case OCL_BINARY_DIV:
      return a / b;
    case OCL_BINARY_MAX:
      return fmaxf (a, b);
    case OCL_BINARY_MIN:
      return fminf (a, b);
    case OCL_BINARY_POW:
      return powf (a, b);
    case OCL_BINARY_REMAINDER:
      return fmodf (a, b);
    case OCL_BINARY_EQUAL:
      return a == b ? 1 : 0;
    case OCL_BINARY_LESS:
      return a < b ? 1 : 0;
    case OCL_BINARY_LESS_EQUAL:
      return a <= b ? 1 : 0;
    case OCL_BINARY_PRELU:
      break;
  }
  return a < 0 ? a * b : a;
}

static void
fold_binary (const Fold *self)
{
  for (gsize i = 0; i < self->count; i++)
    self->output[i] = apply_binary (self->operation->binary.kind,
        ocl_fold_read_broadcast (self->inputs[0], self->shape, i),
        ocl_fold_read_broadcast (self->inputs[1], self->shape, i));
}

static void
fold_reduce (const Fold *self)
{
  const OclShape *shape = &self->inputs[0]->shape;
  const gfloat *input = get_values (self->inputs[0]);
  OclReduce kind = self->operation->reduce.kind;
  gsize count = ocl_shape_get_count (shape), per_output = count / self->count;

  for (gsize i = 0; i < self->count; i++)
    self->output[i] = kind == OCL_REDUCE_MAX ? -INFINITY : 0;
  for (gsize i = 0; i < count; i++) {
    gfloat *total = &self->output[get_broadcast_offset (self->shape, shape, i)];
    *total = kind == OCL_REDUCE_MAX ? fmaxf (*total, input[i]) : *total + input[i];
  }
  for (gsize i = 0; kind == OCL_REDUCE_MEAN && i < self->count; i++)
    self->output[i] /= (gfloat) per_output;
}

static void
fold_expand (const Fold *self)
{
  for (gsize i = 0; i < self->count; i++)
    self->output[i] = ocl_fold_read_broadcast (self->inputs[0], self->shape, i);
}

static void
fold_select (const Fold *self)
{
  for (gsize i = 0; i < self->count; i++) {
    gboolean holds = ocl_fold_read_broadcast (self->inputs[0], self->shape, i) != 0;
    self->output[i] = ocl_fold_read_broadcast (self->inputs[holds ? 1 : 2], self->shape, i);
  }
}

/* The elements of a tensor along one axis. */
typedef struct
{
  gsize first, step;
  gint length;
} Line;

/* Line @number of those along @axis of the output, in a tensor of @shape that broadcasts to it. */
static Line
get_line (const Fold *self, const OclShape *shape, guint axis, gsize number)
{
  Line line = { .length = shape->dims[axis] };
  gsize stride = 1;

  for (guint i = shape->rank; i-- > 0; stride *= shape->dims[i]) {
    if (i == axis) {
      line.step = stride;
      continue;
    }
    line.first += shape->dims[i] > 1 ? number % self->shape->dims[i] * stride : 0;
    number /= self->shape->dims[i];
  }
  return line;
}

static gfloat
read_line (const Fold *self, guint input, const Line *lines, gint index)
{
  return get_values (self->inputs[input])[lines[input].first + index * lines[input].step];
}

static gint
read_index (const Fold *self, const Line *lines, gint place)
{
  gfloat index = read_line (self, 1, lines, place), length = (gfloat) lines[0].length;

  return (gint) fminf (fmaxf (index < 0 ? index + length : index, 0), length - 1);
}

static void
gather_line (const Fold *self, const Line *lines, const Line *to)
{
  gint taps = self->operation->gather.taps;

  for (gint i = 0; i < to->length; i++) {
    gdouble sum = 0;
    for (gint k = i * taps; k < (i + 1) * taps; k++) {
      gdouble weight = self->n_inputs > 2 ? read_line (self, 2, lines, k) : 1;
      sum += weight != 0 ? weight * read_line (self, 0, lines, read_index (self, lines, k)) : 0;
    }
    self->output[to->first + i * to->step] = (gfloat) sum;
  }
}

static void
scatter_line (const Fold *self, const Line *lines, const Line *to)
{
  static const OclBinary combinations[] = {
    [OCL_SCATTER_ADD] = OCL_BINARY_ADD,
    [OCL_SCATTER_MUL] = OCL_BINARY_MUL,
    [OCL_SCATTER_MAX] = OCL_BINARY_MAX,
    [OCL_SCATTER_MIN] = OCL_BINARY_MIN,
  };
  OclScatter kind = self->operation->scatter.kind;

  for (gint i = 0; i < to->length; i++)
    self->output[to->first + i * to->step] = read_line (self, 0, lines, i);
  for (gint i = 0; i < lines[1].length; i++) {
    gfloat *target = &self->output[to->first + read_index (self, lines, i) * to->step];
    gfloat update = read_line (self, 2, lines, i);
    *target =
        kind == OCL_SCATTER_REPLACE ? update : apply_binary (combinations[kind], *target, update);
  }
}

static void
accumulate_line (const Fold *self, const Line *lines, const Line *to)
{
  gfloat sum = 0;

  for (gint i = 0; i < to->length; i++) {
    sum += read_line (self, 0, lines, i);
    self->output[to->first + i * to->step] = sum;
  }
}

static void
fold_lines (const Fold *self, guint axis,
    void (*fold_line) (const Fold *self, const Line *lines, const Line *to))
{
  for (gsize number = 0; number < self->count / self->shape->dims[axis]; number++) {
    Line lines[3] = { 0 }, to = get_line (self, self->shape, axis, number);

    for (guint i = 0; i < self->n_inputs; i++)
      lines[i] = get_line (self, &self->inputs[i]->shape, axis, number);
    fold_line (self, lines, &to);
  }
}

static void
fold_gather (const Fold *self)
{
  fold_lines (self, self->operation->gather.axis, gather_line);
}

static void
fold_scatter (const Fold *self)
{
  fold_lines (self, self->operation->scatter.axis, scatter_line);
}

static void
fold_cumsum (const Fold *self)
{
  fold_lines (self, self->operation->cumsum.axis, accumulate_line);
}

static void
fold_dense (const Fold *self)
{
  gsize width = self->inputs[1]->shape.dims[0], depth = self->inputs[1]->shape.dims[1];

  for (gsize i = 0; i < self->count; i++) {
    const gfloat *x = get_values (self->inputs[0]) + i / width * depth;
    const gfloat *weights = get_values (self->inputs[1]) + i % width * depth;
    gdouble sum = self->n_inputs > 2 ? get_values (self->inputs[2])[i % width] : 0;

    for (gsize k = 0; k < depth; k++)
      sum += (gdouble) x[k] * weights[k];
    self->output[i] = (gfloat) sum;
  }
}

/* A reshaped constant shares its values, so the builder needs nothing from here for that. */
static void (*const folders[]) (const Fold *self) = {
  [OCL_OP_UNARY] = fold_unary,
  [OCL_OP_BINARY] = fold_binary,
  [OCL_OP_REDUCE] = fold_reduce,
  [OCL_OP_CONCAT] = fold_concat,
  [OCL_OP_SLICE] = fold_slice,
  [OCL_OP_TRANSPOSE] = fold_transpose,
  [OCL_OP_EXPAND] = fold_expand,
  [OCL_OP_SELECT] = fold_select,
  [OCL_OP_GATHER] = fold_gather,
  [OCL_OP_SCATTER] = fold_scatter,
  [OCL_OP_CUMSUM] = fold_cumsum,
  [OCL_OP_DENSE] = fold_dense,
};

gboolean
ocl_fold_is_possible (const OclOperation *operation, OclTensor *const *inputs, guint n_inputs)
{
  gfloat unused;

  for (guint i = 0; i < n_inputs; i++)
    if (inputs[i]->data == NULL)
      return FALSE;
  if (operation->op == OCL_OP_UNARY)
    return apply_unary (operation, 1, &unused);
  return operation->op < G_N_ELEMENTS (folders) && folders[operation->op] != NULL;
}

guint64
ocl_fold_count_reads (
    const OclOperation *operation, OclTensor *const *inputs, const OclShape *shape)
{
  guint64 count = ocl_shape_get_count (shape);

  switch (operation->op) {
    case OCL_OP_REDUCE:
      return ocl_shape_get_count (&inputs[0]->shape);
    case OCL_OP_DENSE:
      return count * inputs[1]->shape.dims[1];
    case OCL_OP_GATHER:
      return count * (operation->gather.taps - 1);
    case OCL_OP_SCATTER:
      return count / shape->dims[operation->scatter.axis] *
          inputs[1]->shape.dims[operation->scatter.axis];
    default:
      return 0;
  }
}

gboolean
ocl_fold_is_uniform (const OclTensor *tensor, gfloat *value)
{
  if (tensor->data == NULL)
    return FALSE;

  const gfloat *values = get_values (tensor);
  gsize count = ocl_shape_get_count (&tensor->shape), same = 0;

  while (same < count && values[same] == values[0])
    same++;
  *value = values[0];
  return same == count;
}

void
ocl_fold (const OclOperation *operation, OclTensor *const *inputs, guint n_inputs,
    const OclShape *shape, gfloat *output)
{
  Fold fold = { operation, inputs, n_inputs, shape, ocl_shape_get_count (shape) };

  fold.output = output;
  folders[operation->op](&fold);
}
