/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plan is a graph as steps on views of blocks of memory. It depends on no device. */
#pragma once

#include "ocl/net/plan-types.h"

/* The steps' constants point into @graph and @layers, which are ocl_fuse()'s. With @half, tensors
 * are stored as half, except the inputs, the outputs, what a softmax or a layer norm reads, and
 * what a depthwise layer reads and writes. */
OclPlan *ocl_plan_new (const OclGraph *graph, const GPtrArray *layers, gboolean half);
void ocl_plan_free (OclPlan *plan);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclPlan, ocl_plan_free)
