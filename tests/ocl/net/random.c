/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeded random graphs on every family of kernels, against the reference. They reach the
 * combinations of fusion, layout and shared memory that nobody thinks of.
 *
 * OCLVISION_TEST_GRAPHS sets how many there are, for a longer search. */
#include <math.h>

#include "tests/ocl/net/blocks.h"
#include "tests/support/suite.h"

#define MAX_ELEMENTS 20000

typedef struct
{
  GRand *random;
  OclGraph *graph;
  GPtrArray *maps; /* the feature maps so far */
  GPtrArray *unstable; /* tensors that jump when rounding differs, and so make no outputs */
} Maker;

static gint
pick (Maker *self, gint low, gint high)
{
  return g_rand_int_range (self->random, low, high + 1);
}

static gboolean
one_in (Maker *self, gint n)
{
  return pick (self, 1, n) == 1;
}

/* Vector widths and their neighbours matter most. */
static gint
pick_channels (Maker *self)
{
  static const gint counts[] = { 1, 2, 3, 4, 5, 8, 12, 15, 16, 17, 24, 32, 33, 48, 64, 72 };

  return counts[pick (self, 0, G_N_ELEMENTS (counts) - 1)];
}

static gint
pick_divisor (Maker *self, gint number)
{
  gint divisor = pick (self, 1, number);

  while (number % divisor != 0)
    divisor--;
  return divisor;
}

/* An earlier map that differs from @x in axis @free_axis at most; it may be @x. */
static OclTensor *
pick_partner (Maker *self, OclTensor *x, gint free_axis)
{
  guint first = pick (self, 0, (gint) self->maps->len - 1);

  for (guint i = 0; i < self->maps->len; i++) {
    OclTensor *other = g_ptr_array_index (self->maps, (first + i) % self->maps->len);
    OclShape shape = other->shape;
    if (free_axis >= 0)
      shape.dims[free_axis] = x->shape.dims[free_axis];
    if (other != x && ocl_shape_equal (&shape, &x->shape))
      return other;
  }
  return x;
}

static OclWindow
pick_window (Maker *self, const OclTensor *x)
{
  OclWindow window;

  for (guint i = 0; i < 2; i++) {
    gint size = x->shape.dims[2 + i];
    window.kernel[i] = pick (self, 1, 4);
    window.stride[i] = pick (self, 1, 3);
    window.dilation[i] = size > 6 && one_in (self, 4) ? 2 : 1;
    window.pad_before[i] = pick (self, 0, window.kernel[i] - 1);
    window.pad_after[i] = pick (self, 0, window.kernel[i] - 1);
    window.pad_after[i] = MAX (window.pad_after[i], window.kernel[i] - size - window.pad_before[i]);
  }
  return window;
}

static OclTensor *
add_usual_conv (Maker *self, OclTensor *x)
{
  gint size = one_in (self, 2) ? 1 : one_in (self, 4) ? 5 : 3, channels = x->shape.dims[1];
  gboolean depthwise = size > 1 && one_in (self, 3);

  return build_conv (self->graph, x,
      (TestConv){ .outputs = depthwise ? channels : pick_channels (self),
          .height = size,
          .pad = size / 2,
          .stride = one_in (self, 5) ? 2 : 1,
          .groups = depthwise ? channels : 1 });
}

static OclTensor *
add_odd_conv (Maker *self, OclTensor *x)
{
  OclWindow window = pick_window (self, x);
  gint groups = pick_divisor (self, x->shape.dims[1]), depth = x->shape.dims[1] / groups;
  gfloat limit = sqrtf (3.0F / (gfloat) (depth * window.kernel[0] * window.kernel[1]));
  const OclShape *shape = SHAPE (
      groups * pick (self, 1, groups > 4 ? 2 : 17), depth, window.kernel[0], window.kernel[1]);
  OclTensor *weights = build_constant (self->graph, shape, -limit, limit);

  return NODE (self->graph, INPUTS (x, weights), OCL_OP_CONV, .conv = { window, groups });
}

static OclTensor *
add_pool (Maker *self, OclTensor *x)
{
  OclWindow window = pick_window (self, x);
  OclPool kind = (OclPool) pick (self, OCL_POOL_MAX, OCL_POOL_AVERAGE_PADDED);

  return NODE (self->graph, INPUTS (x), OCL_OP_POOL, .pool = { window, kind, one_in (self, 2) });
}

