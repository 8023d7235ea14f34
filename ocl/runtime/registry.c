/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/registry.h"

#include "config.h"
#include "ocl/base/error.h"
#include "ocl/base/fork.h"
#include "ocl/base/log.h"
#include "ocl/runtime/context-private.h"
#include "ocl/runtime/device-list.h"
#include "ocl/runtime/opencl/opencl.h"
#include "ocl/runtime/self-test.h"

/* A device is given up after this many rebuilds in a row. One that then stays sound for an hour
 * starts afresh, so that rare faults do not add up over months. */
#define MAX_REBUILDS 3
#define FORGIVE_AFTER G_TIME_SPAN_HOUR

/* Plans made again on one context. Each follows a refusal, lowers the family or halves the budget,
 * so a sound caller needs a few per stream; this only ends the loop on a driver that refuses
 * everything. */
#define MAX_RETRIES 1024

/* A device's successive contexts. It lives as long as any of them, lost ones included. */
struct _OclSlot
{
  guint users;
  gboolean shared; /* listed in @slots */
  gpointer handle;
  OclContext *current; /* not owned; NULL between contexts */
  guint failures; /* contexts in a row that were lost or did not open */
  gint64 opened_at;
};

/* Recursive, because a context that fails its self-test is freed while this is held. */
static GRecMutex lock;
static GSList *slots;

#define LOCK_REGISTRY() \
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock)

/* The lock is held while a device opens, which is too long for a fork to wait. */
static void
forget_contexts (void)
{
  lock = (GRecMutex){ 0 };
  slots = NULL;
}

OCL_CALL_IN_FORKED_CHILD (forget_contexts);

/* What is being looked for. */
typedef struct
{
  const gchar *selector; /* resolved */
  const gchar *limits;
  gboolean shared;
} Request;

static OclSlot *
slot_acquire (const Request *request, const OclDevice *device)
{
  OclSlot *slot = NULL;

  for (GSList *link = slots; request->shared && link != NULL; link = link->next) {
    if (((OclSlot *) link->data)->handle == device->handle)
      slot = link->data;
  }
  if (slot == NULL) {
    slot = g_new0 (OclSlot, 1);
    slot->shared = request->shared;
    slot->handle = device->handle;
    if (slot->shared)
      slots = g_slist_prepend (slots, slot);
  }
  slot->users++;
  return slot;
}

static void
slot_drop_current (OclSlot *slot)
{
  if (slot->current != NULL && ocl_context_is_lost (slot->current))
    slot->failures++;
  slot->current = NULL;
}

/* @context is the one that held @slot and is being freed, or NULL. */
static void
slot_leave (OclSlot *slot, OclContext *context)
{
  LOCK_REGISTRY ();

  if (slot->current == context)
    slot_drop_current (slot);
  if (--slot->users == 0) {
    slots = g_slist_remove (slots, slot);
    g_free (slot);
  }
}

static OclContext *
slot_get_sound_context (OclSlot *slot)
{
  OclContext *context = slot->current != NULL ? ocl_context_try_ref (slot->current) : NULL;

  if (context != NULL && ocl_context_is_lost (context))
    g_clear_pointer (&context, ocl_context_unref);
  return context;
}

static OclContext *
open_tested (const OclDevice *device, const gchar *limits, gpointer foreign, GError **error)
{
  g_autoptr (OclContext) context = ocl_context_open (device, limits, foreign, error);

  if (context == NULL || !ocl_context_self_test (context, error))
    return NULL;
  return g_steal_pointer (&context);
}

/* The slot's context if that is sound, else a new one. The caller holds @slot. */
static OclContext *
slot_open (OclSlot *slot, const OclDevice *device, const gchar *limits, GError **error)
{
  OclContext *context = slot_get_sound_context (slot);

  if (context != NULL)
    return context;

  slot_drop_current (slot);
  if (g_get_monotonic_time () - slot->opened_at > FORGIVE_AFTER)
    slot->failures = MIN (slot->failures, 1);
  if (slot->failures > MAX_REBUILDS) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_DEVICE_LOST,
        "Device '%s' kept failing after %d rebuilds", device->name, MAX_REBUILDS);
    return NULL;
  }
  slot->opened_at = g_get_monotonic_time ();

  context = open_tested (device, limits, NULL, error);
  if (context != NULL) {
    context->slot = slot;
    context->leave_slot = slot_leave;
    slot->current = context;
    slot->users++;
  } else {
    slot->failures++;
  }
  return context;
}

static void
append_sentence (GString *text, const gchar *sentence)
{
  g_string_append (text, sentence);
  g_string_append (text, g_str_has_suffix (sentence, ".") ? " " : ". ");
}

/* The first of @candidates, from @first on, that works. Adds a sentence to @reasons for each that
 * does not, and leaves the first failure's code in @code. */
