/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shapes, and the rule by which each operation checks its inputs and sizes its output. Every number
 * here may come from a damaged file, so sizes are worked out in 64 bits and checked before use. */
#include "ocl/model/graph.h"

#include "ocl/base/error.h"

gsize
ocl_shape_get_count (const OclShape *shape)
{
  gsize count = 1;

  for (guint i = 0; i < shape->rank; i++)
    count *= (gsize) shape->dims[i];
  return count;
}

gboolean
ocl_shape_equal (const OclShape *a, const OclShape *b)
{
  return a->rank == b->rank && memcmp (a->dims, b->dims, a->rank * sizeof (gint)) == 0;
}

static gchar *
dims_to_string (const gint64 *dims, gsize rank)
{
  GString *text = g_string_new (rank == 0 ? "scalar" : "");

  for (gsize i = 0; i < rank; i++)
    g_string_append_printf (text, "%s%" G_GINT64_FORMAT, i > 0 ? "x" : "", dims[i]);
  return g_string_free (text, FALSE);
}

static void
widen (const OclShape *shape, gint64 *dims)
{
  for (guint i = 0; i < MIN (shape->rank, OCL_MAX_RANK); i++)
    dims[i] = shape->dims[i];
}

gchar *
ocl_shape_to_string (const OclShape *shape)
{
  gint64 dims[OCL_MAX_RANK];

  widen (shape, dims);
  return dims_to_string (dims, MIN (shape->rank, OCL_MAX_RANK));
}

gboolean
ocl_shape_init (OclShape *shape, const gint64 *dims, gsize rank, GError **error)
{
  if (rank > OCL_MAX_RANK) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "a tensor has %" G_GSIZE_FORMAT " axes, and the limit is %d", rank, OCL_MAX_RANK);
    return FALSE;
  }

  gint64 count = 1;
  for (gsize i = 0; i < rank; i++) {
    if (dims[i] >= 1 && dims[i] <= OCL_MAX_TENSOR_ELEMENTS / count) {
      count *= dims[i];
      continue;
    }

    g_autofree gchar *text = dims_to_string (dims, rank);
    if (dims[i] < 1)
      g_set_error (error, OCL_ERROR, OCL_ERROR_FORMAT, "a tensor of shape %s is empty", text);
    else
      g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
          "a tensor of shape %s is past the limit of %d MiB; use a smaller model or input size",
          text, (gint) ((OCL_MAX_TENSOR_ELEMENTS >> 20) * sizeof (gfloat)));
    return FALSE;
  }

  *shape = (OclShape){ .rank = (guint) rank };
  for (gsize i = 0; i < rank; i++)
    shape->dims[i] = (gint) dims[i];
  return TRUE;
}

gboolean
ocl_shape_check (const OclShape *shape, GError **error)
{
  gint64 dims[OCL_MAX_RANK];
  OclShape copy;

  widen (shape, dims);
  return ocl_shape_init (&copy, dims, shape->rank, error);
}

gboolean
ocl_shape_broadcast (const OclShape *a, const OclShape *b, OclShape *result)
{
  OclShape shape = { .rank = MAX (a->rank, b->rank) };

  for (guint i = 1; i <= shape.rank; i++) {
    gint from_a = i <= a->rank ? a->dims[a->rank - i] : 1;
    gint from_b = i <= b->rank ? b->dims[b->rank - i] : 1;
    if (from_a != from_b && from_a != 1 && from_b != 1)
      return FALSE;
    shape.dims[shape.rank - i] = from_a == 1 ? from_b : from_a;
  }
  *result = shape;
  return TRUE;
}

/* One operation being checked. The output starts as a copy of the first input's shape. */
typedef struct
{
  const OclOperation *operation;
  OclTensor *const *inputs;
  guint n_inputs;
  const OclShape *x; /* the first input's */
  guint rank;
  gint64 dims[OCL_MAX_RANK];
  GError **error;
} Inference;

