/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that pick a detector's candidates, against plain C. */
#include <math.h>

#include "ocl/inference/decoders/candidates.h"
#include "ocl/inference/detection.h"
#include "tests/support/inference.h"
#include "tests/support/suite.h"

#define N_CLASSES 5
#define N_COLUMNS (4 + 1 + N_CLASSES + 2) /* box, objectness, classes, a landmark */
#define UNWANTED 3
#define BATCH 2

static OclContext *context;
static OclStream *stream;

typedef struct
{
  gint n_rows, scoring;
  gfloat threshold;
  gboolean is_transposed, has_objectness, is_multi_label;
  gfloat step; /* values are rounded to this, for ties */
  gint n_runners_up;
} Case;

static const Case cases[] = {
  { 150, DETECT_PROBABILITIES, 0.4f, .has_objectness = TRUE },
  { 150, DETECT_PROBABILITIES, 0.9f, .is_transposed = TRUE },
  { 67, DETECT_GEOMETRIC_MEAN, 0.6f, .has_objectness = TRUE },
  { 131, DETECT_SIGMOID, 0.45f, .is_transposed = TRUE, .has_objectness = TRUE },
  { 100, DETECT_SOFTMAX, 0.28f },
  { 90, DETECT_PROBABILITIES, 0.7f, .is_multi_label = TRUE },
  { 90, DETECT_PROBABILITIES, 0.3f, .step = 0.125f, .n_runners_up = 1 },
  /* More than are read back at first, and more than there is room for */
  { 1500, DETECT_PROBABILITIES, 0.1f },
  { 2000, DETECT_PROBABILITIES, 0, .is_multi_label = TRUE },
  { 2000, DETECT_PROBABILITIES, 0, .is_multi_label = TRUE, .step = 0.25f },
};

typedef struct
{
  gfloat score;
  gint row, class_index;
} Expected;

static gfloat
get_value (const Case *test, const gfloat *item, gint row, gint column)
{
  return item[test->is_transposed ? column * test->n_rows + row : row * N_COLUMNS + column];
}

static gfloat
get_score (const Case *test, const gfloat *item, gint row, gint c)
{
  gdouble value = get_value (test, item, row, 5 + c), sum = 0;
  gdouble objectness = test->has_objectness ? get_value (test, item, row, 4) : 1;

  if (test->scoring == DETECT_SIGMOID)
    return (gfloat) (1 / (1 + exp (-value)) / (1 + exp (-objectness)));
  if (test->scoring == DETECT_SOFTMAX) {
    for (gint k = 0; k < N_CLASSES; k++)
      sum += exp ((gdouble) get_value (test, item, row, 5 + k) - value);
    return (gfloat) (1 / sum);
  }
  value = (value > 1 ? 1 : value) * (objectness > 1 ? 1 : objectness);
  return (gfloat) (test->scoring == DETECT_GEOMETRIC_MEAN ? sqrt (value) : value);
}

static gint
by_score (gconstpointer a, gconstpointer b)
{
  gfloat first = ((const Expected *) a)->score, second = ((const Expected *) b)->score;

  return (first < second) - (first > second);
}

static gint
by_place (gconstpointer first, gconstpointer second)
{
  const Expected *a = first, *b = second;

  return a->row != b->row ? a->row - b->row : a->class_index - b->class_index;
}

static gint
by_row_and_class (gconstpointer first, gconstpointer second)
{
  const OclCandidate *a = first, *b = second;

  return a->row != b->row ? a->row - b->row : (gint) a->class_index - (gint) b->class_index;
}

static gint
get_rank (const Case *test, const gfloat *item, gint row, gint c)
{
  gfloat own = get_value (test, item, row, 5 + c);
  gint rank = 0;

  for (gint k = 1; k < N_CLASSES; k++) {
    gfloat other = get_value (test, item, row, 5 + k);

    rank += other > own || (other == own && k < c);
  }
  return rank;
}

/* Class 0 is the background. */
static GArray *
list_expected (const Case *test, const gfloat *item)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (Expected));

  for (gint row = 0; row < test->n_rows; row++) {
    for (gint c = 1; c < N_CLASSES; c++) {
      Expected entry = { get_score (test, item, row, c), row, c };

      if ((get_rank (test, item, row, c) <= test->n_runners_up || test->is_multi_label) &&
          c != UNWANTED && entry.score >= test->threshold && entry.score > 0)
        g_array_append_val (list, entry);
    }
  }
  g_array_sort (list, by_score);
  g_array_set_size (list, MIN (list->len, OCL_MAX_CANDIDATES));
  g_array_sort (list, by_place);
  return list;
}

