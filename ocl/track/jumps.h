/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mends the grid where a small thing has jumped further than flow follows, as a walker does at one
 * or two frames a second. It takes a still camera: the thing is what differs from both the last
 * frame and the oldest, and its vector leads to the most similar place that has been left. A thing
 * that has grown or shrunk by too much for the flow is mended likewise. */
#pragma once

#include "ocl/track/luma-history.h"

typedef struct _OclJumps OclJumps;

OclJumps *ocl_jumps_new (void);
void ocl_jumps_free (OclJumps *self);

/* Does nothing at frame rates at which flow keeps up. Things have at least @min_blocks. */
void ocl_jumps_mend (
    OclJumps *self, OclMotionGrid *grid, const OclLumaHistory *luma, guint min_blocks);
