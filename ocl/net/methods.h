/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one place where kernels are chosen. Each family has a NULL-terminated table of methods, best
 * first; a step takes the first that accepts it, and the portable table accepts everything. */
#pragma once

#include "ocl/net/step.h"

extern const OclMethod *const ocl_portable_methods[];
extern const OclMethod *const ocl_cpu_methods[];
extern const OclMethod *const ocl_gpu_methods[];

/* Rows of the portable table */
extern const OclMethod ocl_portable_gather, ocl_portable_scatter, ocl_portable_top_k,
    ocl_portable_cumsum, ocl_portable_layer_norm, ocl_portable_attention;

const OclMethod *ocl_method_choose (const OclStep *step, const OclNetTarget *target);
