/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A graph's meaning in plain C: row-major floats between nodes, doubles inside them. */
#pragma once

#include "ocl/model/graph.h"

/* Computes one node from the values of its inputs, constants included. */
void reference_net_run_node (const OclNode *node, const gfloat *const *inputs, gfloat *output);

/* The values of each of the graph's outputs, given those of each of its @inputs. */
GPtrArray *reference_net_run_outputs (const OclGraph *graph, const gfloat *const *inputs);

/* The first output of a graph with one input. Free with g_free(). */
gfloat *reference_net_run (const OclGraph *graph, const gfloat *input);
