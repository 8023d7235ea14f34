/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What exporters put into ONNX files, beyond the standard's own cases in onnx-standard.c. */
#include <unistd.h>

#include "tests/ocl/model/fixture.h"

#define TYPED_INPUT(element, dims) \
  "input { name: 'x' type { tensor { element: " element " shape { dim: [" dims "] } } } } "
#define INPUT(dims) TYPED_INPUT ("1", dims)
#define D(size) "{ size: " #size " }, "
#define LAST(size) "{ size: " #size " }"
#define OPEN "{}, "

/* The input "x" holds -3, -2, -1, 0, 1 and so on, and the output is "y". */
#define PAIR INPUT (OPEN LAST (2))
#define ROW INPUT (OPEN D (3) D (1) LAST (2))

#define NODE(op, inputs, output, attributes) \
  "node { op: '" op "' input: [" inputs "] output: '" output "' attribute: [" attributes "] } "
#define INT(name, value) "{ name: '" name "' integer: " #value " }"
#define INTS(name, values) "{ name: '" name "' integers: [" values "] }"
#define TEXT(name, value) "{ name: '" name "' text: '" value "' }"
#define WEIGHT(name, fields) "initializer { name: '" name "' " fields " } "
#define FLOATS(name, dims, values) WEIGHT (name, "type: 1 dims: [" dims "] floats: [" values "]")
#define INTEGERS(name, dims, values) WEIGHT (name, "type: 7 dims: [" dims "] int64s: [" values "]")
#define TIMES_W NODE ("Mul", "'x', 'w'", "y", "")

/* Drops the last axis of "x" if it has size 1, as PyTorch writes squeeze(-1). */
#define BRANCH(name, nodes) "{ name: '" name "' graph { " nodes " output { name: 'z' } } }"
#define SQUEEZE_IF \
  INTEGERS ("last", "1", "-1") \
  INTEGERS ("one", "1", "1") \
  NODE ("Shape", "'x'", "s", "") \
  NODE ("Gather", "'s', 'last'", "n", "") \
  NODE ("Equal", "'n', 'one'", "c", "") \
  NODE ("If", "'c'", "y", \
      BRANCH ("then_branch", NODE ("Squeeze", "'x', 'last'", "z", "")) ", " BRANCH ( \
          "else_branch", NODE ("Identity", "'x'", "z", "")))

