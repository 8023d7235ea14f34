/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gathering, scattering, ranking, running sums and logic on the device, against the reference. */
#include "tests/ocl/net/builder.h"
#include "tests/support/suite.h"

static const OclFamily families[] = { OCL_FAMILY_PORTABLE, OCL_FAMILY_CPU };

static OclTensor *
add_unary (OclGraph *graph, OclUnary kind, OclTensor *x)
{
  return NODE (graph, INPUTS (x), OCL_OP_UNARY, .unary = { kind });
}

/* Some count from the end, and some lie outside an axis of @length. */
static OclTensor *
add_indices (OclGraph *graph, const OclShape *shape, gint length)
{
  gfloat limit = 1.2F * (gfloat) length;

  return add_unary (graph, OCL_UNARY_FLOOR, build_constant (graph, shape, -limit, limit));
}

static void
check (guint family, OclGraph *graph)
{
  if (!test_device_runs_family (families[family])) {
    ocl_graph_free (graph);
    return;
  }

  g_autoptr (OclContext) context = test_context_new_for_family (families[family]);

  ocl_net_free (check_graph (context, graph, (TestRun){ .batch = 2 }));
}

START_TEST (gathers_match)
{
  OclGraph *graph = build_graph (SHAPE (1, 19, 3, 5));
  OclTensor *x = ocl_graph_get_input (graph, 0);

  for (guint axis = 1; axis < 4; axis++) {
    OclShape shared = { 4, { 1, 1, 1, 1 } }, own = x->shape;

    shared.dims[axis] = own.dims[axis] = 6;
    for (guint i = 0; i < 2; i++) {
      OclTensor *indices = add_indices (graph, i == 0 ? &shared : &own, x->shape.dims[axis]);
      /* Half of the weights are 0. */
      OclTensor *weights = build_relu (graph, build_constant (graph, &indices->shape, -1, 1));

      build_output (graph, NODE (graph, INPUTS (x, indices), OCL_OP_GATHER, .gather = { axis, 1 }));
      build_output (
          graph, NODE (graph, INPUTS (x, indices, weights), OCL_OP_GATHER, .gather = { axis, 2 }));
    }
  }
  check (_i, graph);
}
END_TEST

START_TEST (scatters_match)
{
  OclGraph *graph = build_graph (SHAPE (2, 7, 3));
  OclTensor *x = ocl_graph_get_input (graph, 0);
  OclTensor *updates = build_input (graph, SHAPE (2, 9, 3));

  for (OclScatter kind = OCL_SCATTER_REPLACE; kind <= OCL_SCATTER_MIN; kind++) {
    OclTensor *indices = add_indices (graph, SHAPE (1, 9, kind % 2 == 0 ? 3 : 1), 7);
    build_output (
        graph, NODE (graph, INPUTS (x, indices, updates), OCL_OP_SCATTER, .scatter = { 1, kind }));
  }
  check (_i, graph);
}
END_TEST

START_TEST (ranks_and_sums_match)
{
  static const gint counts[] = { 1, 2, 8, 21 };
  OclGraph *graph = build_graph (SHAPE (2, 21, 3));
  OclTensor *x = ocl_graph_get_input (graph, 0);
  OclTensor *lines[] = { x, add_unary (graph, OCL_UNARY_ROUND, x) /* with ties */,
    add_unary (graph, OCL_UNARY_SQRT, x) /* with NaN */ };

  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++)
    for (gsize k = 0; k < G_N_ELEMENTS (counts); k++)
      build_output (
          graph, NODE (graph, INPUTS (lines[i]), OCL_OP_TOP_K, .top_k = { 1, counts[k] }));
  for (guint axis = 0; axis < 3; axis++)
    build_output (graph, NODE (graph, INPUTS (x), OCL_OP_CUMSUM, .cumsum = { axis }));
  check (_i, graph);
}
END_TEST

START_TEST (logic_matches)
{
  OclGraph *graph = build_graph (SHAPE (2, 9, 3));
  OclTensor *x = ocl_graph_get_input (graph, 0);
  OclTensor *whole = add_unary (graph, OCL_UNARY_ROUND, x);
  OclTensor *row = add_unary (graph, OCL_UNARY_FLOOR, build_input (graph, SHAPE (9, 1)));
  OclTensor *is_nan = add_unary (graph, OCL_UNARY_IS_NAN, add_unary (graph, OCL_UNARY_SQRT, x));

  for (OclUnary kind = OCL_UNARY_SIN; kind <= OCL_UNARY_TRUNCATE; kind++)
    build_output (graph, add_unary (graph, kind, x));
  for (OclBinary kind = OCL_BINARY_EQUAL; kind <= OCL_BINARY_LESS_EQUAL; kind++)
    build_output (graph, build_binary (graph, kind, whole, row));
  build_output (graph,
      build_binary (graph, OCL_BINARY_REMAINDER, x, build_constant (graph, SHAPE (3), 0.1F, 0.3F)));
  build_output (graph, NODE (graph, INPUTS (row), OCL_OP_EXPAND, .expand = { x->shape }));
  NODE (graph, INPUTS (is_nan, row, x), OCL_OP_SELECT);
  check (_i, graph);
}
END_TEST

/* Half would round an index above 2048 to its neighbour. */
START_TEST (indices_stay_exact_in_half)
{
  if (!test_device_runs_family (OCL_FAMILY_GPU))
    return;

  g_autoptr (OclContext) context = test_context_new_for_family (OCL_FAMILY_GPU);
  OclGraph *graph = build_graph (SHAPE (1, 5000));
  OclTensor *x = ocl_graph_get_input (graph, 0);
  OclTensor *best = NODE (graph, INPUTS (x), OCL_OP_TOP_K, .top_k = { 1, 16 });

  best = build_binary (graph, OCL_BINARY_SUB, best, build_constant (graph, SHAPE (1), 1, 1));
  NODE (graph, INPUTS (x, best), OCL_OP_GATHER, .gather = { 1, 1 });
  ocl_net_free (check_graph (context, graph, (TestRun){ .precision = OCL_PRECISION_FP16 }));
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("indexing");

  tcase_add_loop_test (cases, gathers_match, 0, G_N_ELEMENTS (families));
  tcase_add_loop_test (cases, scatters_match, 0, G_N_ELEMENTS (families));
  tcase_add_loop_test (cases, ranks_and_sums_match, 0, G_N_ELEMENTS (families));
  tcase_add_loop_test (cases, logic_matches, 0, G_N_ELEMENTS (families));
  tcase_add_test (cases, indices_stay_exact_in_half);
  return test_run ("net-indexing", cases);
}