static OclContext *
open_first (
    const Request *request, GPtrArray *candidates, guint first, GString *reasons, gint *code)
{
  for (guint i = first; i < candidates->len; i++) {
    const OclDevice *device = candidates->pdata[i];
    g_autoptr (GError) failure = NULL;

    OclSlot *slot = slot_acquire (request, device);
    OclContext *context = slot_open (slot, device, request->limits, &failure);
    slot_leave (slot, NULL);
    if (context != NULL)
      return context;

    OCL_WARNING (OCL_LOG_DEVICE, "passed over '%s': %s", device->name, failure->message);
    if (i == first)
      *code = failure->code;
    append_sentence (reasons, failure->message);
    if (failure->code == OCL_ERROR_SETTINGS)
      break;
  }
  return NULL;
}

static void
log_devices (const OclDeviceList *list, GPtrArray *candidates, const gchar *selector)
{
  for (guint i = 0; i < list->devices->len; i++) {
    const OclDevice *device = list->devices->pdata[i];
    guint rank;

    if (g_ptr_array_find (candidates, device, &rank)) {
      OCL_DEBUG (OCL_LOG_DEVICE, "device %u, '%s' (%s), is choice %u for device=%s", i,
          device->name, ocl_device_get_kind_name (device), rank + 1, selector);
    } else {
      OCL_DEBUG (OCL_LOG_DEVICE, "device %u, '%s' (%s), does not match device=%s", i, device->name,
          ocl_device_get_kind_name (device), selector);
    }
  }
  for (guint i = 0; i < list->empty_platforms->len; i++) {
    OCL_DEBUG (
        OCL_LOG_DEVICE, "platform '%s' lists no device", (gchar *) list->empty_platforms->pdata[i]);
  }
  for (guint i = 0; i < list->faults->len; i++)
    OCL_WARNING (OCL_LOG_DEVICE, "%s", (gchar *) list->faults->pdata[i]);
}

static void
log_choice (OclContext *context, GPtrArray *candidates, const gchar *selector)
{
  const OclDevice *best = candidates->pdata[0];
  const gchar *why =
      "it ranks first (discrete GPUs, integrated GPUs, cuda, native, then OpenCL CPUs)";

  if (candidates->len == 1)
    why = "it is the only match";
  else if (best->handle != context->device->handle)
    why = "those that rank higher failed";
  OCL_INFO (OCL_LOG_DEVICE, "chose '%s' for device=%s: %s", context->device->name, selector, why);
}

static OclContext *
choose (const Request *request, GError **error)
{
  LOCK_REGISTRY ();
  g_autoptr (OclDeviceList) list = ocl_device_list_new_for (request->selector);
  g_autoptr (GPtrArray) candidates = ocl_device_list_select (list, request->selector);
  g_autoptr (GString) reasons = g_string_new (NULL);
  gint code = OCL_ERROR_NO_DEVICE;

  log_devices (list, candidates, request->selector);
  if (candidates->len == 0) {
    ocl_device_list_explain_absence (list, request->selector, error);
    return NULL;
  }

  OclContext *context = open_first (request, candidates, 0, reasons, &code);
  if (context == NULL) {
    g_autofree gchar *devices = ocl_device_list_describe (list);
    g_set_error (error, OCL_ERROR, code, "Cannot use device=%s: %s%s%s", request->selector,
        reasons->str, devices,
        code == OCL_ERROR_SETTINGS || code == OCL_ERROR_NO_MEMORY
            ? ""
            : " Install a newer driver for it, or choose another device; "
              "gst-oclvision-info tests each one.");
    return NULL;
  }

  log_choice (context, candidates, request->selector);
  if (g_str_equal (request->selector, "auto") && context->device->kind != OCL_DEVICE_GPU) {
    g_autofree gchar *hidden = ocl_device_list_describe_hidden_gpus (list);
    if (hidden != NULL)
      append_sentence (reasons, hidden);
  }
  if (reasons->len > 0) {
    ocl_context_warn (
        context, "passed over", "%sUsing '%s' instead.", reasons->str, context->device->name);
  }
  return context;
}

OclContext *
ocl_context_acquire (const gchar *selector, GError **error)
{
  Request request = { ocl_selector_resolve (selector), g_getenv ("GST_OCLVISION_LIMITS"), TRUE };

  return choose (&request, error);
}

OclContext *
ocl_context_new (const gchar *selector, const gchar *limits, GError **error)
{
  /* The environment's limits come first, so that a family named here wins. */
  const gchar *ambient = g_getenv ("GST_OCLVISION_LIMITS");
  g_autofree gchar *all = g_strconcat (ambient != NULL ? ambient : "", ",", limits, NULL);
  Request request = { ocl_selector_resolve (selector), all, FALSE };

  return choose (&request, error);
}

OclContext *
ocl_context_new_untested (const OclDevice *device, const gchar *limits, GError **error)
{
  return ocl_context_open (device, limits, NULL, error);
}

OclContext *
ocl_context_new_wrapped (gpointer cl_context, gpointer cl_device, GError **error)
{
#ifdef HAVE_OPENCL
  g_autoptr (OclDevice) device = ocl_opencl_describe_foreign (cl_context, cl_device, error);

  if (device == NULL)
    return NULL;
  return open_tested (device, g_getenv ("GST_OCLVISION_LIMITS"), cl_context, error);
#else
  g_set_error (error, OCL_ERROR, OCL_ERROR_NO_PLATFORM,
      "Cannot use the application's cl_context: this build has no OpenCL support.");
  return NULL;
#endif
}

