/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/stream.h"

#include "ocl/runtime/buffer-private.h"
#include "ocl/runtime/command.h"
#include "ocl/base/error.h"
#include "ocl/runtime/kernel-private.h"
#include "ocl/runtime/profile.h"

struct _OclStream
{
  OclContext *context; /* held by @account */
  OclAccount *account;
  OclQueue *queue;
  GPtrArray *held; /* the buffers of unfinished commands */
  GError *failure;
  OclProfile *profile; /* NULL unless profiling */
  GArray *times;

  /* From the first command to the finish, on a context with a dispatcher */
  gboolean has_entered;
  gboolean defers;
  GPtrArray *backlog; /* OclCommand */
};

OclStream *
ocl_stream_new (OclContext *context, const gchar *owner, OclStreamFlags flags, GError **error)
{
  gboolean profile = (flags & OCL_STREAM_PROFILE) != 0;
  GError *failure = NULL;

  if (!ocl_context_check (context, error))
    return NULL;

  OclQueue *queue = context->backend->queue_new (context->session, profile, &failure);
  if (queue == NULL) {
    ocl_context_report (context, failure, error);
    return NULL;
  }

  OclStream *stream = g_new0 (OclStream, 1);
  stream->context = context;
  stream->account = ocl_account_new (context, owner);
  stream->queue = queue;
  stream->held = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  stream->backlog = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_command_free);
  stream->times = g_array_new (FALSE, FALSE, sizeof (guint64));
  stream->profile = profile ? ocl_profile_new () : NULL;
  return stream;
}

void
ocl_stream_free (OclStream *stream)
{
  if (stream == NULL)
    return;
  ocl_stream_finish (stream, NULL);
  stream->context->backend->queue_free (stream->queue);
  g_clear_pointer (&stream->profile, ocl_profile_free);
  g_array_unref (stream->times);
  g_ptr_array_unref (stream->backlog);
  g_ptr_array_unref (stream->held);
  ocl_account_unref (stream->account);
  g_free (stream);
}

OclContext *
ocl_stream_get_context (OclStream *stream)
{
  return stream->context;
}

OclAccount *
ocl_stream_get_account (OclStream *stream)
{
  return stream->account;
}

static gboolean
is_sound (OclStream *stream)
{
  return stream->failure == NULL && ocl_context_check (stream->context, &stream->failure);
}

/* Checks one side of a transfer and holds its buffer. FALSE if there is nothing to queue. */
static gboolean
begin_transfer (OclStream *stream, const gchar *role, OclBuffer *buffer, gsize offset, gsize size)
{
  if (!is_sound (stream))
    return FALSE;

  g_autofree gchar *fault = ocl_buffer_find_fault (buffer, stream->context, offset, size);
  if (fault != NULL) {
    g_set_error (&stream->failure, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH, "The %s %s.", role, fault);
    return FALSE;
  }
  g_ptr_array_add (stream->held, ocl_buffer_ref (buffer));
  return size > 0;
}

static void
issue (OclStream *stream, const OclCommand *command)
{
  if (ocl_command_issue (command, stream->context, stream->queue, &stream->failure) &&
      stream->profile != NULL)
    ocl_profile_add_command (stream->profile, ocl_command_get_name (command));
}

static void
issue_backlog (gpointer data)
{
  OclStream *stream = data;

  for (guint i = 0; i < stream->backlog->len && is_sound (stream); i++)
    issue (stream, stream->backlog->pdata[i]);
}

/* An upload comes in pieces so that it can start early, which is no use once it is put off. */
static void
defer (OclStream *stream, const OclCommand *command)
{
  GPtrArray *backlog = stream->backlog;

  if (backlog->len == 0 || !ocl_command_extend (backlog->pdata[backlog->len - 1], command))
    g_ptr_array_add (backlog, ocl_command_copy (command));
}

static void
submit (OclStream *stream, const OclCommand *command)
{
  OclDispatcher *dispatcher = stream->context->dispatcher;

  if (dispatcher != NULL && stream->profile == NULL && !stream->has_entered) {
    stream->has_entered = TRUE;
    stream->defers = ocl_dispatcher_enter (dispatcher);
  }
  if (stream->defers)
    defer (stream, command);
  else
    issue (stream, command);
}

static void
leave_dispatcher (OclStream *stream)
{
  if (stream->defers)
    ocl_dispatcher_call (stream->context->dispatcher, issue_backlog, stream);
  if (stream->has_entered)
    ocl_dispatcher_leave (stream->context->dispatcher);
  g_ptr_array_set_size (stream->backlog, 0);
  stream->has_entered = stream->defers = FALSE;
}