/* Sets an error that gives the broken rule and the inputs' shapes. */
G_GNUC_PRINTF (2, 3)
static gboolean
refuse (const Inference *self, const gchar *format, ...)
{
  enum
  {
    MAX_LISTED = 8
  };
  g_autoptr (GString) text = g_string_new (NULL);
  va_list arguments;

  va_start (arguments, format);
  g_string_append_vprintf (text, format, arguments);
  va_end (arguments);

  g_string_append (text, self->n_inputs == 1 ? " (its input is " : " (its inputs are ");
  for (guint i = 0; i < MIN (self->n_inputs, MAX_LISTED); i++) {
    g_autofree gchar *shape = ocl_shape_to_string (&self->inputs[i]->shape);
    g_string_append_printf (text, "%s%s", i > 0 ? ", " : "", shape);
  }
  g_string_append (text, self->n_inputs > MAX_LISTED ? ", ...)" : ")");
  g_set_error_literal (self->error, OCL_ERROR, OCL_ERROR_FORMAT, text->str);
  return FALSE;
}

static gboolean
require_feature_map (const Inference *self)
{
  return self->x->rank == 4 || refuse (self, "it needs an input with the four axes N, C, H and W");
}

static gboolean
slide_window (Inference *self, const OclWindow *window, gboolean round_up)
{
  for (guint i = 0; i < 2; i++) {
    gint kernel = window->kernel[i], stride = window->stride[i], dilation = window->dilation[i];
    gint before = window->pad_before[i], after = window->pad_after[i];

    if (MIN (MIN (kernel, stride), dilation) < 1 || MIN (before, after) < 0 ||
        MAX (MAX (MAX (kernel, stride), dilation), MAX (before, after)) > OCL_MAX_WINDOW)
      return refuse (self,
          "a window of size %d, stride %d, dilation %d and padding %d and %d is out of range",
          kernel, stride, dilation, before, after);

    gint size = self->x->dims[2 + i];
    gint extent = (kernel - 1) * dilation + 1;
    gint room = size + before + after - extent + (round_up ? stride - 1 : 0);
    if (room < 0)
      return refuse (self, "its window of %d does not fit the padded %s of %d; use a larger input",
          extent, i == 0 ? "height" : "width", size + before + after);

    gint last = room / stride;
    if (round_up && last * stride >= size + before)
      last--;
    self->dims[2 + i] = last + 1;
  }
  return TRUE;
}

static gboolean
check_weights (const Inference *self, guint rank)
{
  const OclTensor *weights = self->inputs[1];

  if (weights->data == NULL || weights->shape.rank != rank)
    return refuse (self, "its weights must be a constant with %u axes", rank);
  if (self->n_inputs < 3)
    return TRUE;

  const OclTensor *bias = self->inputs[2];
  if (bias->data == NULL || bias->shape.rank != 1 || bias->shape.dims[0] != weights->shape.dims[0])
    return refuse (self, "its bias must be a constant of shape %d", weights->shape.dims[0]);
  return TRUE;
}

static gboolean
infer_conv (Inference *self)
{
  if (!require_feature_map (self) || !check_weights (self, 4))
    return FALSE;

  const OclWindow *window = &self->operation->conv.window;
  const gint *weights = self->inputs[1]->shape.dims;
  gint groups = self->operation->conv.groups, channels = self->x->dims[1];

  if (groups < 1 || channels % groups != 0 || weights[0] % groups != 0)
    return refuse (self, "%d groups do not divide its %d input and %d output channels", groups,
        channels, weights[0]);
  if (weights[1] != channels / groups || weights[2] != window->kernel[0] ||
      weights[3] != window->kernel[1])
    return refuse (self, "its weights must have the shape %dx%dx%dx%d", weights[0],
        channels / groups, window->kernel[0], window->kernel[1]);

  self->dims[1] = weights[0];
  return slide_window (self, window, FALSE);
}

static gboolean
infer_dense (Inference *self)
{
  if (!check_weights (self, 2))
    return FALSE;

  const gint *weights = self->inputs[1]->shape.dims;
  if (self->rank == 0 || self->dims[self->rank - 1] != weights[1])
    return refuse (self, "its weights are for %d input values", weights[1]);
  self->dims[self->rank - 1] = weights[0];
  return TRUE;
}

