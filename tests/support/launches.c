/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/launches.h"

#include "ocl/base/lock.h"
#include "ocl/base/log.h"
#include "tests/support/support.h"

#define LAUNCHED "launched "

static GMutex lock;
static GHashTable *launched; /* "program:kernel" */

static gboolean
is_enabled (OclLogCategory category, OclLogLevel level)
{
  return category == OCL_LOG_PROGRAM && level == OCL_LOG_LEVEL_LOG;
}

static void
note_launch (OclLogCategory category, OclLogLevel level, const gchar *file, const gchar *function,
    gint line, const gchar *message)
{
  OCL_SCOPED_LOCK (&lock);
  if (g_str_has_prefix (message, LAUNCHED))
    g_hash_table_add (launched, g_strdup (message + strlen (LAUNCHED)));
}

static GStrv
get_claims (void)
{
  const gchar *claims = g_getenv ("OCLVISION_TEST_KERNELS");

  return g_strsplit (claims != NULL ? claims : "", " ", -1);
}

void
test_launches_watch (void)
{
  static const OclLogSink sink = { is_enabled, note_launch };
  g_auto (GStrv) claims = get_claims ();

  if (launched == NULL)
    launched = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (claims[0] != NULL)
    ocl_log_set_sink (&sink);
}

static gchar *
get_name (const OclProgramSource *source, guint kernel)
{
  return g_strconcat (source->name, ":", source->kernels[kernel].name, NULL);
}

static gboolean
is_claimed (const gchar *name, GStrv claims)
{
  while (*claims != NULL && !g_str_has_prefix (name, *claims))
    claims++;
  return *claims != NULL;
}

gchar *
test_launches_find_missing (void)
{
  g_auto (GStrv) claims = get_claims ();
  GString *faults = g_string_new (NULL);

  for (const OclProgramSource *source = ocl_program_sources; source->name != NULL; source++) {
    for (guint i = 0; i < source->n_kernels; i++) {
      g_autofree gchar *name = get_name (source, i);

      if (is_claimed (name, claims) && !g_hash_table_contains (launched, name) &&
          test_device_runs_family (source->family))
        g_string_append_printf (faults, "This test claims %s, and never launched it.\n", name);
    }
  }
  return g_string_free (faults, FALSE);
}

gchar *
test_launches_find_unclaimed (void)
{
  g_auto (GStrv) claims = get_claims ();
  g_autofree gboolean *matches = g_new0 (gboolean, g_strv_length (claims));
  GString *faults = g_string_new (NULL);

  for (const OclProgramSource *source = ocl_program_sources; source->name != NULL; source++) {
    for (guint i = 0; i < source->n_kernels; i++) {
      g_autofree gchar *name = get_name (source, i);

      if (!is_claimed (name, claims))
        g_string_append_printf (faults, "No test has %s among its 'kernels'.\n", name);
      for (guint claim = 0; claims[claim] != NULL; claim++)
        matches[claim] |= g_str_has_prefix (name, claims[claim]);
    }
  }
  for (guint claim = 0; claims[claim] != NULL; claim++) {
    if (!matches[claim])
      g_string_append_printf (faults, "No kernel's name starts with %s.\n", claims[claim]);
  }
  return g_string_free (faults, FALSE);
}
