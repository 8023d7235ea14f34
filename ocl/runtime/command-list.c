/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/command-list-private.h"

#include "ocl/base/error.h"
#include "ocl/base/log.h"
#include "ocl/runtime/bindings.h"
#include "ocl/runtime/kernel-private.h"

/* What goes with a command and is not for the backend. */
typedef struct
{
  OclKernel *kernel; /* NULL for a transfer */
  const gchar *label; /* NULL leaves the profile's as it is */
} Origin;

/* Launches that follow one another, and that the driver replays as one. */
typedef struct
{
  guint first, count;
  OclSequence *sequence;
  gboolean has_failed; /* @sequence is kept even so, as an earlier replay may be running */
} Run;

struct _OclCommandList
{
  OclContext *context;
  gchar *name;
  gboolean is_transient;
  GArray *commands; /* OclCommand */
  GArray *origins; /* one for each command */
  GPtrArray *buffers; /* those that are not bindings */
  OclBindings *bindings;
  GPtrArray *labels; /* the last is in force */
  gboolean was_issued;
  GArray *runs; /* NULL until the second replay */
};

OclCommandList *
ocl_command_list_new (
    OclContext *context, const gchar *name, const OclBinding *placeholders, guint n_placeholders)
{
  OclCommandList *list = g_atomic_rc_box_new0 (OclCommandList);

  list->context = ocl_context_ref (context);
  list->name = g_strdup (name);
  list->commands = g_array_new (FALSE, FALSE, sizeof (OclCommand));
  list->origins = g_array_new (FALSE, FALSE, sizeof (Origin));
  list->buffers = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  list->bindings = ocl_bindings_new (placeholders, n_placeholders);
  list->labels = g_ptr_array_new_with_free_func (g_free);
  return list;
}

OclCommandList *
ocl_command_list_new_transient (OclContext *context)
{
  OclCommandList *list = ocl_command_list_new (context, NULL, NULL, 0);

  list->is_transient = TRUE;
  return list;
}

static OclCommand *
get_command (const OclCommandList *list, guint index)
{
  return &g_array_index (list->commands, OclCommand, index);
}

static const Origin *
get_origin (const OclCommandList *list, guint index)
{
  return &g_array_index (list->origins, Origin, index);
}

static void
truncate_commands (OclCommandList *list, guint length)
{
  for (guint i = length; i < list->commands->len; i++) {
    OclCommand *command = get_command (list, i);

    if (command->kind == OCL_COMMAND_LAUNCH && !list->is_transient)
      list->context->backend->entry_free (command->launch.entry);
    ocl_command_clear (command);
    ocl_kernel_free (get_origin (list, i)->kernel);
  }
  g_array_set_size (list->commands, length);
  g_array_set_size (list->origins, length);
}

void
ocl_command_list_reset (OclCommandList *list)
{
  truncate_commands (list, 0);
  g_ptr_array_set_size (list->buffers, 0);
}

static void
clear_list (gpointer data)
{
  OclCommandList *list = data;

  for (guint i = 0; list->runs != NULL && i < list->runs->len; i++)
    list->context->backend->sequence_free (g_array_index (list->runs, Run, i).sequence);
  g_clear_pointer (&list->runs, g_array_unref);
  truncate_commands (list, 0);
  g_ptr_array_unref (list->labels);
  ocl_bindings_free (list->bindings);
  g_ptr_array_unref (list->buffers);
  g_array_unref (list->origins);
  g_array_unref (list->commands);
  g_free (list->name);
  ocl_context_unref (list->context);
}

OclCommandList *
ocl_command_list_ref (OclCommandList *list)
{
  return g_atomic_rc_box_acquire (list);
}

void
ocl_command_list_unref (OclCommandList *list)
{
  if (list != NULL)
    g_atomic_rc_box_release_full (list, clear_list);
}

guint
ocl_command_list_get_length (const OclCommandList *list)
{
  return list->commands->len;
}

void
ocl_command_list_set_label (OclCommandList *list, const gchar *label)
{
  g_ptr_array_add (list->labels, g_strdup (label != NULL ? label : ""));
}

/* These two are about the command that is appended next. */
static void
use_buffer (OclCommandList *list, gint place, OclBuffer *buffer, gsize reach)
{
  if (!ocl_bindings_note_buffer (list->bindings, list->commands->len, place, buffer, reach))
    g_ptr_array_add (list->buffers, ocl_buffer_ref (buffer));
}

static void
use_memory (OclCommandList *list, gint place, gconstpointer data, gsize size)
{
  ocl_bindings_note_memory (list->bindings, list->commands->len, place, data, size);
}

