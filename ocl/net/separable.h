/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins a depthwise convolution and the pointwise one after it into one step. */
#pragma once

#include "ocl/net/plan.h"

/* Does so wherever @target has a method for the pair. */
void ocl_plan_join_separable (OclPlan *plan, const OclNetTarget *target);
