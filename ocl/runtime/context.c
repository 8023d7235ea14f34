/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/context-private.h"

#include "config.h"
#include "ocl/base/error.h"
#include "ocl/base/fork.h"
#include "ocl/base/host.h"
#include "ocl/base/lock.h"
#include "ocl/base/log.h"
#include "ocl/runtime/cuda/cuda.h"
#include "ocl/runtime/limits.h"
#include "ocl/runtime/native/native.h"
#include "ocl/runtime/opencl/opencl.h"

static const OclBackend *
get_backend (const OclDevice *device)
{
  switch (device->api) {
#ifdef HAVE_OPENCL
    case OCL_API_OPENCL:
      return &ocl_opencl_backend;
#endif
#ifdef HAVE_NATIVE
    case OCL_API_NATIVE:
      return &ocl_native_backend;
#endif
#ifdef HAVE_CUDA
    case OCL_API_CUDA:
      return &ocl_cuda_backend;
#endif
    default:
      return NULL;
  }
}

static void
log_opening (const OclDevice *device, OclFamily family, const gchar *limits, gboolean is_foreign)
{
  OCL_INFO (OCL_LOG_DEVICE,
      "opening '%s'%s: platform '%s', driver %s, %u compute units, %" G_GUINT64_FORMAT " MiB of %s "
      "memory, %s kernels, limits '%s'",
      device->name, is_foreign ? " in the application's cl_context" : "", device->platform,
      device->driver, device->compute_units, device->global_memory >> 20,
      device->unified_memory ? "shared" : "dedicated", ocl_family_get_name (family),
      limits != NULL ? limits : "");
}

OclContext *
ocl_context_open (const OclDevice *device, const gchar *limits, gpointer foreign, GError **error)
{
  g_autoptr (OclDevice) limited = ocl_device_copy (device);
  const OclBackend *backend = get_backend (device);
  OclFamily family;

  g_return_val_if_fail (backend != NULL, NULL);

  if (!ocl_device_apply_limits (limited, limits, &family, error))
    return NULL;

  log_opening (limited, family, limits, foreign != NULL);
  OclSession *session = backend->open (limited, foreign, error);
  if (session == NULL)
    return NULL;

  OclContext *context = g_new0 (OclContext, 1);
  context->ref_count = 1;
  context->device = g_steal_pointer (&limited);
  context->limits = g_strdup (limits);
  context->backend = backend;
  context->session = session;
  context->budget = ocl_budget_new (context->device);
  context->family = family;
  g_mutex_init (&context->lock);
  g_mutex_init (&context->service_lock);
  context->warned = g_hash_table_new (g_str_hash, g_str_equal);
  if (device->api == OCL_API_OPENCL && context->device->nvidia_capability != 0)
    context->dispatcher = ocl_dispatcher_new ();
  context->programs = ocl_program_table_new (backend, session);
  context->verdicts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  context->refused = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_mutex_init (&context->checking);
  context->checker = ocl_checker_new (context->device, context->limits);
  context->generation = ocl_fork_get_generation ();
  context->shared = g_hash_table_new (g_str_hash, g_str_equal);
  return context;
}

OclContext *
ocl_context_ref (OclContext *context)
{
  g_atomic_int_inc (&context->ref_count);
  return context;
}

OclContext *
ocl_context_try_ref (OclContext *context)
{
  for (gint count; (count = g_atomic_int_get (&context->ref_count)) > 0;) {
    if (g_atomic_int_compare_and_exchange (&context->ref_count, count, count + 1))
      return context;
  }
  return NULL;
}

void
ocl_context_unref (OclContext *context)
{
  if (!g_atomic_int_dec_and_test (&context->ref_count) || ocl_context_is_inherited (context))
    return;

  OCL_INFO (OCL_LOG_DEVICE, "closing '%s'", context->device->name);
  if (context->slot != NULL)
    context->leave_slot (context->slot, context);
  if (context->service != NULL)
    context->backend->queue_free (context->service);
  g_clear_pointer (&context->dispatcher, ocl_dispatcher_free);
  ocl_checker_free (context->checker);
  ocl_program_table_free (context->programs);
  context->backend->close (context->session);

  g_mutex_clear (&context->checking);
  g_hash_table_unref (context->refused);
  g_hash_table_unref (context->verdicts);
  g_hash_table_unref (context->shared);
  g_hash_table_unref (context->warned);
  g_queue_clear_full (&context->warnings, g_free);
  g_mutex_clear (&context->service_lock);
  g_mutex_clear (&context->lock);
  ocl_budget_free (context->budget);
  ocl_device_free (context->device);
  g_free (context->limits);
  g_free (context->loss);
  g_free (context);
}