/* clang-format off */
static const struct
{
  gint opset;
  const gchar *graph, *expected, *output_name;
} cases[] = {
  /* Ways to store weights */
  { 13, PAIR WEIGHT ("w", "type: 1 dims: 2 raw: '00000040 00004040'") TIMES_W, "1x2 = -6 -6" },
  { 13, PAIR WEIGHT ("w", "type: 10 dims: 2 raw: '0040 0042'") TIMES_W, "1x2 = -6 -6" },
  { 13, PAIR WEIGHT ("w", "type: 10 dims: 2 int32s: [0x4000, 0xc200]") TIMES_W, "1x2 = -6 6" },
  { 13, PAIR WEIGHT ("w", "type: 16 dims: 2 raw: '0040 4040'") TIMES_W, "1x2 = -6 -6" },
  { 13, PAIR WEIGHT ("w", "type: 11 dims: 2 doubles: [2, 3]") TIMES_W, "1x2 = -6 -6" },
  { 7, PAIR "input { name: 'w' }" FLOATS ("w", "2", "2, 3") TIMES_W, "1x2 = -6 -6" },
  { 13, PAIR NODE ("Constant", "", "w", "{ name: 'value_floats' reals: [2, 3] }") TIMES_W,
    "1x2 = -6 -6" },
  { 13, PAIR FLOATS ("w", "2", "2, 3, 4") TIMES_W, "!weight \"w\"|shape 2 but holds 3" },
  { 13, PAIR WEIGHT ("w", "type: 8 dims: 1") TIMES_W, "!type 8" },
  { 13, PAIR FLOATS ("w", "3", "2, 3, 4") TIMES_W, "!Mul \"y\"|1x2, 3" },
  { 13, ROW FLOATS ("w", "1, 2, 1, 1", "1, 1") NODE ("Conv", "'x', 'w'", "y", ""),
    "!Conv \"y\"|1x3x1x1|1x2x1x1" },

  /* Inputs */
  { 13, TYPED_INPUT ("2", D (1) LAST (2)) NODE ("Cast", "'x'", "y", INT ("to", 1)), "1x2 = -3 -2" },
  { 13, TYPED_INPUT ("10", D (1) LAST (2)) NODE ("Cast", "'x'", "y", INT ("to", 1)), "1x2 = -3 -2" },
  { 13, PAIR NODE ("Cast", "'x'", "y", INT ("to", 7)), "!shapes and constants only" },
  { 13, INPUT (OPEN D (3) OPEN "{}") NODE ("Relu", "'x'", "y", ""), "!input \"x\"|set input-size" },
  { 13, PAIR "input { name: 'w' }" TIMES_W, "!input \"w\"|second input" },

  /* Shape arithmetic */
  { 11, ROW INTEGERS ("zero", "", "0") INTEGERS ("rest", "1", "-1") NODE ("Shape", "'x'", "s", "")
    NODE ("Gather", "'s', 'zero'", "n", "") NODE ("Unsqueeze", "'n'", "u", INTS ("axes", "0"))
    NODE ("Concat", "'u', 'rest'", "t", INT ("axis", 0)) NODE ("Reshape", "'x', 't'", "y", ""),
    "1x6 = -3 -2 -1 0 1 2" },
  { 15, ROW INTEGERS ("two", "1", "2") INTEGERS ("one", "1", "1")
    INTEGERS ("end", "1", "9223372036854775807")
    NODE ("Shape", "'x'", "c", INT ("start", 1) "," INT ("end", 2))
    NODE ("Div", "'c', 'two'", "half", "") NODE ("Slice", "'x', 'half', 'end', 'one'", "y", ""),
    "1x2x1x2 = -1 0 1 2" },
  { 15, ROW INTEGERS ("rest", "1", "-1") NODE ("Shape", "'x'", "none", INT ("start", 4))
    NODE ("Cast", "'none'", "c", INT ("to", 7)) NODE ("Concat", "'c', 'rest'", "t", INT ("axis", 0))
    NODE ("Reshape", "'x', 't'", "y", ""), "6" },
  { 13, INPUT (D (8) D (3) D (1) LAST (2)) INTEGERS ("t", "2", "8, -1")
    NODE ("Reshape", "'x', 't'", "y", ""), "1x6" },
  { 13, INPUT (OPEN D (2) LAST (1)) SQUEEZE_IF, "1x2 = -3 -2" },
  { 13, ROW SQUEEZE_IF, "1x3x1x2" },
  { 13, PAIR INTEGERS ("t", "1", "16777217") NODE ("Reshape", "'x', 't'", "y", ""), "!limit of 16777215" },
  { 13, PAIR NODE ("Reshape", "'x', 'x'", "y", ""), "!input 1 must be known" },
  { 13, PAIR NODE ("Shape", "'x'", "y", ""), "!does not depend on the frame" },

  /* Forms that the standard's cases lack */
  { 11, ROW NODE ("Softmax", "'x'", "y", INT ("axis", 2)),
    "1x3x1x2 = 0.268941 0.731059 0.268941 0.731059 0.268941 0.731059" },
  { 11, INPUT (D (1) D (1) D (1) LAST (2)) NODE ("Softmax", "'x'", "y", ""),
    "1x1x1x2 = 0.268941 0.731059" },
  { 9, ROW NODE ("Slice", "'x'", "y", INTS ("starts", "-1") "," INTS ("ends", "9") "," INTS ("axes", "1")),
    "1x1x1x2 = 1 2" },
  { 18, PAIR INTEGERS ("p", "2", "-1, 2") FLOATS ("v", "", "7") INTEGERS ("a", "1", "-1")
    NODE ("Pad", "'x', 'p', 'v', 'a'", "y", ""), "1x3 = -2 7 7" },
  { 19, PAIR INTEGERS ("p", "4", "0, 1, 0, 2") NODE ("Pad", "'x', 'p'", "y", TEXT ("mode", "wrap")),
    "1x5 = -2 -3 -2 -3 -2" },
  { 18, ROW INTEGERS ("a", "2", "-1, -2") NODE ("ReduceMean", "'x', 'a'", "y", INT ("keepdims", 0)),
    "1x3 = -2.5 -0.5 1.5" },
  { 18, INPUT (D (1) LAST (5))
    "node { op: 'Split' input: 'x' output: ['a', 'y'] attribute: [" INT ("axis", 1) ","
    INT ("num_outputs", 2) "] }", "1x2 = 0 1" },
  { 19, INPUT (D (1) D (1) D (1) LAST (5))
    NODE ("AveragePool", "'x'", "y", INTS ("kernel_shape", "1, 2") "," INTS ("dilations", "1, 3")),
    "1x1x1x2 = -1.5 -0.5" },
  { 20, PAIR NODE ("Gelu", "'x'", "y", ""), "1x2 = -0.00404969 -0.0455003" },
  { 20, PAIR NODE ("Gelu", "'x'", "y", TEXT ("approximate", "tanh")), "1x2 = -0.00363739 -0.0454023" },
  { 18, PAIR NODE ("Mish", "'x'", "y", ""), "1x2 = -0.145647 -0.252501" },
  { 18, INPUT (D (1) D (4) LAST (1)) FLOATS ("g", "2", "1, 2") FLOATS ("b", "2", "0, 5")
    NODE ("GroupNormalization", "'x', 'g', 'b'", "y",
        INT ("num_groups", 2) ", { name: 'epsilon' real: 0.75 }"), "1x4x1 = -0.5 0.5 4 6" },
  { 21, INPUT (D (1) D (4) LAST (1)) FLOATS ("g", "4", "1, 2, 4, 6") FLOATS ("b", "4", "0, 0, 0, 5")
    NODE ("GroupNormalization", "'x', 'g', 'b'", "y",
        INT ("num_groups", 2) ", { name: 'epsilon' real: 0.75 }"), "1x4x1 = -0.5 1 -2 8" },
  { 13, PAIR FLOATS ("w", "2", "1, 10") NODE ("MatMul", "'x', 'w'", "y", ""), "1 = -23" },
  { 13, INPUT (LAST (2)) FLOATS ("w", "2, 1", "1, 10") NODE ("MatMul", "'x', 'w'", "y", ""), "1 = -23" },

  /* Outputs */
  { 13, PAIR NODE ("ArgMax", "'x'", "y", "") NODE ("Abs", "'x'", "scores", "")
    "output { name: 'scores' type { tensor { element: 1 } } }", "1x2 = 3 2" },
  { 13, PAIR NODE ("Abs", "'x'", "a", "") NODE ("LSTM", "'a'", "y", ""), "1x2 = 3 2", "a" },
  { 13, PAIR NODE ("Abs", "'x'", "y", ""), "!no blob \"prob\"|they are y", "prob" },

  /* Refusals */
  { 13, PAIR NODE ("Loop", "'x'", "a", "") NODE ("Floor", "'a'", "b", "")
    "node { name: 'fast' domain: 'com.microsoft' op: 'Gelu' input: 'b' output: 'y' }",
    "!Loop (\"a\"), Floor of a frame's values (\"b\"), com.microsoft.Gelu (\"fast\")" },
  { 6, PAIR NODE ("Add", "'x', 'x'", "y", INT ("axis", 0)), "!\"axis\" (opset 6)|opsets 7 to 21" },
  { 99, PAIR NODE ("Abs", "'x'", "y", ""), "!opset 99|opsets 7 to 21" },
  { 13, PAIR NODE ("Abs", "'y'", "y", ""), "!\"y\" is used" },
  { 13, PAIR INTEGERS ("s", "2", "16000, 16000") NODE ("ConstantOfShape", "'s'", "w", "") TIMES_W,
    "!ConstantOfShape|limit" },
  { 13, PAIR WEIGHT ("w", "type: 1 dims: [65536, 65536]") TIMES_W, "!16384 MiB|limit is 2048 MiB" },
};
/* clang-format on */

