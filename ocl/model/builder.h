/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the readers write layers with: one call per operation, with constants folded on the way.
 *
 * The first error stays in the builder. From then on every call does nothing and returns NULL, and
 * may be given NULL for a tensor, so a layer is written without a check after each step. */
#pragma once

#include "ocl/model/graph.h"
#include "ocl/base/error.h"

typedef struct
{
  OclGraph *graph;
  GError *error;
  gchar name[128]; /* of the layer being built */
  gint replaced_batch; /* the batch that the file declares, if the inputs have 1 in its place */
  guint64 fold_budget; /* how many more values folding may touch */
} OclBuilder;

void ocl_builder_init (OclBuilder *self);
void ocl_builder_clear (OclBuilder *self);
void ocl_builder_set_name (OclBuilder *self, const gchar *name);

/* Keeps the error if it is the first. Returns NULL. */
OclTensor *ocl_builder_fail (OclBuilder *self, OclError code, const gchar *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Adds an input. Unless @keep_batch, the first of several axes is the batch and becomes 1; in an
 * input after the first, only if it has the size of the first's batch. */
OclTensor *ocl_builder_input (OclBuilder *self, gint64 *dims, gsize rank, gboolean keep_batch);

/* Adds @tensor to the graph's outputs, under the current name. */
void ocl_builder_output (OclBuilder *self, OclTensor *tensor);

/* Hands the graph over, pruned. */
OclGraph *ocl_builder_finish (OclBuilder *self);

/* Constants: values from a file, one number, and a tensor for the caller to fill in. */
OclTensor *ocl_builder_constant (OclBuilder *self, const OclShape *shape, GBytes *data);
OclTensor *ocl_builder_scalar (OclBuilder *self, gfloat value);
OclTensor *ocl_builder_allocate (OclBuilder *self, const OclShape *shape, gfloat **values);

/* Counts @count values that a reader is about to touch against the limit on folding. */
gboolean ocl_builder_spend (OclBuilder *self, guint64 count);

/* The same for a look through @constant that can be done without: FALSE, with no error, says to. */
gboolean ocl_builder_scan (OclBuilder *self, const OclTensor *constant);

/* An axis of @x, counted from the end if negative. 0 after an error. */
guint ocl_builder_axis (OclBuilder *self, const OclTensor *x, gint64 axis);

/* One operation each, or none where it would change nothing. @bias and @weights may be NULL. */
OclTensor *ocl_builder_add (
    OclBuilder *self, const OclOperation *operation, OclTensor *const *inputs, guint n_inputs);
OclTensor *ocl_builder_dense (OclBuilder *self, OclTensor *x, OclTensor *weights, OclTensor *bias);
OclTensor *ocl_builder_unary (
    OclBuilder *self, OclUnary kind, OclTensor *x, gfloat alpha, gfloat beta);
OclTensor *ocl_builder_binary (OclBuilder *self, OclBinary kind, OclTensor *a, OclTensor *b);
OclTensor *ocl_builder_reduce (OclBuilder *self, OclReduce kind, OclTensor *x, guint axes);
OclTensor *ocl_builder_softmax (OclBuilder *self, OclTensor *x, gint64 axis);
OclTensor *ocl_builder_concat (OclBuilder *self, OclTensor *const *parts, guint count, gint64 axis);
OclTensor *ocl_builder_slice (
    OclBuilder *self, OclTensor *x, guint axis, gint start, gint count, gint step);
OclTensor *ocl_builder_transpose (OclBuilder *self, OclTensor *x, const gint64 *order, gsize rank);
OclTensor *ocl_builder_reshape (OclBuilder *self, OclTensor *x, const OclShape *shape);
OclTensor *ocl_builder_expand (OclBuilder *self, OclTensor *x, const OclShape *shape);
OclTensor *ocl_builder_select (OclBuilder *self, OclTensor *condition, OclTensor *a, OclTensor *b);
OclTensor *ocl_builder_gather (
    OclBuilder *self, OclTensor *x, guint axis, OclTensor *indices, OclTensor *weights, gint taps);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclBuilder, ocl_builder_clear)
