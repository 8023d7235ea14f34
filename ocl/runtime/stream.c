/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/stream.h"

#include "ocl/base/error.h"
#include "ocl/base/log.h"
#include "ocl/runtime/command-list-private.h"
#include "ocl/runtime/context-private.h"

/* Some commands of a list, which wait for the dispatcher. */
typedef struct
{
  OclCommandList *list;
  guint first, end;
} Span;

struct _OclStream
{
  OclContext *context; /* held by @account */
  OclAccount *account;
  OclQueue *queue;
  GError *failure;
  OclProfile *profile; /* NULL unless profiling */
  GArray *times;

  /* What the unfinished commands use */
  OclCommandList *direct; /* the commands that were queued one by one */
  GPtrArray *replayed; /* OclCommandList */
  GPtrArray *bound; /* OclBuffer */

  void (*meanwhile) (gpointer);
  gpointer meanwhile_data;

  OclCommandList *recording;
  GError *recording_failure;

  /* From the first command to the flush or the finish, on a context with a dispatcher */
  gboolean has_entered;
  gboolean defers;
  GArray *backlog; /* Span */
  gboolean is_dispatched; /* the dispatcher queued the last commands, and they are unfinished */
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
  stream->direct = ocl_command_list_new_transient (context);
  stream->replayed = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_command_list_unref);
  stream->bound = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  stream->backlog = g_array_new (FALSE, FALSE, sizeof (Span));
  stream->times = g_array_new (FALSE, FALSE, sizeof (guint64));
  stream->profile = profile ? ocl_profile_new () : NULL;
  return stream;
}