static OclTensor *
add_lrn (Maker *self, OclTensor *x)
{
  gint size = pick (self, 1, 5);

  return NODE (
      self->graph, INPUTS (x), OCL_OP_LRN, .lrn = { size, 0.3F, 0.75F, 1.5F, one_in (self, 3) });
}

static OclTensor *
add_activation (Maker *self, OclTensor *x)
{
  OclUnary kind = (OclUnary) pick (self, OCL_UNARY_RELU, OCL_UNARY_ABS);

  if (one_in (self, 2))
    return build_relu (self->graph, x);
  return NODE (self->graph, INPUTS (x), OCL_OP_UNARY,
      .unary = { kind, kind == OCL_UNARY_CLIP ? -0.5F : 0.2F, 0.7F });
}

static OclTensor *
add_batch_norm (Maker *self, OclTensor *x)
{
  return build_batch_norm (self->graph, x);
}

static OclTensor *
add_constant_operand (Maker *self, OclTensor *x)
{
  OclShape shape = { .rank = pick (self, 0, 4) };
  OclBinary kind = (OclBinary) pick (self, OCL_BINARY_ADD, OCL_BINARY_POW);

  for (guint i = 0; i < shape.rank; i++)
    shape.dims[i] = one_in (self, 2) ? 1 : x->shape.dims[4 - shape.rank + i];

  OclTensor *constant = build_constant (self->graph, &shape, 0.5F, 1.5F);
  if (kind == OCL_BINARY_POW)
    return build_binary (self->graph, OCL_BINARY_PRELU, x, constant);
  if (kind != OCL_BINARY_DIV && one_in (self, 2))
    return build_binary (self->graph, kind, constant, x);
  return build_binary (self->graph, kind, x, constant);
}

static OclTensor *
add_residual (Maker *self, OclTensor *x)
{
  OclTensor *other = pick_partner (self, x, -1);

  return build_binary (self->graph, one_in (self, 4) ? OCL_BINARY_MAX : OCL_BINARY_ADD, other, x);
}

/* Squeeze and excitation, or its like over other axes */
static OclTensor *
add_gate (Maker *self, OclTensor *x)
{
  guint axes = one_in (self, 2) ? 0xc : pick (self, 0, 15);
  OclTensor *gate = axes == 0
      ? x
      : NODE (self->graph, INPUTS (x), OCL_OP_REDUCE,
            .reduce = { one_in (self, 3) ? OCL_REDUCE_MAX : OCL_REDUCE_MEAN, axes });

  gate = NODE (self->graph, INPUTS (gate), OCL_OP_UNARY, .unary = { OCL_UNARY_SIGMOID });
  return build_binary (self->graph, OCL_BINARY_MUL, x, gate);
}

static OclTensor *
add_concat (Maker *self, OclTensor *x)
{
  gint axis = one_in (self, 4) ? pick (self, 0, 3) : 1;
  OclTensor *second = pick_partner (self, x, axis);
  OclTensor *third = one_in (self, 2) ? pick_partner (self, x, axis) : NULL;

  return NODE (self->graph, INPUTS (x, second, third), OCL_OP_CONCAT, .concat = { axis });
}

static OclTensor *
add_slice (Maker *self, OclTensor *x)
{
  OclOperation operation = { .op = OCL_OP_SLICE };

  for (guint i = 0; i < 4; i++) {
    gint size = x->shape.dims[i], cut = one_in (self, i == 1 ? 1 : 4);
    gint step = cut && one_in (self, 4) ? 2 : 1, start = cut ? pick (self, 0, size / 2) : 0;
    gint most = (size - 1 - start) / step + 1,
         count = cut ? pick (self, (most + 1) / 2, most) : most;
    gboolean backwards = cut && one_in (self, 6);

    operation.slice.start[i] = backwards ? size - 1 - start : start;
    operation.slice.step[i] = backwards ? -step : step;
    operation.slice.count[i] = count;
  }
  return build_node (self->graph, INPUTS (x), &operation);
}

static OclTensor *
add_pad (Maker *self, OclTensor *x)
{
  OclOperation operation = { .op = OCL_OP_PAD, .pad.value = one_in (self, 3) ? 0.5F : 0 };

  for (guint i = one_in (self, 4) ? 1 : 2; i < 4; i++) {
    operation.pad.before[i] = pick (self, 0, 2);
    operation.pad.after[i] = pick (self, 0, 2);
  }
  return build_node (self->graph, INPUTS (x), &operation);
}