static void
append (OclCommandList *list, const OclCommand *command, OclKernel *kernel)
{
  GPtrArray *labels = list->labels;
  Origin origin = { kernel, labels->len > 0 ? labels->pdata[labels->len - 1] : NULL };

  g_array_append_vals (list->commands, command, 1);
  g_array_append_val (list->origins, origin);
}

gboolean
ocl_command_list_add_transfer (OclCommandList *list, const OclTransfer *transfer, GError **error)
{
  OclCommand command;

  if (!ocl_command_init_transfer (&command, list->context, transfer, error))
    return FALSE;
  if (transfer->size == 0)
    return TRUE;

  if (transfer->kind == OCL_COMMAND_READ)
    use_memory (list, OCL_PLACE_TO, transfer->to_data, transfer->size);
  else
    use_buffer (list, OCL_PLACE_TO, transfer->to, transfer->to_offset + transfer->size);
  if (transfer->kind == OCL_COMMAND_WRITE)
    use_memory (list, OCL_PLACE_FROM, transfer->from_data, transfer->size);
  else
    use_buffer (list, OCL_PLACE_FROM, transfer->from, transfer->from_offset + transfer->size);
  append (list, &command, NULL);
  return TRUE;
}

gboolean
ocl_command_list_add_launch (OclCommandList *list, OclKernel *kernel, OclRange range,
    const OclArg *args, guint n_args, GError **error)
{
  OclCommand command;

  if (!ocl_command_init_launch (&command, list->context, kernel, range, args, n_args, error))
    return FALSE;
  if (range.x > 0 && !list->is_transient)
    command.launch.entry = ocl_kernel_new_entry (kernel, error);
  if (range.x == 0 || command.launch.entry == NULL) {
    ocl_command_clear (&command);
    return range.x == 0;
  }

  for (gint i = 0; i < (gint) n_args; i++) {
    if (args[i].type == OCL_ARG_BUFFER)
      use_buffer (list, i, args[i].buffer, args[i].size);
    else if (args[i].type == OCL_ARG_STRUCT)
      use_memory (list, i, args[i].data, args[i].size);
  }
  ocl_kernel_hold (kernel);
  append (list, &command, kernel);
  return TRUE;
}

void
ocl_command_list_join_writes (OclCommandList *list)
{
  guint last = list->commands->len - 1;

  if (ocl_command_extend (get_command (list, last - 1), get_command (list, last)))
    truncate_commands (list, last);
}

static const gchar *
get_command_name (const OclCommandList *list, guint index)
{
  static const gchar *const transfers[] = {
    [OCL_COMMAND_WRITE] = "write",
    [OCL_COMMAND_READ] = "read",
    [OCL_COMMAND_COPY] = "copy",
  };
  const OclKernel *kernel = get_origin (list, index)->kernel;

  return kernel != NULL ? kernel->signature->name : transfers[get_command (list, index)->kind];
}

guint
ocl_command_list_count_launches (const OclCommandList *list, guint first)
{
  guint count = 0;

  for (guint i = first; i < list->commands->len; i++)
    count += get_origin (list, i)->kernel != NULL;
  return count;
}

void
ocl_command_list_log (const OclCommandList *list)
{
  guint n_launches = ocl_command_list_count_launches (list, 0);

  OCL_DEBUG (OCL_LOG_PROGRAM, "recorded '%s': %u launches and %u transfers", list->name, n_launches,
      list->commands->len - n_launches);
}

gboolean
ocl_command_list_bind (OclCommandList *list, OclContext *context, const OclBinding *bindings,
    guint n_bindings, GPtrArray *held, GError **error)
{
  g_autofree gchar *fault = list->context != context
      ? g_strdup ("it belongs to another context")
      : ocl_bindings_apply (list->bindings, context, bindings, n_bindings,
            (OclCommand *) list->commands->data, held);

  if (fault != NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH,
        "The commands of '%s' were not replayed: %s.", list->name, fault);
  }
  return fault == NULL;
}

static void
note_issued (OclCommandList *list, guint index, OclProfile *profile)
{
  const OclKernel *kernel = get_origin (list, index)->kernel;

  get_command (list, index)->launch.changed = 0;
  if (kernel != NULL)
    OCL_LOG (OCL_LOG_PROGRAM, "launched %s:%s", kernel->source->name, kernel->signature->name);
  if (profile == NULL)
    return;
  if (get_origin (list, index)->label != NULL)
    ocl_profile_set_label (profile, get_origin (list, index)->label);
  ocl_profile_add_command (profile, get_command_name (list, index));
}

/* Takes the @failure of a command. Returns whether it is a launch that now has a smaller group to
 * try; it keeps that for later replays. */
