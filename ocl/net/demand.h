/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the rest of a graph asks of each tensor, which the planner knows before it places one. */
#pragma once

#include "ocl/model/graph.h"

typedef struct
{
  gboolean needs_float;
  gboolean is_index; /* it may hold whole numbers that must stay exact */
  gboolean reaches_output; /* it is an output, or one is a view of it */
  /* The concatenation that it should be written straight into, and where along its axis. */
  const OclNode *home;
  gint home_start;
  gint spare_channels; /* of a concatenation, for a part that reaches past its end */
} OclDemand;

/* One for each tensor of @graph, by id. @layers are ocl_fuse()'s, and @half is whether the other
 * tensors are stored as half. Free with g_free(). */
OclDemand *ocl_demands_find (const OclGraph *graph, const GPtrArray *layers, gboolean half);