static OclNet *
create_identity (const Case *test)
{
  OclGraph *graph = ocl_graph_new ();
  OclShape shape = test->is_transposed ? (OclShape){ 3, { 1, N_COLUMNS, test->n_rows } }
                                       : (OclShape){ 3, { 1, test->n_rows, N_COLUMNS } };

  ocl_graph_add_output (graph, "out", ocl_graph_add_input (graph, "in", &shape, NULL), NULL);
  return ocl_net_new (context, graph, &(OclNetParams){ "identity" }, NULL);
}

static gfloat *
create_values (const Case *test, guint32 seed)
{
  gsize count = (gsize) BATCH * N_COLUMNS * (gsize) test->n_rows;
  gfloat *values = test_random_floats (seed, count, 0, 1);

  for (gsize i = 0; i < count; i++) {
    if (test->step > 0)
      values[i] = roundf (values[i] / test->step) * test->step;
    if (i % 97 == 0)
      values[i] = (const gfloat[]){ NAN, INFINITY, 1e30f, -INFINITY }[i / 97 % 4];
  }
  return values;
}

static void
check_item (const Case *test, const gfloat *item, const GArray *found)
{
  g_autoptr (GArray) expected = list_expected (test, item);

  ck_assert_uint_gt (expected->len, 5);
  ck_assert_uint_eq (found->len, expected->len);
  for (guint i = 0; i < found->len; i++) {
    const OclCandidate *ours = &g_array_index (found, OclCandidate, i);
    Expected wanted = g_array_index (expected, Expected, i);

    ck_assert_int_eq (ours->row, wanted.row);
    ck_assert_int_eq (ours->class_index, wanted.class_index);
    ck_assert_float_eq_tol (ours->score, wanted.score, 1e-5f);
    for (gint k = 0; k < 6; k++) {
      gfloat value = get_value (test, item, wanted.row, k < 4 ? k : N_COLUMNS - 6 + k);

      ck_assert_mem_eq (k < 4 ? &ours->box[k] : &ours->extra[k - 4], &value, sizeof (value));
    }
  }
}

START_TEST (candidates_are_those_of_plain_c)
{
  const Case *test = &cases[_i];
  g_autoptr (GError) error = NULL;
  g_autoptr (OclNet) net = create_identity (test);
  g_autoptr (OclNetRunner) runner = ocl_net_runner_new (
      net, stream, &(OclNetRunnerParams){ .max_batch = BATCH, .device_outputs = TRUE }, &error);
  g_autofree gfloat *values = create_values (test, (guint32) _i);
  OclTable table = { .n_rows = test->n_rows,
    .n_columns = N_COLUMNS,
    .row_axis = test->is_transposed ? 2 : 1,
    .column_axis = test->is_transposed ? 1 : 2,
    .width = test->n_rows };
  OclDetectorLayout layout = {
    .heads = { { .box = ocl_table_slice (table, 0, 4),
        .objectness = ocl_table_slice (table, 4, test->has_objectness ? 1 : 0),
        .classes = ocl_table_slice (table, 5, N_CLASSES),
        .landmarks = ocl_table_slice (table, 5 + N_CLASSES, 2) } },
    .n_heads = 1,
    .scoring = test->scoring,
    .has_background = TRUE,
    .is_multi_label = test->is_multi_label,
    .n_runners_up = test->n_runners_up,
  };
  gboolean wanted[N_CLASSES];

  ck_assert_no_error (error);

  g_autoptr (OclCandidates) candidates =
      ocl_candidates_new (stream, runner, &layout, BATCH, &error);

  ck_assert_no_error (error);
  for (gint c = 0; c < N_CLASSES; c++)
    wanted[c] = c != UNWANTED;
  ck_assert (test_write_net_input (ocl_net_runner_get_input (runner, 0), values, BATCH, NULL));
  ocl_net_runner_queue (runner, BATCH);
  ocl_candidates_queue (candidates, BATCH, test->threshold, wanted);
  ck_assert (ocl_net_runner_wait (runner, NULL));

  for (guint item = 0; item < BATCH; item++) {
    g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (OclCandidate));

    ck_assert (ocl_candidates_collect (candidates, item, found, NULL));
    g_array_sort (found, by_row_and_class);
    check_item (test, values + (gsize) item * N_COLUMNS * (gsize) test->n_rows, found);
  }
}
END_TEST

int
main (void)
{
  TCase *all = tcase_create ("candidates");

  context = test_context_new (NULL);
  stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  tcase_add_loop_test (all, candidates_are_those_of_plain_c, 0, G_N_ELEMENTS (cases));

  int status = test_run ("candidates", all);

  ocl_stream_free (stream);
  ocl_context_unref (context);
  return status;
}
