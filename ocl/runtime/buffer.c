/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/buffer-private.h"

#include "ocl/base/error.h"
#include "ocl/base/fork.h"
#include "ocl/base/host.h"
#include "ocl/base/lock.h"
#include "ocl/base/log.h"

struct _OclAccount
{
  OclContext *context;
  OclBudgetLine *line;
  guint launches; /* atomic */
};

/* The structure of a destroyed buffer is kept for a later one and never freed, so that a launch can
 * read from a stale pointer that it is stale. This many wait their turn, so that it stays so for a
 * while. */
#define MIN_RETIRED 64

static GMutex retired_lock;
OCL_HOLD_ACROSS_FORK (retired_lock);
static GQueue retired;
static guint64 last_serial;

OclAccount *
ocl_account_new (OclContext *context, const gchar *owner)
{
  OclAccount *account = g_atomic_rc_box_new0 (OclAccount);

  account->context = ocl_context_ref (context);
  account->line = ocl_budget_add_line (context->budget, owner);
  return account;
}

OclAccount *
ocl_account_ref (OclAccount *account)
{
  return g_atomic_rc_box_acquire (account);
}

static void
clear_account (gpointer data)
{
  OclAccount *account = data;

  ocl_budget_remove_line (account->context->budget, account->line);
  ocl_context_unref (account->context);
}

void
ocl_account_unref (OclAccount *account)
{
  g_atomic_rc_box_release_full (account, clear_account);
}

OclContext *
ocl_account_get_context (OclAccount *account)
{
  return account->context;
}

OclUsage
ocl_account_get_usage (OclAccount *account)
{
  return ocl_budget_get_usage (account->context->budget, account->line);
}

void
ocl_account_add_launches (OclAccount *account, guint count)
{
  g_atomic_int_add (&account->launches, count);
}

guint
ocl_account_take_launches (OclAccount *account)
{
  return g_atomic_int_and (&account->launches, 0);
}

OclUsage
ocl_context_get_usage (OclContext *context)
{
  return ocl_budget_get_usage (context->budget, NULL);
}

gchar *
ocl_context_describe_usage (OclContext *context)
{
  return ocl_budget_describe (context->budget);
}

/* Returns NULL and sets no error where the budget has no room. */
static OclMemory *
allocate_on_device (OclAccount *account, gsize size, gconstpointer data, GError **error)
{
  OclContext *context = account->context;

  if (!ocl_budget_reserve (context->budget, account->line, size))
    return NULL;

  OclMemory *memory = context->backend->memory_new (context->session, size, data, FALSE, error);
  if (memory == NULL)
    ocl_budget_release (context->budget, account->line, size, FALSE);
  return memory;
}

static gboolean
claim_host_memory (OclBuffer *buffer, GError **error)
{
  g_autofree gchar *what =
      g_strdup_printf ("'%s' of %s", buffer->label, buffer->account->line->owner);

  if (ocl_host_claim (buffer->size, what, NULL))
    return TRUE;
  ocl_budget_trim (buffer->account->context->budget);
  return ocl_host_claim (buffer->size, what, error);
}

static gboolean
spill (OclBuffer *buffer, gconstpointer data, gboolean driver_refused, GError **error)
{
  OclAccount *account = buffer->account;
  OclContext *context = account->context;
  guint64 in_use = ocl_budget_get_usage (context->budget, NULL).bytes_in_use;
  GError *failure = NULL;

  if (!claim_host_memory (buffer, error))
    return FALSE;

  buffer->memory =
      context->backend->memory_new (context->session, buffer->size, data, TRUE, &failure);
  ocl_host_settle (buffer->size);
  if (buffer->memory == NULL && failure->code == OCL_ERROR_MEMORY_REFUSED) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_MEMORY,
        "Neither device '%s' nor the host has room for the %" G_GSIZE_FORMAT " bytes of '%s' of %s "
        "(%s). Free some memory, or use fewer streams, smaller frames or a smaller model.",
        context->device->name, buffer->size, buffer->label, account->line->owner, failure->message);
    g_error_free (failure);
    return FALSE;
  }
  if (buffer->memory == NULL) {
    ocl_context_report (context, failure, error);
    return FALSE;
  }

  buffer->spilled = TRUE;
  ocl_budget_add_spilled (context->budget, account->line, buffer->size);
  OCL_WARNING (OCL_LOG_MEMORY,
      "spilled the %" G_GSIZE_FORMAT " bytes of '%s' of %s to the host: %s", buffer->size,
      buffer->label, account->line->owner,
      driver_refused ? "the driver refused them" : "they are over the budget");
  ocl_context_warn (context, "spill",
      "Device '%s' is short of memory: with '%s' of %s, %" G_GUINT64_FORMAT " bytes are needed and "
      "%" G_GUINT64_FORMAT
      " are available (%s). What does not fit goes to host memory; results stay "
      "the same, but speed may drop.",
      context->device->name, buffer->label, account->line->owner, in_use + buffer->size,
      driver_refused ? in_use : ocl_budget_get_limit (context->budget),
      driver_refused ? "the driver refused more" : "the budget; see memory-limit");
  return TRUE;
}

