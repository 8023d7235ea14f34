/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins adjacent steps of a plan where a device has one kernel for them: a depthwise convolution
 * with the pointwise one before or after it, and a layer norm with the inner product after it. */
#pragma once

#include "ocl/net/plan.h"

void ocl_plan_join_steps (OclPlan *plan, const OclNetTarget *target);
