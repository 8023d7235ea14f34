/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small patches of a fixed camera's scene, by which its pose is made exact.
 *
 * Flow finds the pose to a few tenths of a pixel. The patches then compare pixels at full size, and
 * make use of plain edges too. Each is replaced on its own once it stops matching, while the others
 * hold the pose; so the scene can change wholly without a drift. */
#pragma once

#include "ocl/image/picture.h"
#include "ocl/warp/mesh-warp.h"

typedef struct _OclLandmarks OclLandmarks;

OclLandmarks *ocl_landmarks_new (OclVector extent);
void ocl_landmarks_free (OclLandmarks *landmarks);

/* Takes all patches from @picture, whose pose is the identity. */
void ocl_landmarks_restart (OclLandmarks *landmarks, const OclPicture *picture);

/* Corrects @pose, which maps that first picture to @picture, @seconds after the last one. */
void ocl_landmarks_refine (
    OclLandmarks *landmarks, const OclPicture *picture, OclMeshWarp *pose, gdouble seconds);
