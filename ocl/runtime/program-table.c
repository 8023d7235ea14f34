/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/program-table.h"

#include "ocl/base/lock.h"

struct _OclProgramTable
{
  const OclBackend *backend;
  OclSession *session;
  GMutex lock;
  GHashTable *builds; /* name and defines -> Build */
};

typedef struct
{
  const OclBackend *backend;
  GMutex lock; /* per program, so that different ones build at the same time */
  OclProgram *program;
} Build;

static void
build_free (gpointer data)
{
  Build *build = data;

  if (build->program != NULL)
    build->backend->program_free (build->program);
  g_mutex_clear (&build->lock);
  g_free (build);
}

OclProgramTable *
ocl_program_table_new (const OclBackend *backend, OclSession *session)
{
  OclProgramTable *table = g_new0 (OclProgramTable, 1);

  table->backend = backend;
  table->session = session;
  g_mutex_init (&table->lock);
  table->builds = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, build_free);
  return table;
}

void
ocl_program_table_free (OclProgramTable *table)
{
  g_hash_table_unref (table->builds);
  g_mutex_clear (&table->lock);
  g_free (table);
}

static Build *
find_build (OclProgramTable *table, const OclProgramSource *source, const gchar *defines)
{
  g_autofree gchar *key = g_strconcat (source->name, " ", defines, NULL);

  OCL_SCOPED_LOCK (&table->lock);
  Build *build = g_hash_table_lookup (table->builds, key);
  if (build == NULL) {
    build = g_new0 (Build, 1);
    build->backend = table->backend;
    g_mutex_init (&build->lock);
    g_hash_table_insert (table->builds, g_steal_pointer (&key), build);
  }
  return build;
}

OclProgram *
ocl_program_table_get (
    OclProgramTable *table, const OclProgramSource *source, const gchar *defines, GError **error)
{
  Build *build = find_build (table, source, defines);

  OCL_SCOPED_LOCK (&build->lock);
  if (build->program == NULL)
    build->program = table->backend->program_new (table->session, source, defines, error);
  return build->program;
}
