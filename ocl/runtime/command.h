/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks a transfer or a launch as a stream is given it, and makes the backend's command of it. */
#pragma once

#include "ocl/runtime/argument.h"
#include "ocl/runtime/backend.h"
#include "ocl/runtime/kernel.h"

/* A write has @from_data in place of @from, and a read has @to_data in place of @to. */
typedef struct
{
  OclCommandKind kind;
  OclBuffer *to, *from;
  gsize to_offset, from_offset, size;
  gpointer to_data;
  gconstpointer from_data;
} OclTransfer;

/* Both fail with OCL_ERROR_INVALID_LAUNCH, and take no references. A launch gets the kernel's own
 * entry and a copy of @args. */
gboolean ocl_command_init_transfer (
    OclCommand *command, OclContext *context, const OclTransfer *transfer, GError **error);
gboolean ocl_command_init_launch (OclCommand *command, OclContext *context, const OclKernel *kernel,
    OclRange range, const OclArg *args, guint n_args, GError **error);
void ocl_command_clear (OclCommand *command);

/* Adds @next to @command, if both are writes and the one goes on where the other ends. */
gboolean ocl_command_extend (OclCommand *command, const OclCommand *next);
