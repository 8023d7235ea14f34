/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells a scene cut from motion, by how much of a coarse level could be matched. */
#pragma once

#include "kernels/flow/level.h"

#include <glib.h>

/* @samples is the level's plane of them. Returns 0 for two views of one scene, up to 1 for
 * unrelated pictures. */
gfloat ocl_cut_get_score (const gfloat *samples, OclPlane cells);
