/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution's weights on their way to the device: split to fit, folded, packed and uploaded. */
#pragma once

#include "ocl/net/plan.h"

/* The OclPlanStep of @steps, with each convolution that is too large for one buffer in parts. */
GArray *ocl_weights_split (const GArray *steps, const OclNetTarget *target);

/* The bytes that the weights of @steps will take on the device. */
guint64 ocl_weights_get_total_size (const GArray *steps, const OclNetTarget *target);

/* Host memory that one upload after another works in. Start it zeroed. */
typedef struct
{
  gpointer data;
  gsize size;
} OclWeightsWorkspace;

void ocl_weights_workspace_clear (OclWeightsWorkspace *workspace);

/* As ocl_step_pack_plain() writes them, or NULL if memory is short. */
GBytes *ocl_weights_pack_plain (const OclPlanStep *conv);

OclBuffer *ocl_weights_upload (const OclPlanStep *conv, const OclNetTarget *target,
    OclAccount *account, OclWeightsWorkspace *workspace, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclWeightsWorkspace, ocl_weights_workspace_clear)