static gboolean
place (OclBuffer *buffer, gconstpointer data, GError **error)
{
  OclContext *context = buffer->account->context;
  gboolean takes_host_memory = context->device->unified_memory;
  gboolean driver_refused = FALSE;

  for (guint attempt = 0; attempt < 2; attempt++) {
    GError *failure = NULL;

    if (attempt > 0)
      ocl_budget_trim (context->budget);
    if (takes_host_memory && !claim_host_memory (buffer, error))
      return FALSE;
    buffer->memory = allocate_on_device (buffer->account, buffer->size, data, &failure);
    if (takes_host_memory)
      ocl_host_settle (buffer->size);
    if (buffer->memory != NULL)
      return TRUE;
    if (failure != NULL && failure->code != OCL_ERROR_MEMORY_REFUSED) {
      ocl_context_report (context, failure, error);
      return FALSE;
    }
    driver_refused = failure != NULL;
    g_clear_error (&failure);
  }
  return spill (buffer, data, driver_refused, error);
}

/* A structure with no references, a new serial number and nothing else set. */
static OclBuffer *
take_structure (void)
{
  OCL_SCOPED_LOCK (&retired_lock);
  OclBuffer *buffer =
      retired.length > MIN_RETIRED ? g_queue_pop_head (&retired) : g_new0 (OclBuffer, 1);

  buffer->serial = ++last_serial;
  return buffer;
}

static void
retire_structure (OclBuffer *buffer)
{
  g_free (buffer->label);
  *buffer = (OclBuffer){ 0 };

  OCL_SCOPED_LOCK (&retired_lock);
  g_queue_push_tail (&retired, buffer);
}

OclBuffer *
ocl_buffer_new (
    OclAccount *account, const gchar *label, gsize size, gconstpointer data, GError **error)
{
  OclContext *context = account->context;

  if (!ocl_context_check (context, error))
    return NULL;
  if (size == 0 || size > context->device->max_allocation) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "'%s' of %s needs %" G_GSIZE_FORMAT " bytes in one piece, and device '%s' allows 1 to "
        "%" G_GUINT64_FORMAT ". Use smaller frames, a smaller model or another device.",
        label, account->line->owner, size, context->device->name, context->device->max_allocation);
    return NULL;
  }

  OclBuffer *buffer = take_structure ();
  buffer->account = account;
  buffer->label = g_strdup (label);
  buffer->size = size;
  if (!place (buffer, data, error)) {
    OCL_WARNING (OCL_LOG_MEMORY, "could not allocate %" G_GSIZE_FORMAT " bytes for '%s' of %s",
        size, label, account->line->owner);
    retire_structure (buffer);
    return NULL;
  }
  OCL_DEBUG (OCL_LOG_MEMORY,
      "allocated %" G_GSIZE_FORMAT " bytes for '%s' of %s; %" G_GUINT64_FORMAT " are on the device",
      size, label, account->line->owner, ocl_context_get_usage (context).bytes_in_use);
  ocl_account_ref (account);
  ocl_budget_count_allocation (context->budget, account->line);
  return ocl_buffer_ref (buffer);
}

static OclMemory *
wrap_memory (OclContext *context, gpointer handle, gsize size, GError **error)
{
  GError *failure = NULL;

  if (!ocl_context_check (context, error))
    return NULL;
  if (context->backend->memory_wrap == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "Device '%s' cannot use device memory that it has not allocated.", context->device->name);
    return NULL;
  }

  OclMemory *memory = context->backend->memory_wrap (context->session, handle, size, &failure);
  if (memory == NULL)
    ocl_context_report (context, failure, error);
  return memory;
}

