/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quantised ONNX models: their values, and that nothing of the quantisation is left to compute. */
#include "tests/ocl/model/onnx-text.h"

#define BYTES(name, dims, values) WEIGHT (name, "type: 2 dims: [" dims "] int32s: [" values "]")
#define SIGNED(name, dims, values) WEIGHT (name, "type: 3 dims: [" dims "] int32s: [" values "]")
#define SCALE(name, value) FLOATS (name, "", #value)

/* "s" and "z" give a range of -8.96 to 8.89, and "s" and "zero" one of 0 to 17.85. */
#define USUAL SCALE ("s", 0.07) BYTES ("z", "", "128") BYTES ("zero", "", "0")
#define QUANTIZE(from, with, to) NODE ("QuantizeLinear", "'" from "', " with, to, "")
#define DEQUANTIZE(from, with, to) NODE ("DequantizeLinear", "'" from "', " with, to, "")
#define QDQ(from, with, to) QUANTIZE (from, with, from "q") DEQUANTIZE (from "q", with, to)
#define SZ "'s', 'z'"
#define XQ "'xq', " SZ ", "
#define OPERATOR(input, node) input USUAL QUANTIZE ("x", SZ, "xq") node DEQUANTIZE ("r", SZ, "y")

/* "x" is -3 and -2 in one channel, and the weights "wq" are 1 and -4 with a scale for each. */
#define MAP INPUT (D (1) D (1) D (1) LAST (2))
#define FILTER \
  SIGNED ("wq", "2, 1, 1, 1", "2, -16") FLOATS ("ws", "2", "0.5, 0.25") SIGNED ("wz", "2", "0, 0")
#define CONV \
  MAP USUAL FILTER QDQ ("x", SZ, "a") NODE ("DequantizeLinear", "'wq', 'ws', 'wz'", "w", \
      INT ("axis", 0)) NODE ("Conv", "'a', 'w'", "c", "")
#define MATRIX \
  SIGNED ("wq", "2, 2", "2, 0, 0, -4") FLOATS ("ws", "2", "0.5, 0.25") SIGNED ("wz", "2", "0, 0")
#define DYNAMIC "node { op: 'DynamicQuantizeLinear' input: 'x' output: ['xq', 'xs', 'xz'] } "

