/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/base/fork.h"

static guint generation;

static void
count_fork (void)
{
  generation++;
}

OCL_CALL_IN_FORKED_CHILD (count_fork);

guint
ocl_fork_get_generation (void)
{
  return generation;
}
