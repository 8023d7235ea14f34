/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/shared.h"

#include "ocl/base/lock.h"
#include "ocl/runtime/context-private.h"

struct _OclShared
{
  OclContext *context;
  gchar *key;
  guint users; /* those waiting too; under the context's lock */

  GMutex creation_lock;
  gpointer object;
  GDestroyNotify destroy;
};

static OclShared *
join (OclContext *context, const gchar *key)
{
  OCL_SCOPED_LOCK (&context->lock);
  OclShared *shared = g_hash_table_lookup (context->shared, key);

  if (shared == NULL) {
    shared = g_new0 (OclShared, 1);
    shared->context = ocl_context_ref (context);
    shared->key = g_strdup (key);
    g_mutex_init (&shared->creation_lock);
    g_hash_table_insert (context->shared, shared->key, shared);
  }
  shared->users++;
  return shared;
}

OclShared *
ocl_shared_acquire (OclContext *context, const gchar *key, OclSharedCreateFunc create,
    GDestroyNotify destroy, gpointer user_data, GError **error)
{
  g_autoptr (OclShared) shared = join (context, key);

  OCL_SCOPED_LOCK (&shared->creation_lock);
  if (shared->object == NULL) {
    shared->object = create (context, user_data, error);
    shared->destroy = destroy;
  }
  return shared->object != NULL ? g_steal_pointer (&shared) : NULL;
}

gpointer
ocl_shared_get (OclShared *shared)
{
  return shared->object;
}

void
ocl_shared_release (OclShared *shared)
{
  OclContext *context = shared->context;

  g_mutex_lock (&context->lock);
  gboolean last = --shared->users == 0;
  if (last)
    g_hash_table_remove (context->shared, shared->key);
  g_mutex_unlock (&context->lock);
  if (!last)
    return;

  if (shared->object != NULL)
    shared->destroy (shared->object);
  g_mutex_clear (&shared->creation_lock);
  g_free (shared->key);
  g_free (shared);
  ocl_context_unref (context);
}