/* clang-format off */
static const struct
{
  const gchar *graph, *expected, *operations;
} cases[] = {
  /* Which clamps stay: one that is free, a deleted ReLU, a deleted clip, and none in a swish. */
  { CONV QDQ ("c", SZ, "y"), "1x2x1x2 = -3 -2 8.89 8", "conv unary" },
  { CONV QDQ ("c", "'s', 'zero'", "d") NODE ("Add", "'d', 'a'", "y", ""),
    "1x2x1x2 = -3 -2 9 6", "conv unary binary" },
  { CONV SCALE ("n", 0.00784313725) QDQ ("c", "'n', 'z'", "d") NODE ("Add", "'d', 'a'", "y", ""),
    "1x2x1x2 = -4.00392 -3.00392 -2.00392 -1.00392", "conv unary binary" },
  { CONV SCALE ("n", 0.00392156863) QDQ ("c", SZ, "d") NODE ("Sigmoid", "'d'", "e", "")
    QDQ ("e", "'n', 'zero'", "f") NODE ("Mul", "'d', 'f'", "g", "") QDQ ("g", SZ, "y"),
    "1x2x1x2 = -0.142278 -0.238406 11.9999 7.99732", "conv unary binary" },
  { CONV NODE ("Relu", "'c'", "d", "") SCALE ("n", 0.0235294118) QDQ ("d", "'n', 'zero'", "y"),
    "1x2x1x2 = 0 0 6 6", "conv unary" },

  /* Levels that are read as numbers */
  { PAIR USUAL QUANTIZE ("x", SZ, "y"), "1x2 = 85 99" },
  { PAIR USUAL QUANTIZE ("x", SZ, "q") DEQUANTIZE ("q", "'s', 'zero'", "y"), "1x2 = 5.95 6.93" },
  { PAIR DYNAMIC NODE ("Identity", "'xq'", "y", ""), "1x2 = 0 85" },

  /* Weights */
  { PAIR SCALE ("s", 2) WEIGHT ("q", "type: 22 dims: 2 raw: 'e3'") DEQUANTIZE ("q", "'s'", "w") TIMES_W,
    "1x2 = -18 8", "binary" },
  { PAIR SCALE ("s", 5e-8) WEIGHT ("q", "type: 6 dims: 2 int32s: [20000000, 40000000]")
    DEQUANTIZE ("q", "'s'", "w") TIMES_W, "1x2 = -3 -4", "binary" },
  { PAIR USUAL FLOATS ("v", "2", "0.1, 20") QDQ ("v", SZ, "w") TIMES_W, "1x2 = -0.21 -17.78", "binary" },
  { PAIR WEIGHT ("w", "type: 2 dims: [1, 1, 8] raw: 'a9888888 88888888'") FLOATS ("s", "1", "0.5")
    MICROSOFT ("MatMulNBits", "'x', 'w', 's'", "y", INT ("K", 2) "," INT ("N", 1) "," INT ("block_size", 16)),
    "1x1 = -3.5", "dense" },
  { PAIR BYTES ("w", "1", "0") FLOATS ("s", "1", "0.5")
    MICROSOFT ("MatMulNBits", "'x', 'w', 's'", "y", INT ("K", 2) "," INT ("N", 9) "," INT ("block_size", 16)),
    "!do not match its K and N" },

  /* Dynamic quantisation */
  { MAP FILTER DYNAMIC NODE ("ConvInteger", "'xq', 'wq', 'xz', 'wz'", "i", "")
    NODE ("Cast", "'i'", "f", INT ("to", 1)) SCALE ("k", 0.5) NODE ("Mul", "'xs', 'k'", "m", "")
    NODE ("Mul", "'f', 'm'", "y", ""), "1x2x1x2 = -3 -2 24 16", "conv binary" },
  { PAIR MATRIX DYNAMIC MICROSOFT ("MatMulIntegerToFloat", "'xq', 'wq', 'xs', 'ws', 'xz', 'wz'", "y", ""),
    "1x2 = -3 2", "dense" },
  { PAIR MATRIX MICROSOFT ("DynamicQuantizeMatMul", "'x', 'wq', 'ws', 'wz', 'ws'", "y", ""),
    "1x2 = -2.5 2.25", "dense binary" },

  /* QLinear operators, and levels that are only moved */
  { OPERATOR (MAP FILTER WEIGHT ("b", "type: 6 dims: 2 int32s: [100, -400]"),
        NODE ("QLinearConv", XQ "'wq', 'ws', 'wz', " SZ ", 'b'", "r", "")), "1x2x1x2 = 0.5 1.5 5 1", "conv unary" },
  { OPERATOR (PAIR MATRIX, MICROSOFT ("QGemm", XQ "'wq', 'ws', 'wz', '', " SZ, "r", INT ("transB", 1))),
    "1x2 = -3 2", "dense unary" },
  { OPERATOR (MAP, NODE ("MaxPool", "'xq'", "p", INTS ("kernel_shape", "1, 2")) NODE ("Flatten", "'p'", "r", "")),
    "1x1 = -2", "pool reshape" },
  { OPERATOR (PAIR, MICROSOFT ("QLinearAdd", XQ XQ SZ, "r", "")), "1x2 = -6 -4", "binary" },
  { OPERATOR (PAIR, MICROSOFT ("QLinearMul", XQ XQ SZ, "r", "")), "1x2 = 9 4", "binary" },
  { OPERATOR (PAIR, MICROSOFT ("QLinearSigmoid", XQ SZ, "r", "")), "1x2 = 0.0474259 0.119203", "unary" },
  { OPERATOR (PAIR, MICROSOFT ("QLinearLeakyRelu", XQ SZ, "r", "{ name: 'alpha' real: 0.5 }")),
    "1x2 = -1.5 -1", "unary" },
  { OPERATOR (PAIR, MICROSOFT ("QLinearSoftmax", XQ SZ, "r", INT ("opset", 13))),
    "1x2 = 0.268941 0.731059", "softmax" },
  { OPERATOR (MAP, MICROSOFT ("QLinearGlobalAveragePool", XQ SZ, "r", "")), "1x1x1x1 = -2.5", "pool" },
  { OPERATOR (ROW, MICROSOFT ("QLinearGlobalAveragePool", XQ SZ, "r", INT ("channels_last", 1))),
    "1x1x1x2 = -1 0" },
  { OPERATOR (MAP, MICROSOFT ("QLinearAveragePool", XQ SZ, "r", INTS ("kernel_shape", "1, 2"))),
    "1x1x1x1 = -2.5", "pool" },
  { OPERATOR (PAIR, MICROSOFT ("QLinearConcat", SZ ", " XQ "'xq', " SZ, "r", INT ("axis", 1))),
    "1x4 = -3 -2 -3 -2", "concat" },
  { OPERATOR (PAIR WEIGHT ("c", "type: 9 dims: 2 int32s: [1, 0]"),
        MICROSOFT ("QLinearWhere", "'c', " XQ "'z', " SZ ", " SZ, "r", "")), "1x2 = -3 0", "select" },
  { PAIR USUAL MICROSOFT ("QuantizeLinear", "'x', " SZ, "q", "") MICROSOFT ("DequantizeLinear", "'q', " SZ, "y", ""),
    "1x2 = -3 -2", "" },
};
/* clang-format on */

START_TEST (quantised_graph_reads)
{
  g_autoptr (OclModel) model =
      fixture_check (write_model (21, cases[_i].graph), cases[_i].expected);
  g_autoptr (GString) operations = g_string_new (NULL);

  if (cases[_i].operations == NULL)
    return;
  for (guint i = 0; i < model->graph->nodes->len; i++) {
    const OclNode *node = g_ptr_array_index (model->graph->nodes, i);
    g_string_append_printf (
        operations, "%s%s", i > 0 ? " " : "", ocl_op_get_name (node->operation.op));
  }
  ck_assert_str_eq (operations->str, cases[_i].operations);
}
END_TEST

int
main (void)
{
  TCase *tests = fixture_new_case ("quantized");

  tcase_add_loop_test (tests, quantised_graph_reads, 0, G_N_ELEMENTS (cases));
  return test_run ("onnx-quantized", tests);
}