static OclModelSource
write_model (gint opset, const gchar *graph)
{
  g_autofree gchar *text = g_strdup_printf (
      "ir_version: 8 graph { output { name: 'y' } %s } opset { version: %d }", graph, opset);

  return (OclModelSource){ fixture_take ("net.onnx", encode_onnx (text)) };
}

START_TEST (graph_reads)
{
  OclModelSource source = write_model (cases[_i].opset, cases[_i].graph);

  source.output_names = (const gchar *[]){ cases[_i].output_name, NULL };
  ocl_model_free (fixture_check (source, cases[_i].expected));
}
END_TEST

static const struct
{
  const gchar *input, *shape;
  gboolean channels_last;
} images[] = {
  { INPUT (OPEN D (3) OPEN "{}"), "1x3x5x7", FALSE },
  { INPUT (OPEN OPEN OPEN "{}"), "1x3x5x7", FALSE },
  { INPUT (D (-1) D (1) D (224) LAST (224)), "1x1x5x7", FALSE },
  { INPUT (OPEN OPEN OPEN LAST (3)), "1x5x7x3", TRUE },
  { INPUT (D (16) D (28) D (28) LAST (1)), "1x5x7x1", TRUE },
};

START_TEST (layout_and_size_are_found)
{
  g_autofree gchar *graph = g_strconcat (images[_i].input, NODE ("Abs", "'x'", "y", ""), NULL);
  OclModelSource source = write_model (13, graph);

  source.input_width = 7;
  source.input_height = 5;
  g_autoptr (OclModel) model = fixture_check (source, images[_i].shape);
  ck_assert_int_eq (model->format, OCL_MODEL_ONNX);
  ck_assert_int_eq (model->channels_last, images[_i].channels_last);
}
END_TEST

