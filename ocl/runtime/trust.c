/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/trust.h"

#include <sys/resource.h>

#include "config.h"
#include "ocl/base/error.h"
#include "ocl/base/lock.h"
#include "ocl/base/log.h"
#include "ocl/runtime/cache.h"
#include "ocl/runtime/context-private.h"

/* A verdict is this word, or else the reason for the failure. */
#define PASSED "passed"

/* A full disk, or a GPU that another process has filled or hung, fails a check just as a faulty
 * driver does. So a cached failure holds for this many seconds, or for as long again as the program
 * has been failing: a passing fault is soon forgotten, and a real one is tried ever more rarely. */
#define MIN_FAILURE_LIFE 3600

/* In the cache it is "FIRST LATEST VERDICT". */
typedef struct
{
  gint64 first, latest; /* when it was given, in seconds since 1970 */
  gchar *verdict; /* NULL if there is no entry */
} Entry;

/* Another process's check of the same program is awaited for this many time limits. */
#define PATIENCE 4

gboolean
ocl_context_refuses (OclContext *context, const gchar *name)
{
  OCL_SCOPED_LOCK (&context->lock);
  return g_hash_table_contains (context->refused, name);
}

void
ocl_context_refuse (OclContext *context, const gchar *name)
{
  OCL_SCOPED_LOCK (&context->lock);
  g_hash_table_add (context->refused, g_strdup (name));
}

guint
ocl_context_count_refusals (OclContext *context)
{
  OCL_SCOPED_LOCK (&context->lock);
  return g_hash_table_size (context->refused);
}

void
ocl_context_reset_trust (OclContext *context, OclFamily family, OclWatchFunc watch, gpointer data)
{
  context->family = family;
  context->watch = watch;
  context->watch_data = data;
  g_hash_table_remove_all (context->refused);
}

/* The program's own key, and what else decides how its check goes. NULL if none is kept. */
static gchar *
make_key (OclContext *context, const OclProgramSource *source, const gchar *defines)
{
  const OclDevice *device = context->device;
  struct rlimit address_space = { 0 };

  if (context->backend->get_program_key == NULL)
    return NULL;

  /* A driver that is short of address space crashes too. */
  getrlimit (RLIMIT_AS, &address_space);
  g_autofree gchar *program = context->backend->get_program_key (context->session, source, defines);
  g_autofree gchar *conditions =
      g_strdup_printf ("%s %d %" G_GSIZE_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %u",
          PACKAGE_VERSION, device->kind, device->max_group_size, device->local_memory,
          (guint64) address_space.rlim_cur, ocl_checker_get_time_limit ());
  return ocl_cache_make_key ("verdict", conditions, program);
}

static void
note (OclContext *context, const gchar *program, const gchar *defines, const gchar *verdict)
{
  OCL_SCOPED_LOCK (&context->lock);
  g_hash_table_insert (
      context->verdicts, g_strconcat (program, " ", defines, NULL), g_strdup (verdict));
}