static gboolean
infer_matmul (Inference *self)
{
  OclShape a = *self->x, b = self->inputs[1]->shape, leading;

  if (a.rank < 2 || b.rank < 2 || a.dims[a.rank - 1] != b.dims[b.rank - 2])
    return refuse (self, "the matrices cannot be multiplied");

  a.rank -= 2;
  b.rank -= 2;
  if (!ocl_shape_broadcast (&a, &b, &leading))
    return refuse (self, "the matrices' leading axes do not match");

  widen (&leading, self->dims);
  self->rank = leading.rank + 2;
  self->dims[leading.rank] = a.dims[a.rank];
  self->dims[leading.rank + 1] = b.dims[b.rank + 1];
  return TRUE;
}

static gboolean
infer_pool (Inference *self)
{
  const OclWindow *window = &self->operation->pool.window;

  if (!require_feature_map (self) || !slide_window (self, window, self->operation->pool.round_up))
    return FALSE;

  /* A window without a pixel has no maximum and no average. */
  for (guint i = 0; i < 2; i++) {
    gint extent = (window->kernel[i] - 1) * window->dilation[i] + 1;
    if (MAX (window->pad_before[i], window->pad_after[i]) >= extent ||
        (window->kernel[i] > 1 && window->dilation[i] > self->x->dims[2 + i]))
      return refuse (self, "some of its windows of %d hold nothing but padding", extent);
  }
  return TRUE;
}

static gboolean
infer_lrn (Inference *self)
{
  gint size = self->operation->lrn.size;

  if (size < 1 || size > OCL_MAX_WINDOW)
    return refuse (self, "its size of %d is out of range", size);
  return require_feature_map (self);
}

static gboolean
infer_unary (Inference *self)
{
  return TRUE;
}

static gboolean
infer_broadcast (Inference *self)
{
  OclShape shape = *self->x;

  for (guint i = 1; i < self->n_inputs; i++)
    if (!ocl_shape_broadcast (&shape, &self->inputs[i]->shape, &shape))
      return refuse (self, "its inputs' shapes do not match");
  self->rank = shape.rank;
  widen (&shape, self->dims);
  return TRUE;
}

static gboolean
infer_reduce (Inference *self)
{
  guint axes = self->operation->reduce.axes;

  if (axes >> self->rank != 0)
    return refuse (self, "it reduces an axis that its input does not have");
  for (guint i = 0; i < self->rank; i++)
    if (axes & 1u << i)
      self->dims[i] = 1;
  return TRUE;
}

static gboolean
require_axis (const Inference *self, guint axis)
{
  return axis < self->rank || refuse (self, "there is no axis %u", axis);
}

static gboolean
infer_softmax (Inference *self)
{
  return require_axis (self, self->operation->softmax.axis);
}

static gboolean
infer_concat (Inference *self)
{
  guint axis = self->operation->concat.axis;

  if (!require_axis (self, axis))
    return FALSE;

  for (guint i = 1; i < self->n_inputs; i++) {
    OclShape part = self->inputs[i]->shape;
    self->dims[axis] += part.dims[axis];
    part.dims[axis] = self->x->dims[axis];
    if (!ocl_shape_equal (&part, self->x))
      return refuse (self, "its inputs may differ in axis %u only", axis);
  }
  return TRUE;
}

static gboolean
infer_slice (Inference *self)
{
  for (guint i = 0; i < self->rank; i++) {
    gint64 first = self->operation->slice.start[i], count = self->operation->slice.count[i];
    gint64 last = first + (count - 1) * self->operation->slice.step[i];

    if (count < 1 || self->operation->slice.step[i] == 0 || MIN (first, last) < 0 ||
        MAX (first, last) >= self->dims[i])
      return refuse (self, "%d elements from index %d do not lie inside axis %u", (gint) count,
          (gint) first, i);
    self->dims[i] = count;
  }
  return TRUE;
}

static gboolean
infer_pad (Inference *self)
{
  for (guint i = 0; i < self->rank; i++) {
    gint64 before = self->operation->pad.before[i], after = self->operation->pad.after[i];

    if (before < 0 || after < 0)
      return refuse (self, "the padding of axis %u is negative", i);
    self->dims[i] += before + after;
  }
  return TRUE;
}

