/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Models with several inputs and outputs, and what the log says of a model. */
#include "tests/ocl/base/log-capture.h"
#include "tests/ocl/model/fixture.h"
#include "ocl/check/reference/net.h"
#include "tests/support/inference.h"

#define INPUT(name, dims) \
  "input { name: '" name "' type { tensor { element: 1 shape { dim: [" dims "] } } } } "
#define D(size) "{ size: " #size " }"
#define OUTPUT(name) "output { name: '" name "' } "
#define NODE(op, inputs, output) \
  "node { name: '" output "_node' op: '" op "' input: [" inputs "] output: '" output "' } "
#define ONNX(graph) "ir_version: 8 graph { " graph " } opset { version: 13 }"
#define LAYER(type, blobs) "layer { type: '" type "' " blobs " } "

/* clang-format off */
#define TWO_HEADS \
  INPUT ("x", "{}, " D (2)) INPUT ("unused", D (1)) \
  "initializer { name: 'w' type: 1 dims: 1 floats: 7 } " \
  NODE ("Abs", "'x'", "a") NODE ("Mul", "'a', 'w'", "b") OUTPUT ("b") OUTPUT ("a")
#define WITH_MASK \
  INPUT ("scale", "{}, " D (1)) INPUT ("mask", "{}, {}, {}") \
  INPUT ("image", "{}, " D (3) ", " D (1) ", " D (2)) \
  NODE ("Mul", "'mask', 'scale'", "a") NODE ("Abs", "'image'", "b") OUTPUT ("a") OUTPUT ("b")
#define CAFFE_HEADS \
  "input: 'data' input_shape { dim: [4, 2] } " \
  LAYER ("AbsVal", "name: 'first' bottom: 'data' top: 'a'") \
  LAYER ("Slice", "bottom: 'a' top: ['left', 'right']") \
  LAYER ("Power", "bottom: 'left' top: 'left' power_param { scale: 2 }")
#define CAFFE_INPUTS \
  "input: ['data', 'more', 'table'] input_shape { dim: [4, 2] } input_shape { dim: [4, 2] } " \
  "input_shape { dim: [2, 1] } " \
  LAYER ("Eltwise", "bottom: ['data', 'more'] top: 'sum'") \
  LAYER ("AbsVal", "bottom: 'table' top: 'abs'")

/* Every input holds -3, -2, -1 and so on. */
static const struct
{
  const gchar *text;
  const gchar *outputs; /* NULL for the default, "*" for all, or names */
  gboolean several_inputs;
  const gchar *expected; /* or "!" and the parts of an error */
} cases[] = {
  { ONNX (TWO_HEADS), NULL, FALSE, "x 1x2 -> b 21 14" },
  { ONNX (TWO_HEADS), "*", TRUE, "x 1x2 -> b 21 14 a 3 2" },
  { ONNX (TWO_HEADS), "a_node b a", FALSE, "x 1x2 -> a_node 3 2 b 21 14 a 3 2" },
  { ONNX (TWO_HEADS), "w x", FALSE, "x 1x2 -> w 7 x -3 -2" },
  { ONNX (TWO_HEADS), "w w", FALSE, "!does not depend on the frame" },
  { ONNX (TWO_HEADS), "a c", FALSE, "!no blob \"c\"" },
  { ONNX (TWO_HEADS NODE ("Odd", "'a'", "c") OUTPUT ("c")), NULL, FALSE, "x 1x2 -> b 21 14" },
  { ONNX (TWO_HEADS NODE ("Odd", "'a'", "c") OUTPUT ("c")), "*", FALSE, "!not supported: Odd" },
  { ONNX (TWO_HEADS OUTPUT ("c")), "*", FALSE, "!\"c\" is used" },
  { ONNX (WITH_MASK), "*", TRUE, "image 1x3x1x2 scale 1x1 mask 1x1x2 -> a 9 6 b 3 2 1 0 1 2" },
  { ONNX (WITH_MASK), "*", FALSE, "!\"mask\"|second input beside \"scale\"" },
  { ONNX (WITH_MASK), "b", FALSE, "image 1x3x1x2 -> b 3 2 1 0 1 2" },
  { ONNX (WITH_MASK INPUT ("open", "{}, {}") OUTPUT ("open")), "*", TRUE,
    "!input \"open\"|axis 1 is left open" },

  { CAFFE_HEADS, NULL, FALSE, "data 1x2 -> left 6" },
  { CAFFE_HEADS, "*", FALSE, "data 1x2 -> right 2 left 6" },
  { CAFFE_HEADS, "first data left", FALSE, "data 1x2 -> first 3 2 data -3 -2 left 6" },
  { CAFFE_HEADS, "left c", FALSE, "!no blob \"c\"" },
  { CAFFE_HEADS LAYER ("Accuracy", "bottom: ['right', 'label'] top: 'accuracy'"), "*", FALSE,
    "data 1x2 -> right 2 left 6" },
  { CAFFE_HEADS LAYER ("Silence", "bottom: 'right'"), "*", FALSE, "data 1x2 -> left 6" },
  { CAFFE_INPUTS, "*", TRUE, "data 1x2 more 1x2 table 2x1 -> sum -6 -4 abs 3 2" },
  { CAFFE_INPUTS, "sum", FALSE, "!\"more\" is a second input beside \"data\"" },
};
/* clang-format on */

