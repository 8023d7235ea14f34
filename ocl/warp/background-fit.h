/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds how the background moves in a flow field. It remembers which parts of the picture have been
 * background, and so stays with them when something that moves by itself fills most of the view. */
#pragma once

#include "ocl/flow/params.h"
#include "ocl/flow/result.h"
#include "ocl/warp/mesh-warp.h"

typedef struct _OclBackgroundFit OclBackgroundFit;

/* For the results of a flow with @params: either between neighbours and anchored on the current
 * frame, or with one reference for all and anchored on that. */
OclBackgroundFit *ocl_background_fit_new (const OclFlowParams *params);
void ocl_background_fit_free (OclBackgroundFit *background);

/* Forgets earlier frames. */
void ocl_background_fit_reset (OclBackgroundFit *background);

/* Takes over which parts are background from @other, which is for frames of the same size. */
void ocl_background_fit_copy_beliefs (OclBackgroundFit *background, const OclBackgroundFit *other);

/* Sets @motion to the map from the reference to the current frame of @flow, whose status is OK.
 * Returns its support: the share of the picture that surely follows it. */
gdouble ocl_background_fit_update (
    OclBackgroundFit *background, const OclFlowResult *flow, OclMeshWarp *motion);
