/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pyramid's levels in plain C, from the luma planes that the device had. */
#pragma once

#include "ocl/check/reference/flow.h"

/* Pixel (@x, @y), in 0...255, of the level after the one whose @luma this is. */
gdouble reference_pyramid_halve (const guint16 *luma, OclPlane plane, gint x, gint y);

/* How far the worst of a level's @features is from what its @luma gives. Rounding and the rough
 * root leave under 0.75. */
gdouble reference_pyramid_get_feature_error (
    const guint16 *luma, OclPlane plane, const guint16 *features, OclFeaturePlane feature_plane);