static const gchar *
write_model (const gchar *text)
{
  if (g_str_has_prefix (text, "ir_version"))
    return fixture_take ("net.onnx", encode_onnx (text));
  return fixture_write ("net.prototxt", text, -1);
}

static gchar *
run_and_describe (const OclGraph *graph)
{
  static const gfloat ramp[] = { -3, -2, -1, 0, 1, 2 };
  g_autoptr (GPtrArray) outputs =
      reference_net_run_outputs (graph, (const gfloat *[]){ ramp, ramp, ramp });
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < graph->inputs->len; i++) {
    g_autofree gchar *shape = ocl_shape_to_string (&ocl_graph_get_input (graph, i)->shape);
    g_string_append_printf (text, "%s %s ", ocl_graph_get_input (graph, i)->name, shape);
  }
  g_string_append (text, "->");
  for (guint i = 0; i < outputs->len; i++) {
    g_string_append_printf (text, " %s", ocl_graph_get_output_name (graph, i));
    for (gsize k = 0; k < ocl_shape_get_count (&ocl_graph_get_output (graph, i)->shape); k++)
      g_string_append_printf (text, " %g", ((const gfloat *) outputs->pdata[i])[k]);
  }
  return g_string_free (text, FALSE);
}

START_TEST (inputs_and_outputs_are_as_asked)
{
  g_autoptr (GError) error = NULL;
  gboolean all = g_strcmp0 (cases[_i].outputs, "*") == 0;
  g_auto (GStrv) names =
      all || cases[_i].outputs == NULL ? NULL : g_strsplit (cases[_i].outputs, " ", -1);
  OclModelSource source = {
    .model_file = write_model (cases[_i].text),
    .output_names = (const gchar *const *) names,
    .all_outputs = all,
    .several_inputs = cases[_i].several_inputs,
  };
  g_autoptr (OclModel) model = fixture_load (source, &error);

  if (*cases[_i].expected == '!') {
    fixture_check_error (error, cases[_i].expected + 1);
    return;
  }
  ck_assert_no_error (error);
  g_autofree gchar *found = run_and_describe (model->graph);
  ck_assert_str_eq (found, cases[_i].expected);
}
END_TEST

START_TEST (the_number_of_outputs_is_limited)
{
  g_autoptr (GString) outputs = g_string_new (NULL);

  for (guint i = 0; i < OCL_MAX_OUTPUTS; i++)
    g_string_append (outputs, OUTPUT ("a"));

  g_autofree gchar *text = g_strdup_printf (ONNX (TWO_HEADS "%s"), outputs->str);
  fixture_check (
      (OclModelSource){ write_model (text), .all_outputs = TRUE }, "!more than 256 outputs");
}
END_TEST

START_TEST (the_log_names_files_layers_and_memory)
{
  g_autoptr (OclContext) context = test_context_new_for_family (OCL_FAMILY_PORTABLE);
  OclModelSource source = {
    .model_file = write_model ("input: 'data' input_shape { dim: [1, 2] } " LAYER ("InnerProduct",
        "name: 'fc' bottom: 'data' top: 'y' inner_product_param { num_output: 1 }")),
    .weights_file = fixture_take ("net.caffemodel",
        encode_caffemodel ("layer { name: 'fc' blobs { shape { dims: [1, 2] } floats: [1, 2] } "
                           "blobs { shape { dims: 1 } floats: 3 } }")),
  };

  log_capture_start ();
  g_autoptr (OclModel) model = ocl_model_load (&source, NULL);
  g_free (
      test_run_graph (context, g_steal_pointer (&model->graph), (const gfloat[]){ 1, 1 }, NULL));

  ck_assert_logged ("DEBUG oclvisionmodel reading the model file .*net.prototxt");
  ck_assert_logged ("DEBUG oclvisionmodel reading the .*net.caffemodel");
  ck_assert_logged ("INFO oclvisionmodel read the Caffe model .* 12 bytes of weights");
  ck_assert_logged ("INFO oclvisionmodel input \"data\": 1x2");
  ck_assert_logged ("INFO oclvisionmodel output \"y\": 1x1");
  ck_assert_logged ("INFO oclvisionnet .*portable kernels .* 12 bytes of activations in 2 buffers");
  ck_assert_logged ("DEBUG oclvisionnet layer \"fc\": portable.*, 1x2x1x1 to 1x1x1x1, 24 bytes");
  ck_assert_logged ("DEBUG oclvisionnet buffer 0: 8 bytes");
  log_capture_stop ();
}
END_TEST

int
main (void)
{
  TCase *tests = fixture_new_case ("ports");

  tcase_add_loop_test (tests, inputs_and_outputs_are_as_asked, 0, G_N_ELEMENTS (cases));
  tcase_add_test (tests, the_number_of_outputs_is_limited);
  tcase_add_test (tests, the_log_names_files_layers_and_memory);
  return test_run ("formats-ports", tests);
}