static OclTensor *
reshape (Maker *self, OclTensor *x, const OclShape *shape)
{
  return NODE (self->graph, INPUTS (x), OCL_OP_RESHAPE, .reshape = { *shape });
}

static OclTensor *
add_shuffle (Maker *self, OclTensor *x)
{
  const gint *dims = x->shape.dims;
  gint groups = pick_divisor (self, dims[1]);
  OclTensor *grouped =
      reshape (self, x, SHAPE (dims[0], groups, dims[1] / groups, dims[2], dims[3]));

  grouped =
      NODE (self->graph, INPUTS (grouped), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 1, 3, 4 } });
  return reshape (self, grouped, &x->shape);
}

static OclTensor *
add_transpose (Maker *self, OclTensor *x)
{
  OclOperation operation = { .op = OCL_OP_TRANSPOSE };

  for (gint i = 1; i < 4; i++) {
    gint other = pick (self, 1, i);
    operation.transpose.order[i] = operation.transpose.order[other];
    operation.transpose.order[other] = i;
  }
  return build_node (self->graph, INPUTS (x), &operation);
}

static OclTensor *
add_regrouping (Maker *self, OclTensor *x)
{
  const gint *dims = x->shape.dims;
  gint count = dims[1] * dims[2], channels = pick_divisor (self, count);

  return reshape (self, x, SHAPE (dims[0], channels, dims[3], count / channels));
}

static OclTensor *
add_row_dense (Maker *self, OclTensor *x)
{
  return build_dense (self->graph, x, pick (self, 1, 17));
}

static OclTensor *
add_attention (Maker *self, OclTensor *x)
{
  OclTensor *keys = NODE (self->graph, INPUTS (x), OCL_OP_UNARY, .unary = { OCL_UNARY_TANH });
  OclTensor *turned =
      NODE (self->graph, INPUTS (keys), OCL_OP_TRANSPOSE, .transpose = { { 0, 1, 3, 2 } });
  OclTensor *scores = NODE (self->graph, INPUTS (keys, turned), OCL_OP_MATMUL);

  scores = NODE (self->graph, INPUTS (scores), OCL_OP_SOFTMAX, .softmax = { pick (self, 1, 3) });
  return NODE (self->graph, INPUTS (scores, x), OCL_OP_MATMUL);
}

static OclTensor *
add_layer_norm (Maker *self, OclTensor *x)
{
  return build_layer_norm (self->graph, x, (guint) pick (self, 1, 3), !one_in (self, 3));
}

static OclTensor *
add_gelu (Maker *self, OclTensor *x)
{
  return build_gelu (self->graph, x);
}

/* Resizing along one axis, or sampling with indices of its own for each element */
static OclTensor *
add_gather (Maker *self, OclTensor *x)
{
  guint axis = pick (self, 1, 3);
  gint taps = pick (self, 1, 3);
  gfloat size = (gfloat) x->shape.dims[axis];
  OclShape shape = one_in (self, 3) ? x->shape : *SHAPE (1, 1, 1, 1);

  shape.dims[axis] = taps * pick (self, 1, 9);
  OclTensor *indices = build_constant (self->graph, &shape, -size, size);
  OclTensor *weights = taps > 1 ? build_constant (self->graph, &shape, 0, 1) : NULL;
  return NODE (self->graph, INPUTS (x, indices, weights), OCL_OP_GATHER, .gather = { axis, taps });
}

static OclTensor *
add_upsampling (Maker *self, OclTensor *x)
{
  const gint *dims = x->shape.dims;
  OclTensor *cells = reshape (self, x, SHAPE (dims[0], dims[1], dims[2], 1, dims[3], 1));
  gint down = pick (self, 1, 2), across = pick (self, 1, 2);

  cells = NODE (self->graph, INPUTS (cells), OCL_OP_EXPAND, .expand = { *SHAPE (down, 1, across) });
  return reshape (self, cells, SHAPE (dims[0], dims[1], dims[2] * down, dims[3] * across));
}

