/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a graph into one that computes the same in fewer passes over memory, by finding the layers
 * that exporters and readers spell out as many small operations. */
#pragma once

#include "ocl/model/graph.h"

/* @graph must be pruned, and is so afterwards. With @launches_are_dear, as on a GPU, layers are
 * also joined where that only saves a launch. A rewrite that would pass a limit is left out. */
void ocl_rewrite (OclGraph *graph, gboolean launches_are_dear);
