/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small ONNX graphs, written as text. */
#pragma once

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
#define MICROSOFT(op, inputs, output, attributes) \
  NODE (op "' domain: 'com.microsoft", inputs, output, attributes)
#define INT(name, value) "{ name: '" name "' integer: " #value " }"
#define INTS(name, values) "{ name: '" name "' integers: [" values "] }"
#define TEXT(name, value) "{ name: '" name "' text: '" value "' }"
#define WEIGHT(name, fields) "initializer { name: '" name "' " fields " } "
#define FLOATS(name, dims, values) WEIGHT (name, "type: 1 dims: [" dims "] floats: [" values "]")
#define INTEGERS(name, dims, values) WEIGHT (name, "type: 7 dims: [" dims "] int64s: [" values "]")
#define TIMES_W NODE ("Mul", "'x', 'w'", "y", "")

static inline OclModelSource
write_model (gint opset, const gchar *graph)
{
  g_autofree gchar *text = g_strdup_printf (
      "ir_version: 8 graph { output { name: 'y' } %s } opset { version: %d }", graph, opset);

  return (OclModelSource){ fixture_take ("net.onnx", encode_onnx (text)) };
}