/* The next layer reads a view that repeats. */
static OclTensor *
add_repetition (Maker *self, OclTensor *x)
{
  guint axis = pick (self, 1, 3);
  OclShape line = { 4, { 1, 1, 1, 1 } };
  OclTensor *picked = NODE (self->graph, INPUTS (x, build_constant (self->graph, &line, 0, 2)),
      OCL_OP_GATHER, .gather = { axis, 1 });

  return NODE (self->graph, INPUTS (picked), OCL_OP_EXPAND, .expand = { x->shape });
}

static OclTensor *
add_scatter (Maker *self, OclTensor *x)
{
  guint axis = pick (self, 1, 3);
  OclTensor *updates = pick_partner (self, x, (gint) axis);
  OclTensor *indices =
      build_constant (self->graph, &updates->shape, 0, (gfloat) x->shape.dims[axis]);

  return NODE (self->graph, INPUTS (x, indices, updates), OCL_OP_SCATTER,
      .scatter = { axis, one_in (self, 2) ? OCL_SCATTER_REPLACE : OCL_SCATTER_MAX });
}

/* Sorted values, unlike their indices, change little when rounding breaks a tie another way. */
static OclTensor *
add_largest (Maker *self, OclTensor *x)
{
  guint axis = pick (self, 1, 3);
  gint count = pick (self, 1, x->shape.dims[axis]);
  OclTensor *indices = NODE (self->graph, INPUTS (x), OCL_OP_TOP_K, .top_k = { axis, count });

  g_ptr_array_add (self->unstable, indices);
  return NODE (self->graph, INPUTS (x, indices), OCL_OP_GATHER, .gather = { axis, 1 });
}

static OclTensor *
add_running_sum (Maker *self, OclTensor *x)
{
  return NODE (self->graph, INPUTS (x), OCL_OP_CUMSUM, .cumsum = { pick (self, 2, 3) });
}

/* The larger of two, as a comparison and a selection */
static OclTensor *
add_selection (Maker *self, OclTensor *x)
{
  OclTensor *other = pick_partner (self, x, -1);
  OclTensor *is_less = build_binary (self->graph, OCL_BINARY_LESS, x, other);

  g_ptr_array_add (self->unstable, is_less);
  return NODE (self->graph, INPUTS (is_less, other, x), OCL_OP_SELECT);
}

/* What real nets do most is here most often. */
static OclTensor *(*const moves[]) (Maker *self, OclTensor *x) = { add_usual_conv, add_usual_conv,
  add_usual_conv, add_usual_conv, add_usual_conv, add_odd_conv, add_odd_conv, add_activation,
  add_activation, add_activation, add_batch_norm, add_residual, add_residual, add_concat,
  add_concat, add_pool, add_pool, add_lrn, add_constant_operand, add_gate, add_slice, add_pad,
  add_shuffle, add_transpose, add_regrouping, add_row_dense, add_attention, add_layer_norm,
  add_gelu, add_gather, add_upsampling, add_repetition, add_scatter, add_largest, add_running_sum,
  add_selection };

/* Joins all the maps that nothing reads, so that every node counts, and may classify them. */
static void
add_head (Maker *self)
{
  g_autoptr (GPtrArray) ends = g_ptr_array_new ();

  for (guint i = 0; i < self->graph->nodes->len; i++) {
    const OclNode *node = g_ptr_array_index (self->graph->nodes, i);
    for (guint k = 0; k < node->n_inputs; k++)
      g_ptr_array_remove (self->maps, node->inputs[k]);
  }
  if (self->maps->len == 1 && one_in (self, 2))
    return;

  for (guint i = 0; i < self->maps->len; i++) {
    OclTensor *map = g_ptr_array_index (self->maps, i);
    g_ptr_array_add (
        ends, reshape (self, map, SHAPE (1, (gint) ocl_shape_get_count (&map->shape))));
  }
  g_ptr_array_add (ends, NULL);

  OclTensor *x = g_ptr_array_index (ends, 0);
  if (self->maps->len > 1)
    x = NODE (self->graph, (OclTensor **) ends->pdata, OCL_OP_CONCAT, .concat = { 1 });
  if (one_in (self, 2))
    build_dense (self->graph, x, 8 + pick_channels (self));
}

