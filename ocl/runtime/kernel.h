/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernels. A program is a .cl file under kernels/, embedded at build time; kernels/dialect.h gives
 * the rules that it follows. Programs are built once per context and cached on disk. A kernel
 * object holds arguments, so it belongs to one stream. */
#pragma once

#include "ocl/runtime/context.h"

typedef struct _OclKernel OclKernel;

typedef struct
{
  const gchar *program; /* the path under kernels/ without `.cl`, such as "net/conv.cpu" */
  const gchar *name;
  const gchar *defines; /* `-D` options, for GPU programs only; may be NULL */
  /* The group size wanted; zeros leave the choice to the runtime, which takes one work-item per
   * group on a CPU. If the device refuses it, the runtime tries smaller ones, unless it is fixed.
   */
  guint group[3];
  gboolean fixed_group; /* the kernel relies on @group, as tiled kernels do */
} OclKernelDesc;

OclKernel *ocl_kernel_new (OclContext *context, const OclKernelDesc *desc, GError **error);
void ocl_kernel_free (OclKernel *kernel);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclKernel, ocl_kernel_free)
