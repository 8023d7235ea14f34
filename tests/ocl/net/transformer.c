/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The portable and CPU kernels for attention, layer normalisation and products between activations,
 * against the reference, at sizes that leave ragged edges. */
#include "tests/ocl/net/blocks.h"
#include "tests/support/suite.h"

static GPtrArray *contexts;

static void
setup (void)
{
  contexts = make_cpu_contexts ();
}

static void
teardown (void)
{
  g_ptr_array_unref (contexts);
}

static void
check_method (guint context, OclGraph *graph, const gchar *kind, gboolean is_tuned)
{
  g_autofree gchar *method =
      g_strconcat (context > 0 && is_tuned ? "cpu " : "portable ", kind, NULL);
  g_autoptr (OclNet) net = check_graph (contexts->pdata[context], graph,
      (TestRun){ .batch = test_wants_small_sizes () ? 1 : 2, .label = method });

  ck_assert_msg (count_methods (net, method) == 1, "%s is not used", method);
}

/* The CPU takes about 120 keys at a time. */
static const TestAttention attentions[] = {
  { 1, 1, 1, 1, 1, TEST_BIAS_NONE, 1 },
  { 2, 5, 9, 3, 11, TEST_BIAS_FULL, 0.5f },
  { 1, 2, 131, 2, 3, TEST_BIAS_MASK, 1 },
  { 3, 37, 260, 8, 16, TEST_BIAS_NONE, 4 },
  { 2, 33, 140, 128, 128, TEST_BIAS_FULL, 0.1f },
};

START_TEST (attention)
{
  for (guint i = 0; i < contexts->len; i++)
    check_method (i, build_attention_graph (attentions[_i]), "attention", TRUE);
}
END_TEST

static const struct
{
  OclShape shape;
  guint axis;
  gboolean centers, is_tuned;
} norms[] = {
  { { 2, { 3, 16 } }, 1, TRUE, TRUE },
  { { 3, { 2, 3, 45 } }, 2, FALSE, TRUE },
  { { 4, { 1, 70, 2, 5 } }, 1, TRUE, TRUE },
  { { 3, { 2, 20, 3 } }, 1, TRUE, FALSE },
  { { 2, { 40, 600 } }, 1, TRUE, TRUE },
};

/* With a mean far from zero, which a variance from the sum of squares would lose digits to. */
START_TEST (layer_norm)
{
  for (guint i = 0; i < contexts->len; i++) {
    OclGraph *graph = build_graph (&norms[_i].shape);
    OclTensor *x = build_with_scalar (graph, OCL_BINARY_ADD, ocl_graph_get_input (graph, 0), 20);

    build_layer_norm (graph, x, norms[_i].axis, norms[_i].centers);
    check_method (i, graph, "layer norm", norms[_i].is_tuned);
  }
}
END_TEST

/* Rows, depth and columns. The CPU takes about 240 terms, and as many rows, at a time. */
static const gint products[][3] = { { 8, 5, 35 }, { 1, 260, 3 }, { 230, 300, 41 } };

START_TEST (product)
{
  const gint *sizes = products[_i / 4];

  for (guint i = 0; i < contexts->len; i++)
    check_method (
        i, build_product_graph (sizes[0], sizes[1], sizes[2], _i & 1, _i & 2), "matmul", TRUE);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("transformer");
  gint large = test_wants_small_sizes () ? 1 : 0;

  tcase_add_unchecked_fixture (cases, setup, teardown);
  tcase_add_loop_test (cases, attention, 0, G_N_ELEMENTS (attentions) - 2 * large);
  tcase_add_loop_test (cases, layer_norm, 0, G_N_ELEMENTS (norms) - large);
  tcase_add_loop_test (cases, product, 0, 4 * (G_N_ELEMENTS (products) - large));
  return test_run ("net-transformer", cases);
}
