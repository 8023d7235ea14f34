#include "ocl/runtime/stream.h"

#include "ocl/runtime/buffer-private.h"
#include "ocl/runtime/error.h"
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
end_transfer (OclStream *stream, const gchar *name, GError *failure)
{
  if (failure != NULL)
    ocl_context_report (stream->context, failure, &stream->failure);
  else if (stream->profile != NULL)
    ocl_profile_add_command (stream->profile, name);
}

void
ocl_stream_write (
    OclStream *stream, OclBuffer *buffer, gsize offset, gconstpointer data, gsize size)
{
  GError *failure = NULL;

  if (!begin_transfer (stream, "target of a write", buffer, offset, size))
    return;
  stream->context->backend->write (stream->queue, buffer->memory, offset, data, size, &failure);
  end_transfer (stream, "write", failure);
}

void
ocl_stream_read (OclStream *stream, OclBuffer *buffer, gsize offset, gpointer data, gsize size)
{
  GError *failure = NULL;

  if (!begin_transfer (stream, "source of a read", buffer, offset, size))
    return;
  stream->context->backend->read (stream->queue, buffer->memory, offset, data, size, &failure);
  end_transfer (stream, "read", failure);
}

void
ocl_stream_copy (OclStream *stream, OclBuffer *to, gsize to_offset, OclBuffer *from,
    gsize from_offset, gsize size)
{
  GError *failure = NULL;

  if (!begin_transfer (stream, "target of a copy", to, to_offset, size) ||
      !begin_transfer (stream, "source of a copy", from, from_offset, size))
    return;
  stream->context->backend->copy (
      stream->queue, to->memory, to_offset, from->memory, from_offset, size, &failure);
  end_transfer (stream, "copy", failure);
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

/* Queues @launch, with ever smaller groups while the device refuses them. */
static gboolean
enqueue (OclStream *stream, OclKernel *kernel, OclLaunch *launch, GError **error)
{
  for (;;) {
    GError *failure = NULL;

    ocl_kernel_choose_group (kernel, launch->range, launch->group);
    if (stream->context->backend->launch (stream->queue, kernel->entry, launch, &failure))
      return TRUE;
    if (failure->code != OCL_ERROR_KERNEL || !ocl_kernel_shrink_group (kernel, launch->group)) {
      ocl_kernel_report (stream->context, kernel->source, kernel->signature->name, failure, error);
      return FALSE;
    }
    g_error_free (failure);
  }
}

void
ocl_stream_launch (
    OclStream *stream, OclKernel *kernel, OclRange range, const OclArg *args, guint n_args)
{
  OclMemory *memories[OCL_MAX_PARAMETERS] = { NULL };
  OclLaunch launch = {
    .range = { range.x, MAX (range.y, 1), MAX (range.z, 1) },
    .n_args = n_args,
    .args = args,
    .memories = memories,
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
    if (args[i].type == OCL_ARG_BUFFER) {
      g_ptr_array_add (stream->held, ocl_buffer_ref (args[i].buffer));
      memories[i] = args[i].buffer->memory;
    }
  }
  if (enqueue (stream, kernel, &launch, &stream->failure) && stream->profile != NULL)
    ocl_profile_add_command (stream->profile, kernel->signature->name);
}

gboolean
ocl_stream_finish (OclStream *stream, GError **error)
{
  GError *failure = NULL;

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
