/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One run of a loaded graph on a device. */
#pragma once

#include "ocl/net/runner.h"

/* Takes @graph. Returns its first output, to be freed with g_free(), for the row-major @input and
 * zeros in any further inputs. */
gfloat *test_run_graph (OclContext *context, OclGraph *graph, const gfloat *input, GError **error);

/* Writes @batch row-major items to where a runner wants them. */
gboolean test_write_net_input (
    const OclNetTensor *input, const gfloat *values, guint batch, GError **error);

/* Reads @batch items from where a runner left them, as row-major. Free with g_free(). */
gfloat *test_read_net_output (const OclNetTensor *output, guint batch, GError **error);
