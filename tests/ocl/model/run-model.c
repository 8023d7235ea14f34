/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a model once, for peers.py. The input and the output are files of bare floats.
 *
 *   run-model device|reference MODEL WEIGHTS OUTPUT-NAME WIDTH HEIGHT KEEP-BATCH INPUT OUTPUT
 *
 * WEIGHTS and OUTPUT-NAME may be empty, and the numbers 0. */
#include "ocl/model/model.h"
#include "ocl/check/reference/net.h"
#include "tests/support/inference.h"
#include "tests/support/support.h"

static gint
to_int (const gchar *text)
{
  return (gint) g_ascii_strtoll (text, NULL, 10);
}

static gboolean
run (gchar **arguments, GError **error)
{
  OclModelSource source = {
    .model_file = arguments[1],
    .weights_file = *arguments[2] != '\0' ? arguments[2] : NULL,
    .output_names = (const gchar *[]){ *arguments[3] != '\0' ? arguments[3] : NULL, NULL },
    .input_width = to_int (arguments[4]),
    .input_height = to_int (arguments[5]),
    .keep_batch = to_int (arguments[6]),
  };
  g_autoptr (OclModel) model = ocl_model_load (&source, error);
  g_autofree gchar *input = NULL;
  g_autofree gfloat *output = NULL;
  gsize size;

  if (model == NULL || !g_file_get_contents (arguments[7], &input, &size, error))
    return FALSE;
  g_assert_cmpuint (size, ==,
      ocl_shape_get_count (&ocl_graph_get_input (model->graph, 0)->shape) * sizeof (gfloat));

  size = ocl_shape_get_count (&ocl_graph_get_output (model->graph, 0)->shape) * sizeof (gfloat);
  if (g_str_equal (arguments[0], "reference")) {
    output = reference_net_run (model->graph, (gfloat *) input);
  } else {
    g_autoptr (OclContext) context = test_context_new (NULL);
    output = test_run_graph (context, g_steal_pointer (&model->graph), (gfloat *) input, error);
  }
  return output != NULL &&
      g_file_set_contents (arguments[8], (gchar *) output, (gssize) size, error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (argc == 10 && run (argv + 1, &error))
    return EXIT_SUCCESS;
  g_printerr ("%s\n", error != NULL ? error->message : "The arguments are listed in run-model.c.");
  return EXIT_FAILURE;
}
