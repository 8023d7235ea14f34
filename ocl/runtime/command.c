/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/command.h"

#include "ocl/runtime/buffer-private.h"
#include "ocl/base/error.h"
#include "ocl/runtime/kernel-private.h"

/* One block holds the command, then its arguments, then the bytes of those that are structs. */
OclCommand *
ocl_command_copy (const OclCommand *command)
{
  const OclLaunch *launch = &command->launch;
  gsize size = sizeof (OclCommand) + launch->n_args * sizeof (OclArg);

  for (guint i = 0; i < launch->n_args; i++)
    size += launch->args[i].type == OCL_ARG_STRUCT ? launch->args[i].size : 0;

  OclCommand *copy = g_malloc (size);
  OclArg *args = (OclArg *) (copy + 1);
  guint8 *bytes = (guint8 *) (args + launch->n_args);

  *copy = *command;
  copy->launch.args = args;
  for (guint i = 0; i < launch->n_args; i++) {
    args[i] = launch->args[i];
    if (args[i].type == OCL_ARG_STRUCT) {
      args[i].data = memcpy (bytes, args[i].data, args[i].size);
      bytes += args[i].size;
    }
  }
  if (copy->kernel != NULL)
    ocl_kernel_hold (copy->kernel);
  return copy;
}

void
ocl_command_free (OclCommand *command)
{
  ocl_kernel_free (command->kernel);
  g_free (command);
}

gboolean
ocl_command_extend (OclCommand *command, const OclCommand *next)
{
  if (command->kind != OCL_COMMAND_WRITE || next->kind != OCL_COMMAND_WRITE ||
      next->to != command->to || next->to_offset != command->to_offset + command->size ||
      next->from_data != (const guint8 *) command->from_data + command->size)
    return FALSE;
  command->size += next->size;
  return TRUE;
}

/* Queues a launch, with ever smaller groups while the device refuses them. */
static gboolean
issue_launch (const OclCommand *command, OclContext *context, OclQueue *queue, GError **error)
{
  OclMemory *memories[OCL_MAX_PARAMETERS] = { NULL };
  OclKernel *kernel = command->kernel;
  OclLaunch launch = command->launch;

  launch.memories = memories;
  for (guint i = 0; i < launch.n_args; i++) {
    if (launch.args[i].type == OCL_ARG_BUFFER)
      memories[i] = launch.args[i].buffer->memory;
  }
  for (;;) {
    GError *failure = NULL;

    ocl_kernel_choose_group (kernel, launch.range, launch.group);
    if (context->backend->launch (queue, kernel->entry, &launch, &failure))
      return TRUE;
    if (failure->code != OCL_ERROR_KERNEL || !ocl_kernel_shrink_group (kernel, launch.group)) {
      ocl_kernel_report (context, kernel->source, kernel->signature->name, failure, error);
      return FALSE;
    }
    g_error_free (failure);
  }
}

gboolean
ocl_command_issue (const OclCommand *command, OclContext *context, OclQueue *queue, GError **error)
{
  const OclBackend *backend = context->backend;
  GError *failure = NULL;

  switch (command->kind) {
    case OCL_COMMAND_WRITE:
      backend->write (queue, command->to->memory, command->to_offset, command->from_data,
          command->size, &failure);
      break;
    case OCL_COMMAND_READ:
      backend->read (queue, command->from->memory, command->from_offset, command->to_data,
          command->size, &failure);
      break;
    case OCL_COMMAND_COPY:
      backend->copy (queue, command->to->memory, command->to_offset, command->from->memory,
          command->from_offset, command->size, &failure);
      break;
    case OCL_COMMAND_LAUNCH:
      return issue_launch (command, context, queue, error);
  }
  if (failure == NULL)
    return TRUE;
  ocl_context_report (context, failure, error);
  return FALSE;
}

const gchar *
ocl_command_get_name (const OclCommand *command)
{
  static const gchar *const transfers[] = {
    [OCL_COMMAND_WRITE] = "write",
    [OCL_COMMAND_READ] = "read",
    [OCL_COMMAND_COPY] = "copy",
  };

  return command->kernel != NULL ? command->kernel->signature->name : transfers[command->kind];
}
