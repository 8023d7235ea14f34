/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ONNX standard's own cases, on the device. Every case made of supported operators must give
 * the right values, or be refused for a reason that is listed here.
 *
 * They come from Debian's libonnx-testdata, or from the folder that OCLVISION_ONNX_CASES names,
 * into which write-onnx-cases.py has put those of the newest release. */
#include <math.h>

#include "ocl/model/name-list.h"
#include "ocl/model/onnx/node.h"
#include "tests/ocl/model/fixture.h"
#include "tests/support/inference.h"

#define TEST_DATA "/usr/share/libonnx-testdata/data"

enum
{
  MODEL_GRAPH = 7,
  GRAPH_INITIALIZER = 5,
};

/* Cases outside what the docs promise, by a pattern of their name and a part of the error */
static const struct
{
  const gchar *pattern, *reason;
} refusals[] = {
  { "*3d*", "only windows over one or two" },
  { "*_with_argmax*", "output 1" },
  { "*dropout*_mask*", "output 1" },
  { "test_training_dropout*", "training mode" },
  { "test_batchnorm_*_training_mode", "is not supported" },
  { "test_layer_normalization_*", "is not supported" },
  { "test_operator_add_*broadcast", "opset 6" },
  { "*STRING*", "ONNX type 8" },
  { "*_string*", "ONNX type 8" },
  { "test_cast*FLOAT?E*", "ONNX type" },
  { "test_cast*e8m0*", "ONNX type" },
  { "test_cast*_to_*INT4*", "a cast to ONNX type" },
  { "test_cast*_to_*INT2*", "a cast to ONNX type" },
  { "*quantizelinear_*e?m?*", "ONNX type" },
  { "*_expanded", "not supported: Scan" },
  { "*NCd1d2d3d4d5*", "7 axes" },
  { "*pack_uint32_*", "limit of 16777215" },
  { "*_empty_*", "missing or empty" },
  { "test_constant_pad_negative_pads", "0 elements" },
  { "test_einsum_batch_diagonal", "repeats a letter" },
  { "test_einsum_scalar", "a term for each input" },
};

/* Cases that need float64, and those that Debian's package has wrong: its files of bfloat16 say
 * that they hold integers, and later releases align the corners of the rounded size, as ONNX
 * Runtime and PyTorch do. */
static const gchar *const left_out[] = { "*/test_log1p_near_negative_one_float64",
  TEST_DATA "/*BFLOAT16*", TEST_DATA "/*downsample_scales_*_align_corners" };

/* Cases whose results were rounded to 16 bits, and those that were worked out to four digits */
static const struct
{
  const gchar *pattern;
  gdouble tolerance;
} coarse[] = {
  { "*FLOAT16*", 1e-2 },
  { "*float16*", 1e-2 },
  { "*_bf16*", 1e-2 },
  { "*_fp16*", 1e-2 },
  { "*_softmax_precision*", 1e-3 },
  { "*window*_expanded", 1e-3 },
  { "test_gridsample_bicubic*", 1e-3 },
  { "test_averagepool_2d_ceil_last_window_starts_on_pad", 1e-3 },
};

/* Those that are newer than Debian's package */
#define NEWER_OPERATORS \
  "Gelu Mish GroupNormalization Attention RMSNormalization RotaryEmbedding Swish SwiGLU GeGLU " \
  "Log1p Expm1 LpNormalization"

static OclContext *context;
static GHashTable *passed_operators;
static guint n_passed, n_refused, n_failed;

static GByteArray *
read_file (const gchar *folder, const gchar *format, guint index)
{
  g_autofree gchar *path = index == G_MAXUINT
      ? g_build_filename (folder, format, NULL)
      : g_strdup_printf ("%s/test_data_set_0/%s_%u.pb", folder, format, index);
  gchar *data;
  gsize size;

  if (!g_file_get_contents (path, &data, &size, NULL))
    return NULL;
  return g_byte_array_new_take ((guint8 *) data, size);
}

static gpointer
unpack (const ProtobufCMessageDescriptor *descriptor, const GByteArray *bytes)
{
  return protobuf_c_message_unpack (descriptor, NULL, bytes->len, bytes->data);
}