const OclDevice *
ocl_context_get_device (OclContext *context)
{
  return context->device;
}

OclFamily
ocl_context_get_family (OclContext *context)
{
  return g_atomic_int_get (&context->family);
}

static gpointer
get_handle (OclContext *context, OclApi api)
{
  return context->device->api == api ? context->backend->get_session_handle (context->session)
                                     : NULL;
}

gpointer
ocl_context_get_cl_context (OclContext *context)
{
  return get_handle (context, OCL_API_OPENCL);
}

gpointer
ocl_context_get_cl_device (OclContext *context)
{
  return context->device->api == OCL_API_OPENCL ? context->device->handle : NULL;
}

gpointer
ocl_context_get_cuda_context (OclContext *context)
{
  return get_handle (context, OCL_API_CUDA);
}

gint
ocl_context_get_cuda_device (OclContext *context)
{
  return context->device->cuda_device;
}

void
ocl_context_request_limit (OclContext *context, gconstpointer owner, guint64 bytes)
{
  ocl_budget_request_limit (context->budget, owner, bytes);
}

guint64
ocl_context_get_headroom (OclContext *context)
{
  guint64 in_budget = ocl_budget_get_headroom (context->budget);
  guint64 in_host = context->device->unified_memory ? ocl_host_get_room () : G_MAXUINT64;

  return MIN (in_budget, in_host);
}

void
ocl_context_warn (OclContext *context, const gchar *topic, const gchar *format, ...)
{
  OCL_SCOPED_LOCK (&context->lock);

  if (!g_hash_table_add (context->warned, (gpointer) topic))
    return;

  va_list args;
  va_start (args, format);
  g_queue_push_tail (&context->warnings, g_strdup_vprintf (format, args));
  va_end (args);
  g_atomic_int_inc (&context->n_warnings);
}

gchar *
ocl_context_pop_warning (OclContext *context)
{
  if (g_atomic_int_get (&context->n_warnings) == 0)
    return NULL;

  OCL_SCOPED_LOCK (&context->lock);
  gchar *warning = g_queue_pop_head (&context->warnings);
  g_atomic_int_set (&context->n_warnings, (gint) context->warnings.length);
  return warning;
}

gboolean
ocl_context_is_inherited (OclContext *context)
{
  return context->generation != ocl_fork_get_generation ();
}

gboolean
ocl_context_is_lost (OclContext *context)
{
  return g_atomic_int_get (&context->lost) || ocl_context_is_inherited (context);
}

void
ocl_context_report (OclContext *context, GError *failure, GError **error)
{
  if (failure->code == OCL_ERROR_MEMORY_REFUSED)
    ocl_budget_back_off (context->budget);

  if (failure->code == OCL_ERROR_DEVICE_LOST) {
    g_prefix_error (&failure, "Device '%s' failed: ", context->device->name);

    OCL_SCOPED_LOCK (&context->lock);
    if (context->loss == NULL)
      context->loss = g_strdup (failure->message);
    g_atomic_int_set (&context->lost, TRUE);
  }
  OCL_WARNING (OCL_LOG_DEVICE, "%s", failure->message);
  g_propagate_error (error, failure);
}

gboolean
ocl_context_check (OclContext *context, GError **error)
{
  if (G_LIKELY (!ocl_context_is_lost (context)))
    return TRUE;
  if (ocl_context_is_inherited (context)) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_DEVICE_LOST,
        "Device '%s' was opened before this process was forked", context->device->name);
    return FALSE;
  }

  OCL_SCOPED_LOCK (&context->lock);
  g_set_error_literal (error, OCL_ERROR, OCL_ERROR_DEVICE_LOST, context->loss);
  return FALSE;
}
