/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One run of a loaded graph on a device. */
#pragma once

#include "ocl/net/net.h"

/* Takes @graph. Returns its output for the row-major @input, to be freed with g_free(). */
gfloat *test_run_graph (OclContext *context, OclGraph *graph, const gfloat *input, GError **error);

/* Writes @batch row-major items to where a runner wants them. */
gboolean test_write_net_input (
    const OclNetInput *input, const gfloat *values, guint batch, GError **error);