/* The values of a tensor file; NULL if it has none, or they are not numbers. */
static GBytes *
read_values (const gchar *folder, const gchar *side, guint index, OclShape *shape)
{
  g_autoptr (GByteArray) bytes = read_file (folder, side, index);
  OnnxTensor *message = unpack (&ocl__onnx__tensor__descriptor, bytes);
  g_auto (OclBuilder) builder = { NULL };

  ocl_builder_init (&builder);
  const OclTensor *tensor = ocl_onnx_tensor_take (&builder, NULL, message);
  ocl_protobuf_free (message);
  if (tensor == NULL)
    return NULL;
  *shape = tensor->shape;
  return g_bytes_ref (tensor->data);
}

/* Fields that are appended to a message merge into it. This makes input @index a weight. */
static void
append_input (GByteArray *model, const gchar *folder, guint index, const gchar *name)
{
  g_autoptr (GByteArray) tensor = read_file (folder, "input", index);
  g_autoptr (GByteArray) graph = g_byte_array_new ();

  if (tensor == NULL)
    return;
  test_proto_add_text (tensor, 8, name);
  test_proto_add_bytes (graph, GRAPH_INITIALIZER, tensor->data, tensor->len);
  test_proto_add_bytes (model, MODEL_GRAPH, graph->data, graph->len);
}

/* A net must depend on its input, so a result that is computed at load is added to one. */
static void
append_sum (GByteArray *model, const gchar *name)
{
  g_autofree gchar *text =
      g_strdup_printf ("graph { input { name: 'zero' type { tensor { element: 1 shape {} } } } "
                       "node { op: 'Add' input: ['zero', '%s'] output: 'total' } }",
          name);
  g_autoptr (GByteArray) addition = encode_onnx (text);

  g_byte_array_append (model, addition->data, addition->len);
}

static gboolean
is_listed_refusal (const gchar *name, const GError *error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (refusals); i++)
    if (g_pattern_match_simple (refusals[i].pattern, name) &&
        strstr (error->message, refusals[i].reason) != NULL)
      return TRUE;
  return FALSE;
}

G_GNUC_PRINTF (2, 3)
static gboolean
report (const gchar *name, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_printerr ("%s: %s\n", name, text);
  n_failed++;
  return FALSE;
}

static gboolean
compare (const gchar *name, const gfloat *ours, GBytes *expected)
{
  gsize size;
  const gfloat *values = g_bytes_get_data (expected, &size);
  gdouble tolerance = 1e-4;

  for (gsize i = 0; i < G_N_ELEMENTS (coarse); i++)
    if (g_pattern_match_simple (coarse[i].pattern, name))
      tolerance = MAX (tolerance, coarse[i].tolerance);
  for (gsize i = 0; i < size / sizeof (gfloat); i++)
    if (ours[i] != values[i] && !(isnan (ours[i]) && isnan (values[i])) &&
        !(fabsf (ours[i] - values[i]) <= tolerance * MAX (fabsf (values[i]), 0.1F)))
      return report (name, "value %" G_GSIZE_FORMAT " is %g, not %g", i, ours[i], values[i]);
  n_passed++;
  return TRUE;
}

/* Runs one output of a case, with its first input fed or, @at_load, as a weight like the others. */
static gboolean
check_output (const gchar *folder, const OnnxGraph *graph, guint index, gboolean at_load)
{
  g_autofree gchar *name = g_path_get_basename (folder);
  g_autoptr (GByteArray) file = read_file (folder, "model.onnx", G_MAXUINT);
  g_autoptr (GError) error = NULL;
  OclShape shape = { 0 }, input_shape;

  g_autoptr (GBytes) expected = read_values (folder, "output", index, &shape);
  g_autoptr (GBytes) input = at_load ? g_bytes_new (&(gfloat){ 0 }, sizeof (gfloat))
                                     : read_values (folder, "input", 0, &input_shape);
  if (expected == NULL || input == NULL)
    return FALSE;

  for (guint i = at_load ? 0 : 1; i < graph->n_input; i++)
    append_input (file, folder, i, graph->input[i]->name);
  if (at_load)
    append_sum (file, graph->output[index]->name);

  OclModelSource source = {
    .model_file = fixture_write ("case.onnx", file->data, file->len),
    .output_names = (const gchar *[]){ at_load ? "total" : graph->output[index]->name, NULL },
    .keep_batch = TRUE,
  };
  g_autoptr (OclModel) model = fixture_load (source, &error);
  if (model == NULL) {
    if (!at_load &&
        (strstr (error->message, "of a frame's values") ||
            strstr (error->message, "does not depend on the frame") ||
            strstr (error->message, "must be known when")))
      return FALSE;
    if (!is_listed_refusal (name, error))
      return report (name, "%s", error->message);
    n_refused++;
    return FALSE;
  }

  if (!ocl_shape_equal (&ocl_graph_get_output (model->graph, 0)->shape, &shape))
    return report (name, "wrong shape");
  g_autofree gfloat *ours = test_run_graph (
      context, g_steal_pointer (&model->graph), g_bytes_get_data (input, NULL), &error);
  ck_assert_msg (ours != NULL, "%s: %s", name, error != NULL ? error->message : "");
  return compare (name, ours, expected);
}

