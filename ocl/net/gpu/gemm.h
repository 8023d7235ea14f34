/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolution with a given tile. The methods choose one; tests and benchmarks go through them all.
 */
#pragma once

#include "ocl/net/gpu/tile.h"

/* Fills @desc, and returns its defines. Free with g_free(). Tensor cores are emulated where @device
 * has none. */
gchar *ocl_gemm_describe (
    const OclStep *step, const OclDevice *device, const OclTile *tile, OclKernelDesc *desc);

/* @kernel is the one described for @tile, and @task's weights are packed for its design. */
void ocl_gemm_launch (const OclTask *task, const OclTile *tile, OclKernel *kernel, guint batch);
