/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small graphs with random weights, and their comparison with the reference on a device. Whatever
 * goes wrong here fails the test. */
#pragma once

#include "ocl/net/runner.h"

/* clang-format off */
#define SHAPE(...) \
  (&(const OclShape) { sizeof ((gint[]) { __VA_ARGS__ }) / sizeof (gint), { __VA_ARGS__ } })

/* NODE (graph, INPUTS (a, b), OCL_OP_BINARY, .binary = { OCL_BINARY_ADD }) */
#define INPUTS(...) ((OclTensor *const[]) { __VA_ARGS__, NULL })
#define NODE(graph, inputs, ...) build_node ((graph), (inputs), &(const OclOperation) { __VA_ARGS__ })
/* clang-format on */

typedef struct
{
  gint outputs;
  gint height, width; /* of the window; 0 is 1, and a width of 0 is the height */
  gint stride, dilation, groups; /* 0 is 1 */
  gint pad; /* on every side */
  gint extra_pad; /* at the bottom and the right */
} TestConv;

OclGraph *build_graph (const OclShape *input);

/* A further input, and a further output. */
OclTensor *build_input (OclGraph *graph, const OclShape *shape);
void build_output (OclGraph *graph, OclTensor *tensor);

/* The last node that was added is the graph's first output. */
OclTensor *build_node (OclGraph *graph, OclTensor *const *inputs, const OclOperation *operation);
OclTensor *build_constant (OclGraph *graph, const OclShape *shape, gfloat low, gfloat high);
OclWindow build_window (TestConv conv);
OclTensor *build_conv (OclGraph *graph, OclTensor *x, TestConv conv);
OclTensor *build_dense (OclGraph *graph, OclTensor *x, gint outputs);
OclTensor *build_relu (OclGraph *graph, OclTensor *x);
OclTensor *build_binary (OclGraph *graph, OclBinary kind, OclTensor *a, OclTensor *b);
OclTensor *build_batch_norm (OclGraph *graph, OclTensor *x);

typedef struct
{
  guint batch; /* 0 is 1 */
  OclPrecision precision;
  const gchar *label; /* for the message of a failure */
  gboolean device_outputs; /* check them where they lie on the device, and then read back */
} TestRun;

/* Takes @graph. Runs a full batch and then a single item, and returns the net for a look inside. */
OclNet *check_graph (OclContext *context, OclGraph *graph, TestRun run);

/* How many of @net's steps have a method whose name holds @text. */
guint count_methods (const OclNet *net, const gchar *text);

/* OclContext: the first for the portable kernels, the others for the CPU's at each vector width. */
GPtrArray *make_cpu_contexts (void);