static gboolean
is_supported (const OnnxGraph *graph)
{
  for (gsize i = 0; i < graph->n_node; i++)
    if (ocl_onnx_find_operator (graph->node[i]->op) == NULL)
      return FALSE;
  /* Sequences and optional values are not tensors. */
  for (gsize i = 0; i < graph->n_input + graph->n_output; i++)
    if ((i < graph->n_input ? graph->input[i] : graph->output[i - graph->n_input])->type->tensor ==
        NULL)
      return FALSE;
  return TRUE;
}

static void
check_case (const gchar *folder)
{
  g_autoptr (GByteArray) file = read_file (folder, "model.onnx", G_MAXUINT);
  Ocl__Onnx__Model *model = unpack (&ocl__onnx__model__descriptor, file);
  const OnnxGraph *graph = model->graph;
  gboolean passed = FALSE;

  gboolean runs = is_supported (graph);
  for (gsize i = 0; i < G_N_ELEMENTS (left_out); i++)
    runs &= !g_pattern_match_simple (left_out[i], folder);
  for (guint i = 0; runs && i < graph->n_output; i++) {
    if (graph->n_input > 0)
      passed |= check_output (folder, graph, i, FALSE);
    passed |= check_output (folder, graph, i, TRUE);
  }

  for (gsize i = 0; passed && i < graph->n_node; i++)
    g_hash_table_add (passed_operators, g_strdup (graph->node[i]->op));
  ocl_protobuf_free (model);
}

/* The standard has no cases for other domains or ImageScaler, and those of sequences are not
 * tensors. onnx.c and onnx-quantized.c have theirs. */
static void
check_covered (const OclOnnxOperator *table, gboolean is_newest)
{
  for (const OclOnnxOperator *row = table; row->name != NULL; row++)
    if (!g_hash_table_contains (passed_operators, row->name) && strchr (row->name, '.') == NULL &&
        ocl_words_find ("ImageScaler SplitToSequence SequenceAt", row->name) < 0 &&
        (is_newest || ocl_words_find (NEWER_OPERATORS, row->name) < 0))
      report (row->name, "no case passed");
}

START_TEST (standard_cases_pass)
{
  static const gchar *const groups[] = { "node", "pytorch-converted", "pytorch-operator" };
  const gchar *newest = g_getenv ("OCLVISION_ONNX_CASES");

  context = test_context_new (NULL);
  passed_operators = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (gsize i = 0; i < (newest != NULL ? 1 : G_N_ELEMENTS (groups)); i++) {
    g_autofree gchar *group =
        newest != NULL ? g_strdup (newest) : g_build_filename (TEST_DATA, groups[i], NULL);
    g_autoptr (GDir) cases = g_dir_open (group, 0, NULL);
    for (const gchar *name; (name = g_dir_read_name (cases)) != NULL;) {
      g_autofree gchar *folder = g_build_filename (group, name, NULL);
      check_case (folder);
    }
  }
  g_print ("%u runs passed, and %u were refused as listed\n", n_passed, n_refused);

  for (gsize i = 0; ocl_onnx_operator_tables[i] != NULL; i++)
    check_covered (ocl_onnx_operator_tables[i], newest != NULL);
  ck_assert_uint_eq (n_failed, 0);
  g_hash_table_unref (passed_operators);
  ocl_context_unref (context);
}
END_TEST

int
main (void)
{
  if (!g_file_test (TEST_DATA, G_FILE_TEST_IS_DIR))
    return test_skip ("libonnx-testdata is not installed");

  TCase *tests = fixture_new_case ("standard");
  tcase_add_test (tests, standard_cases_pass);
  return test_run ("onnx-standard", tests);
}