static OclModel *
check_external (const gchar *location, gint offset, const gchar *expected)
{
  g_autofree gchar *graph = g_strdup_printf (
      PAIR TIMES_W WEIGHT ("w",
          "type: 1 dims: 2 is_external: 1 external { key: 'location' value: '%s' } "
          "external { key: 'offset' value: '%d' } external { key: 'length' value: '8' }"),
      location, offset);

  return fixture_check (write_model (13, graph), expected);
}

START_TEST (external_weights_stay_inside_the_folder)
{
  const gchar *inside = fixture_take ("w.data", encode_from_hex ("ff 00000040 00004040"));
  const gchar *outside = fixture_take ("../w.data", encode_from_hex ("ff 00000040 00004040"));
  g_autoptr (OclModel) model = check_external ("w.data", 1, "1x2 = -6 -6");

  ck_assert (
      g_strv_equal ((const gchar **) model->external_files, (const gchar *[]){ inside, NULL }));

  ck_assert_int_eq (symlink (outside, fixture_path ("link")), 0);
  check_external ("link", 1, "!outside the model's folder");
  check_external ("../w.data", 1, "!outside the model's folder");
  check_external (outside, 1, "!outside the model's folder");

  check_external ("absent.data", 1, "!absent.data\" does not exist");
  check_external ("w.data", 2, "!w.data\" is truncated");
  check_external ("w.data", -1, "!offset");
  fixture_write ("pointer", "version https://git-lfs.github.com/spec/v1\n", -1);
  check_external ("pointer", 0, "!Git LFS pointer");
}
END_TEST

START_TEST (nesting_is_limited)
{
  g_autoptr (GString) graph = g_string_new (PAIR INTEGERS ("c", "", "1"));

  for (guint i = 0; i < 9; i++)
    g_string_append (graph,
        "node { op: 'If' input: 'c' output: 'y' "
        "attribute { name: 'then_branch' graph { output { name: 'y' } ");
  for (guint i = 0; i < 9; i++)
    g_string_append (graph, "} } }");
  fixture_check (write_model (13, graph->str), "!nested more than 8 deep");
}
END_TEST

int
main (void)
{
  TCase *tests = fixture_new_case ("onnx");

  tcase_add_loop_test (tests, graph_reads, 0, G_N_ELEMENTS (cases));
  tcase_add_loop_test (tests, layout_and_size_are_found, 0, G_N_ELEMENTS (images));
  tcase_add_test (tests, external_weights_stay_inside_the_folder);
  tcase_add_test (tests, nesting_is_limited);
  return test_run ("onnx", tests);
}
