/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream's command that has passed its checks, on its way to the backend now or later. */
#pragma once

#include "ocl/runtime/backend.h"

typedef enum
{
  OCL_COMMAND_WRITE,
  OCL_COMMAND_READ,
  OCL_COMMAND_COPY,
  OCL_COMMAND_LAUNCH,
} OclCommandKind;

/* The stream holds the buffers. */
typedef struct
{
  OclCommandKind kind;

  /* Transfers */
  OclBuffer *to, *from;
  gsize to_offset, from_offset, size;
  gpointer to_data;
  gconstpointer from_data;

  /* Launches; the group and the memories are filled in when it is issued */
  OclKernel *kernel;
  OclLaunch launch;
} OclCommand;

/* A copy with its own arguments, that holds its kernel. */
OclCommand *ocl_command_copy (const OclCommand *command);
void ocl_command_free (OclCommand *command);

/* Adds @next to @command, if both are writes and the one goes on where the other ends. */
gboolean ocl_command_extend (OclCommand *command, const OclCommand *next);

/* Hands @command to @queue. A failure has been through ocl_context_report(). */
gboolean ocl_command_issue (
    const OclCommand *command, OclContext *context, OclQueue *queue, GError **error);

/* For profiles. */
const gchar *ocl_command_get_name (const OclCommand *command);