OclBuffer *
ocl_buffer_wrap (OclAccount *account, const gchar *label, gpointer handle, gsize size,
    gpointer owner, GDestroyNotify release, GError **error)
{
  OclMemory *memory = wrap_memory (account->context, handle, size, error);

  if (memory == NULL) {
    release (owner);
    return NULL;
  }

  OclBuffer *buffer = take_structure ();
  buffer->account = ocl_account_ref (account);
  buffer->label = g_strdup (label);
  buffer->size = size;
  buffer->memory = memory;
  buffer->release = release;
  buffer->owner = owner;
  return ocl_buffer_ref (buffer);
}

void
ocl_buffer_destroy (OclBuffer *buffer)
{
  OclContext *context = buffer->account->context;

  if (buffer->release != NULL) {
    if (context->backend->memory_unwrap != NULL)
      context->backend->memory_unwrap (buffer->memory);
    buffer->release (buffer->owner);
  } else {
    context->backend->memory_free (buffer->memory);
    OCL_DEBUG (OCL_LOG_MEMORY, "freeing the %" G_GSIZE_FORMAT " bytes of '%s' of %s", buffer->size,
        buffer->label, buffer->account->line->owner);
    ocl_budget_release (context->budget, buffer->account->line, buffer->size, buffer->spilled);
  }
  ocl_account_unref (buffer->account);
  retire_structure (buffer);
}

OclBuffer *
ocl_buffer_ref (OclBuffer *buffer)
{
  g_atomic_int_inc (&buffer->ref_count);
  return buffer;
}

void
ocl_buffer_unref (OclBuffer *buffer)
{
  if (!g_atomic_int_dec_and_test (&buffer->ref_count))
    return;
  if (buffer->recycle != NULL)
    buffer->recycle (buffer);
  else
    ocl_buffer_destroy (buffer);
}

gsize
ocl_buffer_get_size (const OclBuffer *buffer)
{
  return buffer->size;
}

OclContext *
ocl_buffer_get_context (const OclBuffer *buffer)
{
  return buffer->account->context;
}

gpointer
ocl_buffer_get_cl_mem (const OclBuffer *buffer)
{
  return buffer->account->context->backend->get_memory_handle (buffer->memory);
}

gchar *
ocl_buffer_find_fault (OclBuffer *buffer, OclContext *context, gsize offset, gsize size)
{
  if (buffer == NULL)
    return g_strdup ("is unset");
  if (g_atomic_int_get (&buffer->ref_count) == 0)
    return g_strdup ("has been released");
  if (context != NULL && buffer->account->context != context)
    return g_strdup_printf ("is '%s', of another context", buffer->label);
  if (offset > buffer->size || size > buffer->size - offset) {
    return g_strdup_printf ("is too small: '%s' has %" G_GSIZE_FORMAT " bytes, and %" G_GSIZE_FORMAT
                            " are needed from offset %" G_GSIZE_FORMAT,
        buffer->label, buffer->size, size, offset);
  }
  return NULL;
}

/* Writes from @source or reads into @target, whichever is set. */
static gboolean
transfer (OclBuffer *buffer, gsize offset, gconstpointer source, gpointer target, gsize size,
    GError **error)
{
  g_autofree gchar *fault = ocl_buffer_find_fault (buffer, NULL, offset, size);

  if (fault != NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH, "The buffer of a transfer %s.", fault);
    return FALSE;
  }

  OclContext *context = buffer->account->context;
  const OclBackend *backend = context->backend;
  GError *failure = NULL;

  if (!ocl_context_check (context, error))
    return FALSE;
  if (size == 0)
    return TRUE;

  OCL_SCOPED_LOCK (&context->service_lock);
  if (context->service == NULL)
    context->service = backend->queue_new (context->session, FALSE, &failure);
  if (context->service != NULL) {
    OclCommand command = source != NULL
        ? (OclCommand){ OCL_COMMAND_WRITE, .to = buffer->memory, .to_offset = offset,
            .from_data = source, .size = size }
        : (OclCommand){ OCL_COMMAND_READ, .from = buffer->memory, .from_offset = offset,
            .to_data = target, .size = size };
    if (backend->enqueue (context->service, &command, 1, &failure) == 1 &&
        backend->finish (context->service, NULL, &failure))
      return TRUE;
  }
  ocl_context_report (context, failure, error);
  return FALSE;
}

gboolean
ocl_buffer_write (OclBuffer *buffer, gsize offset, gconstpointer data, gsize size, GError **error)
{
  return transfer (buffer, offset, data, NULL, size, error);
}

gboolean
ocl_buffer_read (OclBuffer *buffer, gsize offset, gpointer data, gsize size, GError **error)
{
  return transfer (buffer, offset, NULL, data, size, error);
}
