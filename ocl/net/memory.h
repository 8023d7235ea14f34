/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets blocks whose lifetimes do not overlap share a buffer. */
#pragma once

#include "ocl/net/plan.h"

#define OCL_NO_SLOT G_MAXUINT

typedef struct
{
  guint *slots; /* for each block; OCL_NO_SLOT for constants and unused blocks */
  GArray *sizes; /* for each slot, the gsize bytes of one batch item */
} OclMemoryPlan;

/* Each input keeps its slot to itself, so a run leaves it as it was. */
OclMemoryPlan *ocl_memory_plan_new (const OclPlan *plan);
void ocl_memory_plan_free (OclMemoryPlan *memory);

/* The bytes of all slots, for one batch item. */
guint64 ocl_memory_plan_get_size (const OclMemoryPlan *memory);