void
ocl_stream_write (
    OclStream *stream, OclBuffer *buffer, gsize offset, gconstpointer data, gsize size)
{
  OclCommand write = { OCL_COMMAND_WRITE, .to = buffer, .to_offset = offset, .size = size,
    .from_data = data };

  if (begin_transfer (stream, "target of a write", buffer, offset, size))
    submit (stream, &write);
}

void
ocl_stream_read (OclStream *stream, OclBuffer *buffer, gsize offset, gpointer data, gsize size)
{
  OclCommand read = { OCL_COMMAND_READ, .from = buffer, .from_offset = offset, .size = size,
    .to_data = data };

  if (begin_transfer (stream, "source of a read", buffer, offset, size))
    submit (stream, &read);
}

void
ocl_stream_copy (OclStream *stream, OclBuffer *to, gsize to_offset, OclBuffer *from,
    gsize from_offset, gsize size)
{
  OclCommand copy = { OCL_COMMAND_COPY, to, from, to_offset, from_offset, size };

  if (begin_transfer (stream, "target of a copy", to, to_offset, size) &&
      begin_transfer (stream, "source of a copy", from, from_offset, size))
    submit (stream, &copy);
}

static gchar *
find_argument_fault (OclStream *stream, const OclParameter *parameter, const OclArg *arg)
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
    return ocl_buffer_find_fault (arg->buffer, stream->context, 0, arg->size);
  return NULL;
}

static gchar *
find_launch_fault (OclStream *stream, const OclKernel *kernel, const OclLaunch *launch)
{
  const OclSignature *signature = kernel->signature;
  gsize bytes = 0;

  if (kernel->context != stream->context)
    return g_strdup ("it belongs to another context");
  if (launch->n_args != signature->n_parameters) {
    return g_strdup_printf (
        "it takes %u arguments and got %u", signature->n_parameters, launch->n_args);
  }
  if (MAX (launch->range[0], MAX (launch->range[1], launch->range[2])) > G_MAXINT32)
    return g_strdup ("its range does not fit in an int");

  for (guint i = 0; i < launch->n_args; i++) {
    const OclArg *arg = &launch->args[i];
    g_autofree gchar *fault = find_argument_fault (stream, &signature->parameters[i], arg);
    if (fault != NULL)
      return g_strdup_printf ("argument '%s' %s", signature->parameters[i].name, fault);
    bytes += arg->type == OCL_ARG_BUFFER ? sizeof (gpointer) : arg->size;
  }
  if (bytes > stream->context->device->max_argument_bytes) {
    return g_strdup_printf ("its arguments take %" G_GSIZE_FORMAT " bytes, and the device allows "
                            "%" G_GSIZE_FORMAT,
        bytes, stream->context->device->max_argument_bytes);
  }
  return NULL;
}

void
ocl_stream_launch (
    OclStream *stream, OclKernel *kernel, OclRange range, const OclArg *args, guint n_args)
{
  OclLaunch launch = {
    .range = { range.x, MAX (range.y, 1), MAX (range.z, 1) },
    .n_args = n_args,
    .args = args,
  };

  if (!is_sound (stream))
    return;

  g_autofree gchar *fault =
      kernel != NULL ? find_launch_fault (stream, kernel, &launch) : g_strdup ("it is unset");
  if (fault != NULL || kernel == NULL) {
    g_set_error (&stream->failure, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH,
        "Kernel '%s' was not launched: %s.", kernel != NULL ? kernel->signature->name : "?", fault);
    return;
  }
  if (range.x == 0)
    return;

  for (guint i = 0; i < n_args; i++) {
    if (args[i].type == OCL_ARG_BUFFER)
      g_ptr_array_add (stream->held, ocl_buffer_ref (args[i].buffer));
  }
  submit (stream, &(OclCommand){ OCL_COMMAND_LAUNCH, .kernel = kernel, .launch = launch });
}

gboolean
ocl_stream_finish (OclStream *stream, GError **error)
{
  GError *failure = NULL;

  leave_dispatcher (stream);

  /* A failure of what was queued comes first: it is often why a later command was refused. */
  if (!stream->context->backend->finish (stream->queue, stream->times, &failure)) {
    g_clear_error (&stream->failure);
    ocl_context_report (stream->context, failure, &stream->failure);
  }
  if (stream->profile != NULL)
    ocl_profile_add_times (stream->profile, stream->times);
  g_ptr_array_set_size (stream->held, 0);

  if (is_sound (stream))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&stream->failure));
  return FALSE;
}

void
ocl_stream_set_label (OclStream *stream, const gchar *label)
{
  if (stream->profile != NULL)
    ocl_profile_set_label (stream->profile, label);
}

GArray *
ocl_stream_take_profile (OclStream *stream)
{
  if (stream->profile == NULL)
    return g_array_new (FALSE, FALSE, sizeof (OclProfileEntry));
  return ocl_profile_take (stream->profile);
}