static gboolean
infer_reshape (Inference *self)
{
  const OclShape *shape = &self->operation->reshape.shape;

  if (!ocl_shape_check (shape, self->error))
    return FALSE;

  if (ocl_shape_get_count (shape) != ocl_shape_get_count (self->x)) {
    g_autofree gchar *text = ocl_shape_to_string (shape);
    return refuse (self, "the shape %s has another number of elements", text);
  }
  self->rank = shape->rank;
  widen (shape, self->dims);
  return TRUE;
}

static gboolean
infer_transpose (Inference *self)
{
  guint seen = 0;

  for (guint i = 0; i < self->rank; i++) {
    guint axis = self->operation->transpose.order[i];

    if (axis >= self->rank || seen & 1u << axis)
      return refuse (self, "its order must name each axis once");
    seen |= 1u << axis;
    self->dims[i] = self->x->dims[axis];
  }
  return TRUE;
}

static gboolean
infer_expand (Inference *self)
{
  const OclShape *wanted = &self->operation->expand.shape;
  OclShape shape;

  if (!ocl_shape_check (wanted, self->error))
    return FALSE;
  if (!ocl_shape_broadcast (self->x, wanted, &shape)) {
    g_autofree gchar *text = ocl_shape_to_string (wanted);
    return refuse (self, "its input does not match its shape %s", text);
  }
  self->rank = shape.rank;
  widen (&shape, self->dims);
  return TRUE;
}

/* Broadcasts the inputs along all axes but @axis, on which those after the first must agree. */
static gboolean
infer_indexed (Inference *self, guint axis)
{
  OclShape shape = *self->x;

  if (!require_axis (self, axis))
    return FALSE;
  if (shape.dims[axis] > OCL_MAX_INDEXED)
    return refuse (self, "it indexes more values than the limit of %d", OCL_MAX_INDEXED);

  for (guint i = 1; i < self->n_inputs; i++) {
    OclShape other = self->inputs[i]->shape;

    other.dims[axis] = 1;
    if (other.rank != shape.rank || !ocl_shape_broadcast (&shape, &other, &shape) ||
        self->inputs[i]->shape.dims[axis] != self->inputs[1]->shape.dims[axis])
      return refuse (self, "its indices do not match its other inputs");
  }
  widen (&shape, self->dims);
  return TRUE;
}

static gboolean
infer_gather (Inference *self)
{
  guint axis = self->operation->gather.axis;
  gint taps = self->operation->gather.taps;

  if (!infer_indexed (self, axis))
    return FALSE;
  if (taps < 1 || taps > OCL_MAX_WINDOW || self->inputs[1]->shape.dims[axis] % taps != 0)
    return refuse (self, "its indices do not divide into windows of %d", taps);
  self->dims[axis] = self->inputs[1]->shape.dims[axis] / taps;
  return TRUE;
}

static gboolean
infer_scatter (Inference *self)
{
  return infer_indexed (self, self->operation->scatter.axis);
}

static gboolean
infer_top_k (Inference *self)
{
  guint axis = self->operation->top_k.axis;
  gint count = self->operation->top_k.count;

  if (!infer_indexed (self, axis))
    return FALSE;
  if (count < 1 || count > self->dims[axis])
    return refuse (self, "it cannot pick %d values from axis %u", count, axis);
  self->dims[axis] = count;
  return TRUE;
}

static gboolean
infer_cumsum (Inference *self)
{
  return require_axis (self, self->operation->cumsum.axis);
}

static gboolean
infer_layer_norm (Inference *self)
{
  guint axis = self->operation->layer_norm.axis;

  if (!require_axis (self, axis))
    return FALSE;
  for (guint i = 1; i < 3; i++) {
    if (self->inputs[i]->data == NULL ||
        !ocl_shape_equal (&self->inputs[i]->shape, &(OclShape){ 1, { self->x->dims[axis] } }))
      return refuse (self, "its scale and shift must be constants as long as axis %u", axis);
  }
  return TRUE;
}

