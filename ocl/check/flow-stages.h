/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs two levels of flow mode one kernel at a time, and compares each with plain C on the planes
 * that the device had. Later stages mend much of what an earlier one gets wrong on an easy scene,
 * so the final vectors alone would not tell. */
#pragma once

#include "ocl/check/check.h"
#include "ocl/flow/stages.h"

typedef struct
{
  gint patch, grid_size;
  /* Allows ten times the error, and a few values that fall on the other side of a threshold. */
  gboolean is_lenient;
} OclStageCheck;

/* @frames are the source and the target, of one size. @stages are of @family. */
gboolean ocl_check_flow_stages (OclStream *stream, OclFamily family, OclFlowStages *stages,
    const OclFrame frames[2], const OclStageCheck *params, GError **error);
