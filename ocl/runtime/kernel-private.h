/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A kernel as a stream sees it. */
#pragma once

#include "ocl/runtime/context-private.h"
#include "ocl/runtime/kernel.h"

struct _OclKernel
{
  gatomicrefcount ref_count;
  OclContext *context;
  const OclProgramSource *source;
  const OclSignature *signature;
  gchar *defines; /* never NULL */
  OclProgram *program; /* the context's */
  OclEntry *entry; /* for launches that are not recorded */
  OclEntryLimits limits;
  gsize group[3]; /* zeros if the runtime chooses */
  gboolean fixed_group;
};

/* Keeps @kernel for one more ocl_kernel_free(). */
void ocl_kernel_hold (OclKernel *kernel);

/* One more entry for @kernel, which holds arguments of its own. The caller frees it. */
OclEntry *ocl_kernel_new_entry (const OclKernel *kernel, GError **error);

/* The group size for a launch over @range. */
void ocl_kernel_choose_group (const OclKernel *kernel, const gsize range[3], gsize group[3]);

/* The device refused @group. Lowers the kernel's limit below it, if there is anything to lower. */
gboolean ocl_kernel_shrink_group (OclKernel *kernel, const gsize group[3]);

/* Takes the @failure of a backend to build or launch @name of @source, and moves it to @error under
 * the code that ocl_context_recover() goes by. */
void ocl_kernel_report (OclContext *context, const OclProgramSource *source, const gchar *name,
    GError *failure, GError **error);
