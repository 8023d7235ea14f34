/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The check of picking a detector's candidates, from a net whose output is its input. */
#include <math.h>

#include "ocl/check/net.h"
#include "ocl/inference/decoders/candidates.h"

/* A row has a box, and then each class's logit. There are several chunks of rows. */
#define ROWS 301
#define BOX 4
#define CLASSES 3
#define COLUMNS (BOX + CLASSES)

/* Every third row has one class with a positive logit. */
static gboolean
is_object (gint row)
{
  return row % 3 == 1;
}

static gfloat
get_value (gint row, gint column)
{
  if (column < BOX)
    return (gfloat) (row * BOX + column);
  return is_object (row) && column - BOX == row / 3 % CLASSES ? 1 + (gfloat) row / ROWS : -2;
}

static OclNet *
make_identity (OclContext *context, GError **error)
{
  g_autoptr (OclGraph) graph = ocl_graph_new ();
  OclTensor *rows = ocl_graph_add_input (graph, "rows", &OCL_SHAPE (1, ROWS, COLUMNS), error);

  if (rows == NULL || !ocl_graph_add_output (graph, "rows", rows, error))
    return NULL;
  return ocl_net_new (context, g_steal_pointer (&graph), &(OclNetParams){ "check" }, error);
}

static gboolean
compare (const GArray *found, GError **error)
{
  gboolean passes =
      ocl_check_value (found->len, floor ((ROWS + 1) / 3.0), 0, error, "the number of candidates");

  for (guint i = 0; passes && i < found->len; i++) {
    const OclCandidate *candidate = &g_array_index (found, OclCandidate, i);
    gint row = 3 * (gint) i + 1, class_index = (gint) i % CLASSES;
    gdouble score = 1 / (1 + exp (-(gdouble) get_value (row, BOX + class_index)));

    passes = ocl_check_value (candidate->row, row, 0, error, "the row of candidate %u", i) &&
        ocl_check_value (
            candidate->class_index, class_index, 0, error, "the class of candidate %u", i) &&
        ocl_check_value (candidate->score, score, 1e-3, error, "the score of candidate %u", i);
    for (gint k = 0; passes && k < BOX; k++)
      passes = ocl_check_value (
          candidate->box[k], get_value (row, k), 0, error, "the box of candidate %u", i);
  }
  return passes;
}

static gboolean
check_candidates (OclStream *stream, const gchar *defines, GError **error)
{
  static const gboolean wanted[CLASSES] = { TRUE, TRUE, TRUE };
  const OclTable table = {
    .n_rows = ROWS, .n_columns = COLUMNS, .row_axis = 1, .column_axis = 2, .width = ROWS
  };
  const OclDetectorLayout layout = {
    .heads = { { .box = ocl_table_slice (table, 0, BOX),
        .classes = ocl_table_slice (table, BOX, CLASSES) } },
    .n_heads = 1,
    .scoring = DETECT_SIGMOID,
  };
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (OclCandidate));
  gfloat values[ROWS * COLUMNS];

  for (gint i = 0; i < ROWS * COLUMNS; i++)
    values[i] = get_value (i / COLUMNS, i % COLUMNS);

  g_autoptr (OclNet) net = make_identity (ocl_stream_get_context (stream), error);
  g_autoptr (OclNetRunner) runner = net != NULL
      ? ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ .device_outputs = TRUE }, error)
      : NULL;
  g_autoptr (OclCandidates) candidates =
      runner != NULL ? ocl_candidates_new (stream, runner, &layout, 1, error) : NULL;
  if (candidates == NULL ||
      !ocl_check_write_input (ocl_net_runner_get_input (runner, 0), values, error))
    return FALSE;

  ocl_net_runner_queue (runner, 1);
  ocl_candidates_queue (candidates, 1, 0.5f, wanted);
  return ocl_net_runner_wait (runner, error) &&
      ocl_candidates_collect (candidates, 0, found, error) && compare (found, error);
}

const OclCheck ocl_detect_checks[] = {
  { "inference/candidates", check_candidates },
  { NULL },
};
