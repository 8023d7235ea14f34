/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/command.h"

#include "ocl/base/error.h"
#include "ocl/runtime/buffer-private.h"
#include "ocl/runtime/kernel-private.h"

/* Native kernels read an argument in place, and a struct may hold vectors of four floats. */
#define VALUE_ALIGNMENT 16

static gboolean
check_side (OclContext *context, const gchar *role, OclBuffer *buffer, gsize offset, gsize size,
    GError **error)
{
  g_autofree gchar *fault = ocl_buffer_find_fault (buffer, context, offset, size);

  if (fault != NULL)
    g_set_error (error, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH, "The %s %s.", role, fault);
  return fault == NULL;
}

gboolean
ocl_command_init_transfer (
    OclCommand *command, OclContext *context, const OclTransfer *transfer, GError **error)
{
  gboolean is_copy = transfer->kind == OCL_COMMAND_COPY;

  *command = (OclCommand){ transfer->kind, .to_offset = transfer->to_offset,
    .from_offset = transfer->from_offset, .size = transfer->size, .to_data = transfer->to_data,
    .from_data = transfer->from_data };

  if (transfer->kind != OCL_COMMAND_READ) {
    if (!check_side (context, is_copy ? "target of a copy" : "target of a write", transfer->to,
            transfer->to_offset, transfer->size, error))
      return FALSE;
    command->to = transfer->to->memory;
  }
  if (transfer->kind != OCL_COMMAND_WRITE) {
    if (!check_side (context, is_copy ? "source of a copy" : "source of a read", transfer->from,
            transfer->from_offset, transfer->size, error))
      return FALSE;
    command->from = transfer->from->memory;
  }
  return TRUE;
}

static gsize
get_value_size (const OclArg *arg)
{
  return arg->type == OCL_ARG_BUFFER ? sizeof (OclMemory *) : arg->size;
}

static gchar *
find_argument_fault (OclContext *context, const OclParameter *parameter, const OclArg *arg)
{
  static const gchar *const types[] = {
    [OCL_ARG_BUFFER] = "a buffer",
    [OCL_ARG_INT] = "an int",
    [OCL_ARG_UINT] = "a uint",
    [OCL_ARG_FLOAT] = "a float",
    [OCL_ARG_STRUCT] = "a struct",
  };

  if (arg->type != parameter->type)
    return g_strdup_printf ("must be %s, not %s", types[parameter->type], types[arg->type]);
  if (arg->type == OCL_ARG_BUFFER)
    return ocl_buffer_find_fault (arg->buffer, context, 0, arg->size);
  return NULL;
}

static gchar *
find_launch_fault (
    OclContext *context, const OclKernel *kernel, OclRange range, const OclArg *args, guint n_args)
{
  const OclSignature *signature = kernel->signature;
  gsize bytes = 0;

  if (kernel->context != context)
    return g_strdup ("it belongs to another context");
  if (n_args != signature->n_parameters) {
    return g_strdup_printf ("it takes %u arguments and got %u", signature->n_parameters, n_args);
  }
  if (MAX (range.x, MAX (range.y, range.z)) > G_MAXINT32)
    return g_strdup ("its range does not fit in an int");

  for (guint i = 0; i < n_args; i++) {
    const OclArg *arg = &args[i];
    g_autofree gchar *fault = find_argument_fault (context, &signature->parameters[i], arg);
    if (fault != NULL)
      return g_strdup_printf ("argument '%s' %s", signature->parameters[i].name, fault);
    bytes += get_value_size (arg);
  }
  if (bytes > context->device->max_argument_bytes) {
    return g_strdup_printf ("its arguments take %" G_GSIZE_FORMAT " bytes, and the device allows "
                            "%" G_GSIZE_FORMAT,
        bytes, context->device->max_argument_bytes);
  }
  return NULL;
}

static gsize
align (gsize size)
{
  return (size + VALUE_ALIGNMENT - 1) / VALUE_ALIGNMENT * VALUE_ALIGNMENT;
}

/* One block holds the values, and then their bytes. */
static OclValue *
copy_values (const OclArg *args, guint n_args)
{
  gsize head = align (n_args * sizeof (OclValue)), size = head;

  if (n_args == 0)
    return NULL;
  for (guint i = 0; i < n_args; i++)
    size += align (get_value_size (&args[i]));

  OclValue *values = g_malloc (size);
  guint8 *bytes = (guint8 *) values + head;

  for (guint i = 0; i < n_args; i++) {
    const OclArg *arg = &args[i];
    gconstpointer data = &arg->u;

    if (arg->type == OCL_ARG_BUFFER)
      data = &arg->buffer->memory;
    else if (arg->type == OCL_ARG_STRUCT)
      data = arg->data;
    values[i] = (OclValue){ bytes, get_value_size (arg) };
    memcpy (bytes, data, values[i].size);
    bytes += align (values[i].size);
  }
  return values;
}

gboolean
ocl_command_init_launch (OclCommand *command, OclContext *context, const OclKernel *kernel,
    OclRange range, const OclArg *args, guint n_args, GError **error)
{
  g_autofree gchar *fault = kernel != NULL
      ? find_launch_fault (context, kernel, range, args, n_args)
      : g_strdup ("it is unset");

  if (fault != NULL || kernel == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH, "Kernel '%s' was not launched: %s.",
        kernel != NULL ? kernel->signature->name : "?", fault);
    return FALSE;
  }

  *command = (OclCommand){ OCL_COMMAND_LAUNCH,
    .launch = { .entry = kernel->entry,
        .range = { range.x, MAX (range.y, 1), MAX (range.z, 1) },
        .n_args = n_args,
        .args = copy_values (args, n_args),
        .changed = OCL_ALL_ARGUMENTS } };
  ocl_kernel_choose_group (kernel, command->launch.range, command->launch.group);
  return TRUE;
}

void
ocl_command_clear (OclCommand *command)
{
  g_clear_pointer (&command->launch.args, g_free);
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
