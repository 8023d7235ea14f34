/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* kernels/warp/texels.h and remap.cl in plain C. Values are the format's own codes. */
#pragma once

#include "ocl/warp/remap.h"

/* Channel @c of a texel of the frame in @data. Outside the plane, its edges are repeated. */
gint reference_texel_load (const guint8 *data, const OclTexelPlane *plane, gint c, gint x, gint y);

/* The same between texels, by Catmull-Rom. */
gdouble reference_texel_filter (
    const guint8 *data, const OclTexelPlane *plane, gint c, gdouble x, gdouble y);

/* That, held within the range of the codes. */
gdouble reference_texel_sample (
    const guint8 *data, const OclTexelPlane *plane, gint c, gdouble x, gdouble y);

/* The largest difference between the frame in @result and the one in @data bent along @mesh. */
gdouble reference_remap_get_error (const guint8 *data, const OclTexelFrame *source,
    const guint8 *result, const OclTexelFrame *target, const OclMesh *mesh);