/* The place of @context's device among @candidates, or their number. */
static guint
find_candidate (GPtrArray *candidates, OclContext *context)
{
  guint index = 0;

  while (index < candidates->len &&
      ((OclDevice *) candidates->pdata[index])->handle != context->device->handle)
    index++;
  return index;
}

gboolean
ocl_context_matches (OclContext *context, const gchar *selector)
{
  selector = ocl_selector_resolve (selector);
  if (g_str_equal (selector, "auto"))
    return TRUE;

  LOCK_REGISTRY ();
  g_autoptr (OclDeviceList) list = ocl_device_list_new_for (selector);
  g_autoptr (GPtrArray) candidates = ocl_device_list_select (list, selector);
  return find_candidate (candidates, context) < candidates->len;
}

static OclContext *
rebuild (OclContext *lost, const GError *failure, GString *reasons)
{
  for (;;) {
    gboolean was_given_up = lost->slot->failures > MAX_REBUILDS;
    g_autoptr (GError) error = NULL;
    OclContext *context = slot_open (lost->slot, lost->device, lost->limits, &error);

    if (context != NULL) {
      g_atomic_int_set (
          &context->family, MIN (ocl_context_get_family (context), ocl_context_get_family (lost)));
      ocl_context_warn (context, "rebuilt", "%s. Its context has been rebuilt.", failure->message);
      return context;
    }
    OCL_WARNING (OCL_LOG_DEVICE, "could not rebuild the context: %s", error->message);
    if (was_given_up || error->code == OCL_ERROR_UNFIT) {
      append_sentence (reasons, error->message);
      return NULL;
    }
  }
}

/* Only ever moves on in the selector's order, so that two bad devices cannot alternate. */
static OclContext *
move_on (OclContext *context, const gchar *selector, GString *reasons)
{
  Request request = { ocl_selector_resolve (selector), context->limits, context->slot->shared };
  g_autoptr (OclDeviceList) list = ocl_device_list_new_for (request.selector);
  g_autoptr (GPtrArray) candidates = ocl_device_list_select (list, request.selector);
  guint index = find_candidate (candidates, context);
  gint code;

  OclContext *next = open_first (&request, candidates, index + 1, reasons, &code);
  if (next != NULL)
    ocl_context_warn (next, "moved on", "%sUsing '%s' instead.", reasons->str, next->device->name);
  return next;
}

OclContext *
ocl_context_recover (
    OclContext *context, const gchar *selector, const GError *failure, GError **error)
{
  gint code = failure->domain == OCL_ERROR ? failure->code : -1;
  gboolean can_retry =
      code == OCL_ERROR_KERNEL || code == OCL_ERROR_REFUSED || code == OCL_ERROR_MEMORY_REFUSED;

  if (!can_retry && code != OCL_ERROR_BUILD && code != OCL_ERROR_UNFIT &&
      code != OCL_ERROR_DEVICE_LOST) {
    OCL_WARNING (OCL_LOG_DEVICE, "trying again would not help: %s", failure->message);
    g_propagate_error (error, g_error_copy (failure));
    return NULL;
  }

  if (ocl_context_is_inherited (context) && context->slot != NULL)
    return ocl_context_acquire (selector, error);

  if (can_retry && !ocl_context_is_lost (context) &&
      g_atomic_int_add (&context->retries, 1) < MAX_RETRIES) {
    if (code == OCL_ERROR_KERNEL) {
      g_atomic_int_set (&context->family, OCL_FAMILY_PORTABLE);
      ocl_context_warn (context, "portable",
          "Falling back to the portable kernels, which are slower. %s", failure->message);
    }
    OCL_WARNING (OCL_LOG_DEVICE, "recovering on the same context, with %s, from: %s",
        code == OCL_ERROR_MEMORY_REFUSED ? "a smaller budget" : "portable kernels",
        failure->message);
    return ocl_context_ref (context);
  }

  LOCK_REGISTRY ();
  g_autoptr (GString) reasons = g_string_new (NULL);
  OclContext *next = NULL;

  append_sentence (reasons, failure->message);
  if (context->slot != NULL && ocl_context_is_lost (context))
    next = rebuild (context, failure, reasons);
  if (context->slot != NULL && next == NULL)
    next = move_on (context, selector, reasons);
  if (next != NULL) {
    OCL_WARNING (OCL_LOG_DEVICE, "recovering on a new context on '%s' from: %s", next->device->name,
        failure->message);
  } else {
    OCL_WARNING (OCL_LOG_DEVICE, "cannot recover: %s", reasons->str);
    g_set_error (error, OCL_ERROR, code, "%s%s", reasons->str,
        context->slot != NULL || code == OCL_ERROR_UNFIT
            ? "Check the driver with gst-oclvision-info, or choose another device."
            : "The application's own cl_context cannot be replaced: make a new one.");
  }
  return next;
}