static gboolean
infer_attention (Inference *self)
{
  static const OclOperation product = { .op = OCL_OP_MATMUL };
  OclTensor scores = { 0 };
  OclShape shape;

  if (!ocl_operation_infer_shape (&product, self->inputs, 2, &scores.shape, self->error))
    return FALSE;
  if (self->n_inputs > 3 &&
      (!ocl_shape_broadcast (&scores.shape, &self->inputs[3]->shape, &shape) ||
          !ocl_shape_equal (&shape, &scores.shape)))
    return refuse (self, "its bias does not match its scores");
  if (!ocl_operation_infer_shape (
          &product, (OclTensor *[]){ &scores, self->inputs[2] }, 2, &shape, self->error))
    return FALSE;
  if (shape.rank == OCL_MAX_RANK ||
      MAX (self->x->dims[self->x->rank - 1], shape.dims[shape.rank - 1]) > OCL_MAX_HEAD_SIZE)
    return refuse (self, "its heads are too large, or have too many axes");

  self->rank = shape.rank;
  widen (&shape, self->dims);
  return TRUE;
}

static const struct
{
  const gchar *name;
  guint min_inputs, max_inputs;
  gboolean (*infer) (Inference *self);
} rules[] = {
  [OCL_OP_CONV] = { "conv", 2, 3, infer_conv },
  [OCL_OP_DENSE] = { "dense", 2, 3, infer_dense },
  [OCL_OP_MATMUL] = { "matmul", 2, 2, infer_matmul },
  [OCL_OP_POOL] = { "pool", 1, 1, infer_pool },
  [OCL_OP_LRN] = { "lrn", 1, 1, infer_lrn },
  [OCL_OP_UNARY] = { "unary", 1, 1, infer_unary },
  [OCL_OP_BINARY] = { "binary", 2, 2, infer_broadcast },
  [OCL_OP_REDUCE] = { "reduce", 1, 1, infer_reduce },
  [OCL_OP_SOFTMAX] = { "softmax", 1, 1, infer_softmax },
  [OCL_OP_CONCAT] = { "concat", 1, OCL_MAX_TENSORS, infer_concat },
  [OCL_OP_SLICE] = { "slice", 1, 1, infer_slice },
  [OCL_OP_PAD] = { "pad", 1, 1, infer_pad },
  [OCL_OP_RESHAPE] = { "reshape", 1, 1, infer_reshape },
  [OCL_OP_TRANSPOSE] = { "transpose", 1, 1, infer_transpose },
  [OCL_OP_EXPAND] = { "expand", 1, 1, infer_expand },
  [OCL_OP_SELECT] = { "select", 3, 3, infer_broadcast },
  [OCL_OP_GATHER] = { "gather", 2, 3, infer_gather },
  [OCL_OP_SCATTER] = { "scatter", 3, 3, infer_scatter },
  [OCL_OP_TOP_K] = { "top-k", 1, 1, infer_top_k },
  [OCL_OP_CUMSUM] = { "cumsum", 1, 1, infer_cumsum },
  [OCL_OP_LAYER_NORM] = { "layer norm", 3, 3, infer_layer_norm },
  [OCL_OP_ATTENTION] = { "attention", 3, 4, infer_attention },
};

const gchar *
ocl_op_get_name (OclOp op)
{
  return rules[op].name;
}

gboolean
ocl_operation_infer_shape (const OclOperation *operation, OclTensor *const *inputs, guint n_inputs,
    OclShape *shape, GError **error)
{
  if (n_inputs < rules[operation->op].min_inputs || n_inputs > rules[operation->op].max_inputs) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_FORMAT, "a %s operation cannot take %u inputs",
        rules[operation->op].name, n_inputs);
    return FALSE;
  }

  Inference inference = {
    .operation = operation,
    .inputs = inputs,
    .n_inputs = n_inputs,
    .x = &inputs[0]->shape,
    .rank = inputs[0]->shape.rank,
    .error = error,
  };
  widen (inference.x, inference.dims);
  return rules[operation->op].infer (&inference) &&
      ocl_shape_init (shape, inference.dims, inference.rank, error);
}