static Entry
load_entry (const gchar *key)
{
  g_autoptr (GBytes) bytes = ocl_cache_load (key);

  if (bytes == NULL)
    return (Entry){ 0 };

  g_autofree gchar *text = g_strndup (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  g_auto (GStrv) fields = g_strsplit (text, " ", 3);
  Entry entry = { 0 };

  if (g_strv_length (fields) == 3 &&
      g_ascii_string_to_signed (fields[0], 10, 0, G_MAXINT64, &entry.first, NULL) &&
      g_ascii_string_to_signed (fields[1], 10, 0, G_MAXINT64, &entry.latest, NULL))
    entry.verdict = g_strdup (fields[2]);
  return entry;
}

static void
store_entry (const gchar *key, const gchar *verdict)
{
  gint64 now = g_get_real_time () / G_USEC_PER_SEC;
  Entry old = load_entry (key);
  gboolean was_failing = old.verdict != NULL && !g_str_equal (old.verdict, PASSED);
  g_autofree gchar *text = g_strdup_printf (
      "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s", was_failing ? old.first : now, now, verdict);

  ocl_cache_store (key, text, strlen (text));
  g_free (old.verdict);
}

static void
remember (OclContext *context, const OclVerdict *verdict)
{
  const OclProgramSource *source = ocl_program_find (verdict->program);
  const gchar *text = verdict->kind == OCL_VERDICT_PASSED ? PASSED : verdict->reason;

  if (source == NULL || verdict->kind == OCL_VERDICT_UNKNOWN)
    return;
  note (context, source->name, verdict->defines, text);

  g_autofree gchar *key = make_key (context, source, verdict->defines);
  if (key != NULL && verdict->is_lasting && ocl_cache_is_writable ())
    store_entry (key, text);
}

static gchar *
recall_noted (OclContext *context, const OclProgramSource *source, const gchar *defines)
{
  g_autofree gchar *name = g_strconcat (source->name, " ", defines, NULL);

  OCL_SCOPED_LOCK (&context->lock);
  return g_strdup (g_hash_table_lookup (context->verdicts, name));
}

static gchar *
recall_cached (const gchar *key)
{
  Entry entry = load_entry (key);
  gint64 age = g_get_real_time () / G_USEC_PER_SEC - entry.latest;

  if (g_strcmp0 (entry.verdict, PASSED) != 0 &&
      age > MAX (entry.latest - entry.first, MIN_FAILURE_LIFE))
    g_clear_pointer (&entry.verdict, g_free);
  return entry.verdict;
}

static GStrv
list_refused (OclContext *context)
{
  OCL_SCOPED_LOCK (&context->lock);
  g_autofree gpointer *names = g_hash_table_get_keys_as_array (context->refused, NULL);

  return g_strdupv ((gchar **) names);
}

static gboolean
blames_another (const OclVerdict *verdict, const gchar *program)
{
  return verdict->kind == OCL_VERDICT_FAILED && g_strcmp0 (verdict->program, program) != 0;
}

/* A check may use other programs too. They are first those that a plan would take, so that no build
 * is wasted. If that fails, they are the portable ones, so that the fault is laid at the right
 * door.
 */
static OclVerdict
run_check (OclContext *context, const gchar *program, const gchar *defines)
{
  static const gchar *const all_tuned[] = { "*", NULL };
  OclChecker *checker = context->checker;
  gint64 start = g_get_monotonic_time ();
  g_auto (GStrv) refused = list_refused (context);
  OclVerdict verdict = ocl_checker_run (checker, program, defines, (const gchar **) refused);

  remember (context, &verdict);
  const OclProgramSource *culprit = ocl_program_find (verdict.program);
  if (blames_another (&verdict, program) &&
      (culprit == NULL || culprit->family != OCL_FAMILY_PORTABLE)) {
    ocl_verdict_clear (&verdict);
    verdict = ocl_checker_run (checker, program, defines, all_tuned);
    remember (context, &verdict);
  }
  if (blames_another (&verdict, program)) {
    g_autofree gchar *cause = verdict.reason;
    g_autofree gchar *other = verdict.program;

    verdict.reason = g_strdup_printf ("its check needs %s, and there %s", other, cause);
    verdict.program = g_strdup (program);
    g_free (verdict.defines);
    verdict.defines = g_strdup (defines);
    remember (context, &verdict);
  }
  OCL_INFO (OCL_LOG_PROGRAM, "checked %s %s in %.1f ms: %s", program, defines,
      ocl_log_get_ms_since (start), verdict.kind == OCL_VERDICT_PASSED ? PASSED : verdict.reason);
  return verdict;
}

OclVerdict
ocl_context_check_program (OclContext *context, const gchar *program, const gchar *defines)
{
  OCL_SCOPED_LOCK (&context->checking);
  return run_check (context, program, defines != NULL ? defines : "");
}

/* A program that cannot be checked is used: the fault is not the driver's. */
static gchar *
check_first_use (OclContext *context, const OclProgramSource *source, const gchar *defines)
{
  g_auto (OclVerdict) verdict = run_check (context, source->name, defines);

  if (verdict.kind == OCL_VERDICT_FAILED)
    return g_steal_pointer (&verdict.reason);
  if (verdict.kind == OCL_VERDICT_UNKNOWN || !g_str_equal (verdict.defines, defines)) {
    ocl_context_warn (context, "unchecked",
        "Kernels run on '%s' without having been checked, starting with %s, because %s. If this "
        "recurs, install the plugin again; gst-oclvision-info tries every check.",
        context->device->name, source->name,
        verdict.kind == OCL_VERDICT_UNKNOWN ? verdict.reason : "its check ran another variant");
  }
  return g_strdup (PASSED);
}

static gchar *
find_verdict (OclContext *context, const OclProgramSource *source, const gchar *defines)
{
  gchar *verdict = recall_noted (context, source, defines);

  if (verdict != NULL)
    return verdict;

  g_autofree gchar *key = make_key (context, source, defines);
  verdict = recall_cached (key);
  if (verdict == NULL) {
    OCL_SCOPED_LOCK (&context->checking);
    gint claim = ocl_cache_claim (key, PATIENCE * ocl_checker_get_time_limit ());

    /* Another thread or process may have been first. */
    verdict = recall_noted (context, source, defines);
    if (verdict == NULL)
      verdict = recall_cached (key);
    if (verdict == NULL)
      verdict = check_first_use (context, source, defines);
    note (context, source->name, defines, verdict);
    ocl_cache_release (claim);
  } else {
    note (context, source->name, defines, verdict);
  }
  return verdict;
}

/* `native` was compiled and tested with the plugin. A simulator is there to watch the pipeline's
 * own launches, and would take minutes over the checks. */
static gboolean
needs_checks (OclContext *context)
{
  return context->backend->get_program_key != NULL &&
      !g_str_equal (context->device->platform, "Oclgrind") &&
      g_strcmp0 (g_getenv ("GST_OCLVISION_CHECKS"), "off") != 0;
}

void
ocl_context_distrust (
    OclContext *context, const gchar *program, const gchar *reason, GError **error)
{
  /* In a check, the verdict is the checker's to give. */
  if (context->watch != NULL) {
    g_set_error_literal (error, OCL_ERROR, OCL_ERROR_WRONG_ANSWER, reason);
    return;
  }

  g_autofree gchar *sentence = g_strdup_printf (
      "Device '%s' cannot be trusted with %s: %s", context->device->name, program, reason);
  gboolean is_tuned = ocl_program_find (program)->family != OCL_FAMILY_PORTABLE;

  OCL_WARNING (OCL_LOG_PROGRAM, "%s", sentence);
  g_set_error_literal (error, OCL_ERROR, is_tuned ? OCL_ERROR_REFUSED : OCL_ERROR_UNFIT, sentence);
  if (is_tuned) {
    ocl_context_refuse (context, program);
    ocl_context_warn (context, "refused",
        "%s. Portable kernels, which are slower, take the place of each program that fails. "
        "gst-oclvision-info prints a report for the driver's makers.",
        sentence);
  }
}

gboolean
ocl_context_admit (
    OclContext *context, const OclProgramSource *source, const gchar *defines, GError **error)
{
  if (ocl_context_refuses (context, source->name)) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_REFUSED, "Device '%s' cannot be trusted with %s",
        context->device->name, source->name);
    return FALSE;
  }
  if (context->watch != NULL) {
    context->watch (source, defines, NULL, context->watch_data);
    return TRUE;
  }
  if (!needs_checks (context))
    return TRUE;

  g_autofree gchar *verdict = find_verdict (context, source, defines);
  if (g_str_equal (verdict, PASSED))
    return TRUE;
  ocl_context_distrust (context, source->name, verdict, error);
  return FALSE;
}
