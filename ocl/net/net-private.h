/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What those who run a net need to know of it. */
#pragma once

#include "ocl/net/memory.h"
#include "ocl/net/net.h"

struct _OclNet
{
  OclAccount *account;
  OclNetTarget target;
  OclPlan *plan; /* its steps' host constants are gone */
  OclMemoryPlan *memory;
  const OclMethod **methods; /* for each step */
  OclBuffer **weights; /* for each step, or NULL */
  OclBuffer **constants; /* for each block, or NULL */
  gboolean gains_from_batches; /* its launches cost more than a wait for other streams */
};

static inline const OclStep *
ocl_net_get_step (const OclNet *net, guint index)
{
  return &g_array_index (net->plan->steps, OclPlanStep, index).step;
}