void
ocl_stream_free (OclStream *stream)
{
  if (stream == NULL || ocl_context_is_inherited (stream->context))
    return;
  ocl_stream_finish (stream, NULL);
  stream->context->backend->queue_free (stream->queue);
  g_clear_pointer (&stream->profile, ocl_profile_free);
  g_array_unref (stream->times);
  g_array_unref (stream->backlog);
  g_clear_error (&stream->recording_failure);
  ocl_command_list_unref (stream->recording);
  g_ptr_array_unref (stream->bound);
  g_ptr_array_unref (stream->replayed);
  ocl_command_list_unref (stream->direct);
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

static void
issue (OclStream *stream, const Span *span)
{
  ocl_command_list_issue (
      span->list, span->first, span->end, stream->queue, stream->profile, &stream->failure);
}

static void
issue_backlog (gpointer data)
{
  OclStream *stream = data;

  for (guint i = 0; i < stream->backlog->len && is_sound (stream); i++)
    issue (stream, &g_array_index (stream->backlog, Span, i));
  g_array_set_size (stream->backlog, 0);
}

static void
defer (OclStream *stream, const Span *span)
{
  GArray *backlog = stream->backlog;
  Span *last = backlog->len > 0 ? &g_array_index (backlog, Span, backlog->len - 1) : NULL;

  if (last == NULL || last->list != stream->direct || span->list != stream->direct) {
    g_array_append_vals (backlog, span, 1);
    return;
  }
  /* An upload comes in pieces so that it can start early, which is no use once it is put off. */
  ocl_command_list_join_writes (stream->direct);
  last->end = ocl_command_list_get_length (stream->direct);
}

/* Queues the commands of @list from @first on. */
static void
submit (OclStream *stream, OclCommandList *list, guint first)
{
  OclDispatcher *dispatcher = stream->context->dispatcher;
  Span span = { list, first, ocl_command_list_get_length (list) };

  if (span.first == span.end)
    return;
  ocl_account_add_launches (stream->account, ocl_command_list_count_launches (list, first));
  if (dispatcher != NULL && stream->profile == NULL && !stream->has_entered) {
    stream->has_entered = TRUE;
    stream->defers = ocl_dispatcher_enter (dispatcher);
    stream->is_dispatched = FALSE;
  }
  if (stream->defers)
    defer (stream, &span);
  else
    issue (stream, &span);
}

static void
issue_and_seal (gpointer data)
{
  OclStream *stream = data;

  issue_backlog (stream);
  stream->is_dispatched = stream->context->backend->seal != NULL;
  if (stream->is_dispatched)
    stream->context->backend->seal (stream->queue);
}

static void
leave_dispatcher (OclStream *stream)
{
  if (stream->defers)
    ocl_dispatcher_call (stream->context->dispatcher, issue_and_seal, stream);
  if (stream->has_entered)
    ocl_dispatcher_leave (stream->context->dispatcher);
  stream->has_entered = stream->defers = FALSE;
}

static void
add_transfer (OclStream *stream, const OclTransfer *transfer)
{
  guint first = ocl_command_list_get_length (stream->direct);

  if (stream->recording != NULL) {
    if (stream->recording_failure == NULL)
      ocl_command_list_add_transfer (stream->recording, transfer, &stream->recording_failure);
  } else if (is_sound (stream) &&
      ocl_command_list_add_transfer (stream->direct, transfer, &stream->failure)) {
    submit (stream, stream->direct, first);
  }
}

void
ocl_stream_write (
    OclStream *stream, OclBuffer *buffer, gsize offset, gconstpointer data, gsize size)
{
  OclTransfer write = { OCL_COMMAND_WRITE, .to = buffer, .to_offset = offset, .size = size,
    .from_data = data };

  add_transfer (stream, &write);
}

void
ocl_stream_read (OclStream *stream, OclBuffer *buffer, gsize offset, gpointer data, gsize size)
{
  OclTransfer read = { OCL_COMMAND_READ, .from = buffer, .from_offset = offset, .size = size,
    .to_data = data };

  add_transfer (stream, &read);
}

void
ocl_stream_copy (OclStream *stream, OclBuffer *to, gsize to_offset, OclBuffer *from,
    gsize from_offset, gsize size)
{
  add_transfer (stream, &(OclTransfer){ OCL_COMMAND_COPY, to, from, to_offset, from_offset, size });
}

void
ocl_stream_launch (
    OclStream *stream, OclKernel *kernel, OclRange range, const OclArg *args, guint n_args)
{
  guint first = ocl_command_list_get_length (stream->direct);

  if (stream->recording != NULL) {
    if (stream->recording_failure == NULL) {
      ocl_command_list_add_launch (
          stream->recording, kernel, range, args, n_args, &stream->recording_failure);
    }
  } else if (is_sound (stream) &&
      ocl_command_list_add_launch (stream->direct, kernel, range, args, n_args, &stream->failure)) {
    submit (stream, stream->direct, first);
  }
}

/* Fails the recording that is open, because @what cannot be part of one. */
static void
refuse_in_recording (OclStream *stream, const gchar *what)
{
  if (stream->recording_failure == NULL) {
    g_set_error (&stream->recording_failure, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH,
        "A recording cannot contain %s.", what);
  }
}

void
ocl_stream_begin_recording (
    OclStream *stream, const gchar *name, const OclBinding *placeholders, guint n_placeholders)
{
  if (stream->recording != NULL)
    refuse_in_recording (stream, "another recording");
  else
    stream->recording = ocl_command_list_new (stream->context, name, placeholders, n_placeholders);
}

OclCommandList *
ocl_stream_end_recording (OclStream *stream, GError **error)
{
  g_autoptr (OclCommandList) list = g_steal_pointer (&stream->recording);

  if (stream->recording_failure != NULL) {
    g_propagate_error (error, g_steal_pointer (&stream->recording_failure));
    return NULL;
  }
  if (list == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH, "No recording has begun.");
    return NULL;
  }
  ocl_command_list_log (list);
  return g_steal_pointer (&list);
}

