/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Computing a node at load, when all its inputs are constants. This covers what nets do to shapes
 * and weights; any other node stays in the graph and runs on the device. */
#pragma once

#include "ocl/model/graph.h"

gboolean ocl_fold_is_possible (
    const OclOperation *operation, OclTensor *const *inputs, guint n_inputs);

/* How many values folding reads, beyond a few for each that it writes. */
guint64 ocl_fold_count_reads (
    const OclOperation *operation, OclTensor *const *inputs, const OclShape *shape);

/* Whether @tensor is a constant that holds one @value throughout. */
gboolean ocl_fold_is_uniform (const OclTensor *tensor, gfloat *value);

/* Fills @output, of the @shape that ocl_operation_infer_shape() gave. */
void ocl_fold (const OclOperation *operation, OclTensor *const *inputs, guint n_inputs,
    const OclShape *shape, gfloat *output);

/* The element of the constant @tensor that broadcasting puts at offset @index of @shape. */
gfloat ocl_fold_read_broadcast (const OclTensor *tensor, const OclShape *shape, gsize index);
