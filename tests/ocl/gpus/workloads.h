/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Work that, between all of it, asks a GPU for every tuned program. */
#pragma once

#include "ocl/runtime/runtime.h"

/* Plans each workload on @context, and frees it again. Ends the program on failure. */
void test_workloads_plan (OclContext *context);
