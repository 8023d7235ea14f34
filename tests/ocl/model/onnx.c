/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What exporters put into ONNX files, beyond the standard's own cases in onnx-standard.c. */
#include <unistd.h>

#include "tests/ocl/model/onnx-text.h"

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
#define SPLIT_AT(dims, sizes, index) \
  INTEGERS ("n", dims, sizes) INTEGERS ("i", "", index) \
  NODE ("SplitToSequence", "'x', 'n'", "parts", INT ("axis", 1)) \
  NODE ("SequenceAt", "'parts', 'i'", "y", "")
/* clang-format on */

#define ZIP_MAP \
  "node { domain: 'ai.onnx.ml' op: 'ZipMap' input: 'x' output: 'pairs' attribute { name: " \
  "'classlabels_strings' texts: ['cat', 'dog'] } } output { name: 'pairs' } "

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
  { 13, PAIR NODE ("Cast", "'x'", "y", INT ("to", 7)), "1x2 = -3 -2" },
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
  { 13, PAIR FLOATS ("none", "1, 0", "") INTEGERS ("t", "2", "1, 1") NODE ("Expand", "'none', 't'", "e", "")
    NODE ("Concat", "'e', 'x'", "y", INT ("axis", 1)), "1x2 = -3 -2" },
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
  { 7, ROW NODE ("ImageScaler", "'x'", "y", "{ name: 'scale' real: 2 }, { name: 'bias' reals: [1, 10, 100] }"),
    "1x3x1x2 = -5 -3 8 10 102 104" },
  { 13, PAIR MICROSOFT ("Gelu", "'x'", "y", ""), "1x2 = -0.00404969 -0.0455003" },
  { 13, PAIR MICROSOFT ("QuickGelu", "'x'", "y", ""), "1x2 = -0.0180713 -0.0643414" },
  { 7, INPUT (D (1) D (1) D (1) LAST (2))
    NODE ("Upsample", "'x'", "y", "{ name: 'scales' reals: [1, 1, 1, 2] }," TEXT ("mode", "linear")),
    "1x1x1x4 = -3 -2.5 -2 -2" },
  { 13, INPUT (D (1) D (1) D (1) LAST (4)) FLOATS ("s", "4", "1, 1, 1, 0.6")
    NODE ("Resize", "'x', '', 's'", "y",
        TEXT ("mode", "linear") "," TEXT ("coordinate_transformation_mode", "align_corners")),
    "1x1x1x2 = -3 0" },
  { 13, INPUT (D (1) D (2) LAST (2)) FLOATS ("w", "2, 1, 3", "1, 2, 3, 4, 5, 6") FLOATS ("b", "2", "10, 20")
    NODE ("ConvTranspose", "'x', 'w', 'b'", "y", INT ("group", 2) "," INTS ("strides", "2") ","
        INTS ("pads", "1, 0") "," INTS ("output_padding", "1")), "1x2x5 = 4 -1 6 4 10 15 14 20 20 20" },
  { 13, PAIR INTEGERS ("i", "", "2") NODE ("Gather", "'x', 'i'", "y", INT ("axis", 1)), "!index 2 is outside" },
  { 18, ROW SPLIT_AT ("", "2", "-1"), "1x1x1x2 = 1 2" },
  { 18, ROW SPLIT_AT ("2", "1, 2", "1"), "1x2x1x2 = -1 0 1 2" },
  { 18, ROW SPLIT_AT ("", "2", "2"), "!no part 2" },
  { 13, INPUT (D (1) D (2) D (2) LAST (2)) INTEGERS ("i", "8", "0, 1, 4, 5, 2, 3, 6, 7")
    NODE ("SpaceToDepth", "'x'", "d", INT ("blocksize", 2)) NODE ("Gather", "'d', 'i'", "y", INT ("axis", 1)),
    "1x8x1x1 = -3 1 -1 3 -2 2 0 4" },

  /* Outputs */
  { 13, PAIR NODE ("ArgMax", "'x'", "y", "") NODE ("Abs", "'x'", "scores", "")
    "output { name: 'scores' type { tensor { element: 1 } } }", "1x2 = 3 2" },
  { 13, PAIR NODE ("Abs", "'x'", "a", "") NODE ("LSTM", "'a'", "y", ""), "1x2 = 3 2", "a" },
  { 13, PAIR NODE ("Abs", "'x'", "y", ""), "!no blob \"prob\"|they are y", "prob" },
  { 13, PAIR NODE ("ArgMax", "'x'", "y", "") ZIP_MAP, "1x2 = -3 -2" },

  /* Refusals */
  { 13, PAIR NODE ("Loop", "'x'", "a", "") NODE ("NonZero", "'a'", "b", "")
    "node { name: 'fast' domain: 'com.microsoft' op: 'Inverse' input: 'b' output: 'y' }",
    "!Loop (\"a\"), NonZero of a frame's values (\"b\"), com.microsoft.Inverse (\"fast\")" },
  { 6, PAIR NODE ("Add", "'x', 'x'", "y", INT ("axis", 0)), "!\"axis\" (opset 6)|opsets 7 to 29" },
  { 99, PAIR NODE ("Abs", "'x'", "y", ""), "!opset 99|opsets 7 to 29" },
  { 13, PAIR NODE ("Abs", "'y'", "y", ""), "!\"y\" is used" },
  { 13, PAIR INTEGERS ("s", "2", "16000, 16000") NODE ("ConstantOfShape", "'s'", "w", "") TIMES_W,
    "!ConstantOfShape|limit" },
  { 13, PAIR WEIGHT ("w", "type: 1 dims: [65536, 65536]") TIMES_W, "!16384 MiB|limit is 2048 MiB" },
};
/* clang-format on */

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