/* A further input, as a residual, a gate or more channels. */
static OclTensor *
add_input (Maker *self, OclTensor *x)
{
  gint use = pick (self, 0, 2);
  OclTensor *input =
      build_input (self->graph, use == 1 ? SHAPE (x->shape.dims[1], 1, 1) : &x->shape);

  if (use == 2)
    return NODE (self->graph, INPUTS (input, x), OCL_OP_CONCAT, .concat = { 1 });
  return build_binary (self->graph, use == 1 ? OCL_BINARY_MUL : OCL_BINARY_ADD, x, input);
}

/* Any tensor will do, but for one so small that a single cancellation decides its error. */
static void
add_outputs (Maker *self)
{
  const GPtrArray *tensors = self->graph->tensors;

  for (gint left = pick (self, 1, 6); left > 0; left--) {
    OclTensor *x = g_ptr_array_index (tensors, pick (self, 0, (gint) tensors->len - 1));
    if ((x->producer == NULL || ocl_shape_get_count (&x->shape) >= 16) &&
        !g_ptr_array_find (self->unstable, x, NULL))
      build_output (self->graph, x);
  }
}

static OclGraph *
make_graph (guint32 seed, gboolean several_ports)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (GPtrArray) maps = g_ptr_array_new ();
  g_autoptr (GPtrArray) unstable = g_ptr_array_new ();
  Maker self = { .random = random, .maps = maps, .unstable = unstable };
  OclShape shape = { 4, { one_in (&self, 8) ? 2 : 1 } };

  shape.dims[1] = one_in (&self, 2) ? 3 : pick_channels (&self);
  shape.dims[2] = pick (&self, 1, 15);
  shape.dims[3] = pick (&self, 1, 15);
  self.graph = build_graph (&shape);
  g_ptr_array_add (maps, ocl_graph_get_input (self.graph, 0));

  for (gint left = pick (&self, 2, 14); left > 0; left--) {
    gint last = (gint) maps->len - 1;
    OclTensor *x = g_ptr_array_index (maps, one_in (&self, 5) ? pick (&self, 0, last) : last);
    if (ocl_shape_get_count (&x->shape) <= MAX_ELEMENTS &&
        MAX (x->shape.dims[2], x->shape.dims[3]) < 80)
      g_ptr_array_add (maps, moves[pick (&self, 0, G_N_ELEMENTS (moves) - 1)](&self, x));
    if (several_ports && one_in (&self, 6))
      g_ptr_array_add (maps, add_input (&self, x));
  }
  add_head (&self);
  if (several_ports)
    add_outputs (&self);
  return self.graph;
}

/* The GPU family compiles a kernel for each new kind of layer, which takes PoCL about a second. */
static const struct
{
  OclFamily family;
  guint count;
  gboolean several_ports;
  const gchar *limits;
} runs[] = { { OCL_FAMILY_PORTABLE, 150 }, { OCL_FAMILY_CPU, 150 }, { OCL_FAMILY_GPU, 6 },
  { OCL_FAMILY_PORTABLE, 50, TRUE }, { OCL_FAMILY_CPU, 100, TRUE }, { OCL_FAMILY_GPU, 2, TRUE },
  { OCL_FAMILY_GPU, 2, FALSE, "family=gpu,registers=few,max-group-size=64" } };

START_TEST (random_graphs_match_the_reference)
{
  const gchar *wanted = g_getenv ("OCLVISION_TEST_GRAPHS");
  guint count = wanted != NULL ? (guint) g_ascii_strtoull (wanted, NULL, 10) : runs[_i].count;

  if (!test_device_runs_family (runs[_i].family) ||
      (runs[_i].limits != NULL && !test_device_imitates_gpus ()))
    return;

  g_autoptr (OclContext) context = runs[_i].limits != NULL
      ? test_context_new (runs[_i].limits)
      : test_context_new_for_family (runs[_i].family);
  for (guint seed = 0; seed < count; seed++) {
    g_autofree gchar *label =
        g_strdup_printf ("seed %u on the %s kernels", seed, ocl_family_get_name (runs[_i].family));
    ocl_net_free (check_graph (context, make_graph (seed, runs[_i].several_ports),
        (TestRun){
            .batch = seed % 4 == 0 ? 3 : 1, .label = label, .device_outputs = seed % 3 == 2 }));
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("random");

  tcase_add_loop_test (cases, random_graphs_match_the_reference, 0, G_N_ELEMENTS (runs));
  return test_run ("net-random", cases);
}