static gboolean
is_deferred (const OclStream *stream, const OclCommandList *list)
{
  for (guint i = 0; i < stream->backlog->len; i++) {
    if (g_array_index (stream->backlog, Span, i).list == list)
      return TRUE;
  }
  return FALSE;
}

void
ocl_stream_replay (
    OclStream *stream, OclCommandList *list, const OclBinding *bindings, guint n_bindings)
{
  if (stream->recording != NULL) {
    refuse_in_recording (stream, "a replay");
    return;
  }
  /* Binding changes the list itself, so its last replay must have reached the backend. */
  if (n_bindings > 0 && is_deferred (stream, list))
    ocl_dispatcher_call (stream->context->dispatcher, issue_backlog, stream);
  if (!is_sound (stream))
    return;

  if (list == NULL) {
    g_set_error (&stream->failure, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH,
        "A command list was not replayed: it is unset.");
  } else if (ocl_command_list_bind (
                 list, stream->context, bindings, n_bindings, stream->bound, &stream->failure)) {
    g_ptr_array_add (stream->replayed, ocl_command_list_ref (list));
    submit (stream, list, 0);
  }
}

void
ocl_stream_flush (OclStream *stream)
{
  GError *failure = NULL;

  leave_dispatcher (stream);
  if (is_sound (stream) && !stream->is_dispatched &&
      !stream->context->backend->flush (stream->queue, &failure))
    ocl_context_report (stream->context, failure, &stream->failure);
}

void
ocl_stream_call_meanwhile (OclStream *stream, void (*function) (gpointer), gpointer data)
{
  stream->meanwhile = function;
  stream->meanwhile_data = data;
}

static void
call_meanwhile (OclStream *stream)
{
  void (*function) (gpointer) = stream->meanwhile;

  stream->meanwhile = NULL;
  /* Where streams defer, the others keep the device busy, and one turn at it is cheaper than two.
   */
  if (!stream->defers)
    ocl_stream_flush (stream);
  function (stream->meanwhile_data);
}

static void
finish_queue (gpointer data)
{
  OclStream *stream = data;
  GError *failure = NULL;

  /* A failure of what was queued comes first: it is often why a later command was refused. */
  if (!stream->context->backend->finish (stream->queue, stream->times, &failure)) {
    g_clear_error (&stream->failure);
    ocl_context_report (stream->context, failure, &stream->failure);
  }
}

gboolean
ocl_stream_finish (OclStream *stream, GError **error)
{
  if (ocl_context_is_inherited (stream->context))
    return ocl_context_check (stream->context, error);
  if (stream->meanwhile != NULL)
    call_meanwhile (stream);
  leave_dispatcher (stream);

  if (stream->is_dispatched) {
    stream->context->backend->await (stream->queue);
    ocl_dispatcher_call (stream->context->dispatcher, finish_queue, stream);
    stream->is_dispatched = FALSE;
  } else {
    finish_queue (stream);
  }
  if (stream->profile != NULL)
    ocl_profile_add_times (stream->profile, stream->times);
  ocl_command_list_reset (stream->direct);
  g_ptr_array_set_size (stream->replayed, 0);
  g_ptr_array_set_size (stream->bound, 0);

  if (is_sound (stream))
    return TRUE;
  if (stream->failure->code == OCL_ERROR_INVALID_LAUNCH)
    OCL_WARNING (OCL_LOG_PROGRAM, "%s", stream->failure->message);
  g_propagate_error (error, g_steal_pointer (&stream->failure));
  return FALSE;
}

void
ocl_stream_set_label (OclStream *stream, const gchar *label)
{
  if (stream->profile == NULL)
    return;
  if (stream->recording != NULL)
    ocl_command_list_set_label (stream->recording, label);
  else
    ocl_profile_set_label (stream->profile, label);
}

GArray *
ocl_stream_take_profile (OclStream *stream)
{
  if (stream->profile == NULL)
    return g_array_new (FALSE, FALSE, sizeof (OclProfileEntry));
  return ocl_profile_take (stream->profile);
}