START_TEST (metadata_and_class_names_are_kept)
{
  GByteArray *file = encode_onnx ("ir_version: 8 metadata { key: 'task' value: 'classify' } "
                                  "graph { " PAIR ZIP_MAP "} opset { version: 13 }");
  g_autoptr (OclModel) model =
      fixture_check ((OclModelSource){ fixture_take ("net.onnx", file) }, "1x2");

  ck_assert_str_eq (g_hash_table_lookup (model->metadata, "task"), "classify");
  ck_assert (
      g_strv_equal ((const gchar **) model->class_names, (const gchar *[]){ "cat", "dog", NULL }));
}
END_TEST

#define WITH_WEIGHTS PAIR FLOATS ("w", "2, 2", "1, 0, 0, 1") NODE ("MatMul", "'x', 'w'", "a", "")

START_TEST (output_name_is_advised_only_for_a_tail)
{
  static const gchar *const hopeless[] = {
    WITH_WEIGHTS NODE ("LSTM", "'a'", "b", "") NODE ("MatMul", "'b', 'w'", "y", ""),
    PAIR NODE ("LSTM", "'x'", "y", ""),
  };

  fixture_check (
      write_model (13, WITH_WEIGHTS NODE ("LSTM", "'a'", "y", "")), "!output-name to \"a\"");
  for (gsize i = 0; i < G_N_ELEMENTS (hopeless); i++) {
    g_autoptr (GError) error = NULL;

    ck_assert_ptr_null (fixture_load (write_model (13, hopeless[i]), &error));
    fixture_check_error (error, "LSTM");
    ck_assert_ptr_null (strstr (error->message, "output-name"));
  }
}
END_TEST

#define SCORES FLOATS ("v", "2, 2", "1, 2, 3, 4") NODE ("MatMul", "'x', 'v'", "s", "")
/* clang-format off */
#define GUARDED_SOFTMAX(mask) \
  PAIR SCORES WEIGHT ("m", "type: 1 dims: 2 raw: '" mask "'") FLOATS ("zero", "", "0") \
  NODE ("Add", "'s', 'm'", "t", "") NODE ("Softmax", "'t'", "p", "") NODE ("IsNaN", "'p'", "n", "") \
  NODE ("Where", "'n', 'zero', 'p'", "y", "")
