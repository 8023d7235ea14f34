/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution's constants, laid out as NetGemm and each design's kernel describe. The layout
 * is the same for all of a design's tiles. */
#pragma once

#include "ocl/net/gpu/tile.h"

guint64 ocl_gemm_get_packed_size (const OclStep *step, OclDesign design);

/* @packed is zeroed. */
void ocl_gemm_pack (
    const OclStep *step, OclDesign design, const OclConvWeights *from, gpointer packed);

/* The nearest IEEE half, with ties to even. */
guint16 ocl_half_from_float (gfloat value);