static gboolean
handle_refusal (OclCommandList *list, guint index, GError *failure, GError **error)
{
  OclKernel *kernel = get_origin (list, index)->kernel;
  OclLaunch *launch = &get_command (list, index)->launch;

  if (kernel == NULL) {
    ocl_context_report (list->context, failure, error);
    return FALSE;
  }
  gboolean is_refusal = failure->code == OCL_ERROR_KERNEL || failure->code == OCL_ERROR_UNFIT;
  if (!is_refusal || !ocl_kernel_shrink_group (kernel, launch->group)) {
    ocl_kernel_report (list->context, kernel->source, kernel->signature->name, failure, error);
    return FALSE;
  }
  OCL_INFO (OCL_LOG_PROGRAM, "kernel '%s' tries groups of at most %" G_GSIZE_FORMAT " after: %s",
      kernel->signature->name, kernel->limits.max_group_size, failure->message);
  ocl_kernel_choose_group (kernel, launch->range, launch->group);
  g_error_free (failure);
  return TRUE;
}

/* One command, announced and waited for, so that a crash or a hang is known to be its own. */
static guint
enqueue_watched (OclCommandList *list, guint index, OclQueue *queue, GError **error)
{
  OclContext *context = list->context;
  const OclBackend *backend = context->backend;
  const OclKernel *kernel = get_origin (list, index)->kernel;

  if (kernel != NULL)
    context->watch (kernel->source, kernel->defines, kernel->signature->name, context->watch_data);
  return backend->enqueue (queue, get_command (list, index), 1, error) == 1 &&
      backend->finish (queue, NULL, error);
}

static gboolean
issue_singly (OclCommandList *list, guint first, guint end, OclQueue *queue, OclProfile *profile,
    GError **error)
{
  while (first < end) {
    GError *failure = NULL;
    guint count = list->context->watch != NULL
        ? enqueue_watched (list, first, queue, &failure)
        : list->context->backend->enqueue (queue, get_command (list, first), end - first, &failure);

    for (; count > 0; count--)
      note_issued (list, first++, profile);
    if (failure != NULL && !handle_refusal (list, first, failure, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
uses_sequences (OclContext *context)
{
  return context->backend->sequence_new != NULL && context->watch == NULL &&
      !g_atomic_int_get (&context->launches_singly);
}

static void
add_run (OclCommandList *list, OclQueue *queue, guint first, guint count)
{
  g_autoptr (GError) failure = NULL;
  Run run = { first, count,
    list->context->backend->sequence_new (queue, get_command (list, first), count, &failure) };

  if (run.sequence != NULL) {
    OCL_DEBUG (OCL_LOG_PROGRAM, "the driver replays %u launches of '%s'", count, list->name);
    g_array_append_val (list->runs, run);
  } else if (failure != NULL) {
    OCL_INFO (OCL_LOG_PROGRAM, "the driver cannot replay '%s': %s", list->name, failure->message);
  }
}

static void
find_runs (OclCommandList *list, OclQueue *queue)
{
  list->runs = g_array_new (FALSE, FALSE, sizeof (Run));
  for (guint first = 0, i = 0; i <= list->commands->len; i++) {
    if (i < list->commands->len && get_command (list, i)->kind == OCL_COMMAND_LAUNCH)
      continue;
    if (i - first > 1)
      add_run (list, queue, first, i - first);
    first = i + 1;
  }
}

/* Returns FALSE if the launches are still to be issued. */
static gboolean
issue_run (OclCommandList *list, Run *run, OclQueue *queue)
{
  OclCommand *launches = get_command (list, run->first);
  g_autoptr (GError) failure = NULL;

  if (run->has_failed)
    return FALSE;
  if (list->context->backend->sequence_enqueue (
          queue, run->sequence, launches, run->count, &failure)) {
    for (guint i = 0; i < run->count; i++)
      note_issued (list, run->first + i, NULL);
    return TRUE;
  }

  OCL_INFO (
      OCL_LOG_PROGRAM, "the driver has failed to replay '%s': %s", list->name, failure->message);
  run->has_failed = TRUE;
  for (guint i = 0; i < run->count; i++)
    launches[i].launch.changed = OCL_ALL_ARGUMENTS;
  return FALSE;
}

gboolean
ocl_command_list_issue (OclCommandList *list, guint first, guint end, OclQueue *queue,
    OclProfile *profile, GError **error)
{
  /* The first replay settles the groups, and many a list has no second. */
  if (list->runs == NULL && list->was_issued && !list->is_transient && profile == NULL &&
      uses_sequences (list->context))
    find_runs (list, queue);

  for (guint i = 0; list->runs != NULL && i < list->runs->len; i++) {
    Run *run = &g_array_index (list->runs, Run, i);

    if (!issue_singly (list, first, run->first, queue, profile, error))
      return FALSE;
    first = run->first + (issue_run (list, run, queue) ? run->count : 0);
  }
  list->was_issued = issue_singly (list, first, end, queue, profile, error);
  return list->was_issued;
}