/* clang-format on */

START_TEST (a_softmax_is_guarded_only_against_hidden_rows)
{
  g_autoptr (OclModel) open =
      fixture_check (write_model (13, GUARDED_SOFTMAX ("00000000 00000000")), "1x2");
  g_autoptr (OclModel) half =
      fixture_check (write_model (13, GUARDED_SOFTMAX ("000080ff 00000000")), "1x2 = 0 1");

  ck_assert_uint_eq (open->graph->nodes->len, 2);
  ck_assert_uint_eq (half->graph->nodes->len, 3);
  ocl_model_free (
      fixture_check (write_model (13, GUARDED_SOFTMAX ("000080ff 000080ff")), "1x2 = 0 0"));
}
END_TEST

/* A head [1, 6, 2] of two boxes with two classes, taken apart into "b" [1, 2, 4] and "s" [1, 2, 2]
 */
/* clang-format off */
#define HEAD \
  INPUT (D (1) D (6) LAST (2)) INTEGERS ("parts", "2", "4, 2") INTEGERS ("most", "1", "50") \
  FLOATS ("iou", "1", "0.5") FLOATS ("least", "1", "0.25") NODE ("Abs", "'x'", "head", "") \
  NODE ("Transpose", "'head'", "rows", INTS ("perm", "0, 2, 1")) \
  "node { op: 'Split' input: ['rows', 'parts'] output: ['b', 's'] attribute: [" INT ("axis", 2) "] } "
/* clang-format on */
#define SUPPRESS(boxes) \
  NODE ("NonMaxSuppression", "'" boxes "', 's', 'most', 'iou', 'least'", "kept", "") \
  NODE ("GatherND", "'b', 'kept'", "y", "")
#define OFFSET_BY_CLASS(op) \
  NODE ("ArgMax", "'s'", "c", INT ("axis", 2)) NODE (op, "'b', 'c'", "moved", "")

static const struct
{
  const gchar *graph, *shape, *name;
  OclCut cut;
  gboolean centered;
} tails[] = {
  { HEAD SUPPRESS ("b"), "1x2x4", "boxes", OCL_CUT_AT_BOXES },
  { HEAD OFFSET_BY_CLASS ("Add") SUPPRESS ("moved"), "1x6x2", "head", OCL_CUT_AT_HEAD },
  { HEAD OFFSET_BY_CLASS ("Sub") SUPPRESS ("moved"), "1x6x2", "head", OCL_CUT_AT_HEAD, TRUE },
};

START_TEST (a_detector_is_cut_before_its_suppression)
{
  OclModelSource source = write_model (13, tails[_i].graph);

  fixture_check (source, "!NonMaxSuppression");
  source.all_outputs = TRUE;
  g_autoptr (OclModel) model = fixture_check (source, tails[_i].shape);
  ck_assert_uint_eq (model->graph->outputs->len, tails[_i].cut == OCL_CUT_AT_BOXES ? 2 : 1);
  ck_assert_str_eq (ocl_graph_get_output_name (model->graph, 0), tails[_i].name);
  ck_assert_int_eq (model->suppression.cut, tails[_i].cut);
  ck_assert_int_eq (model->suppression.centered, tails[_i].centered);
  ck_assert_int_eq (model->suppression.max_per_class, 50);
  ck_assert_float_eq (model->suppression.iou_threshold, 0.5F);
  ck_assert_float_eq (model->suppression.score_threshold, 0.25F);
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
  tcase_add_test (tests, metadata_and_class_names_are_kept);
  tcase_add_test (tests, output_name_is_advised_only_for_a_tail);
  tcase_add_test (tests, a_softmax_is_guarded_only_against_hidden_rows);
  tcase_add_loop_test (tests, a_detector_is_cut_before_its_suppression, 0, G_N_ELEMENTS (tails));
  tcase_add_test (tests, nesting_is_limited);
  return test_run ("onnx", tests);
}
