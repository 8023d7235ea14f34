/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/budget.h"

#include "ocl/base/lock.h"
#include "ocl/base/log.h"

/* The driver keeps programs, queues and the display in the same memory. */
#define DEVICE_SHARE 0.9

/* Backing off below this gains nothing, so the budget goes straight to none. */
#define LEAST_TRUST (64 * 1024)

struct _OclBudget
{
  GMutex lock;
  guint64 device_limit;
  guint64 limit; /* the least of that and the wishes */
  GHashTable *wishes; /* owner -> guint64 */
  GPtrArray *lines;
  OclUsage total;

  /* Trimming releases memory, so it has a lock of its own, taken first. */
  GMutex trim_lock;
  GHashTable *trimmers; /* holder -> OclTrimFunc */
};

OclBudget *
ocl_budget_new (const OclDevice *device)
{
  OclBudget *budget = g_new0 (OclBudget, 1);

  g_mutex_init (&budget->lock);
  g_mutex_init (&budget->trim_lock);
  budget->limit = budget->device_limit = (guint64) ((gdouble) device->global_memory * DEVICE_SHARE);
  budget->wishes = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  budget->lines = g_ptr_array_new ();
  budget->trimmers = g_hash_table_new (NULL, NULL);
  return budget;
}

void
ocl_budget_free (OclBudget *budget)
{
  g_hash_table_unref (budget->trimmers);
  g_ptr_array_unref (budget->lines);
  g_hash_table_unref (budget->wishes);
  g_mutex_clear (&budget->trim_lock);
  g_mutex_clear (&budget->lock);
  g_free (budget);
}

OclBudgetLine *
ocl_budget_add_line (OclBudget *budget, const gchar *owner)
{
  OclBudgetLine *line = g_new0 (OclBudgetLine, 1);

  line->owner = g_strdup (owner != NULL ? owner : "unnamed");
  OCL_SCOPED_LOCK (&budget->lock);
  g_ptr_array_add (budget->lines, line);
  return line;
}

void
ocl_budget_remove_line (OclBudget *budget, OclBudgetLine *line)
{
  OCL_SCOPED_LOCK (&budget->lock);
  g_ptr_array_remove (budget->lines, line);
  g_free (line->owner);
  g_free (line);
}

static guint64
get_headroom_locked (OclBudget *budget)
{
  return budget->limit - MIN (budget->limit, budget->total.bytes_in_use);
}

gboolean
ocl_budget_reserve (OclBudget *budget, OclBudgetLine *line, gsize size)
{
  OCL_SCOPED_LOCK (&budget->lock);

  if (size > get_headroom_locked (budget))
    return FALSE;
  line->usage.bytes_in_use += size;
  budget->total.bytes_in_use += size;
  return TRUE;
}

void
ocl_budget_add_spilled (OclBudget *budget, OclBudgetLine *line, gsize size)
{
  OCL_SCOPED_LOCK (&budget->lock);
  line->usage.bytes_spilled += size;
  budget->total.bytes_spilled += size;
}

void
ocl_budget_release (OclBudget *budget, OclBudgetLine *line, gsize size, gboolean spilled)
{
  OCL_SCOPED_LOCK (&budget->lock);

  if (spilled) {
    line->usage.bytes_spilled -= size;
    budget->total.bytes_spilled -= size;
  } else {
    line->usage.bytes_in_use -= size;
    budget->total.bytes_in_use -= size;
  }
}

void
ocl_budget_count_allocation (OclBudget *budget, OclBudgetLine *line)
{
  OCL_SCOPED_LOCK (&budget->lock);
  line->usage.allocations++;
  budget->total.allocations++;
}

OclUsage
ocl_budget_get_usage (OclBudget *budget, const OclBudgetLine *line)
{
  OCL_SCOPED_LOCK (&budget->lock);
  return line != NULL ? line->usage : budget->total;
}

gchar *
ocl_budget_describe (OclBudget *budget)
{
  GString *text = g_string_new (NULL);

  OCL_SCOPED_LOCK (&budget->lock);
  for (guint i = 0; i < budget->lines->len; i++) {
    const OclBudgetLine *line = budget->lines->pdata[i];
    g_string_append_printf (text,
        "%s: %" G_GUINT64_FORMAT " bytes on the device, %" G_GUINT64_FORMAT " spilled\n",
        line->owner, line->usage.bytes_in_use, line->usage.bytes_spilled);
  }
  return g_string_free (text, FALSE);
}

static void
update_limit_locked (OclBudget *budget, const gchar *cause)
{
  guint64 before = budget->limit;
  GHashTableIter iter;
  gpointer wish;

  budget->limit = budget->device_limit;
  g_hash_table_iter_init (&iter, budget->wishes);
  while (g_hash_table_iter_next (&iter, NULL, &wish))
    budget->limit = MIN (budget->limit, *(guint64 *) wish);
  if (budget->limit != before) {
    OCL_INFO (OCL_LOG_MEMORY,
        "the budget goes from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT " bytes, as %s", before,
        budget->limit, cause);
  }
}

void
ocl_budget_request_limit (OclBudget *budget, gconstpointer owner, guint64 bytes)
{
  OCL_SCOPED_LOCK (&budget->lock);

  if (bytes == 0)
    g_hash_table_remove (budget->wishes, owner);
  else
    g_hash_table_insert (budget->wishes, (gpointer) owner, g_memdup2 (&bytes, sizeof (bytes)));
  update_limit_locked (budget, bytes > 0 ? "memory-limit is set" : "a memory-limit is withdrawn");
}

guint64
ocl_budget_get_limit (OclBudget *budget)
{
  OCL_SCOPED_LOCK (&budget->lock);
  return budget->limit;
}

guint64
ocl_budget_get_headroom (OclBudget *budget)
{
  OCL_SCOPED_LOCK (&budget->lock);
  return get_headroom_locked (budget);
}

void
ocl_budget_back_off (OclBudget *budget)
{
  OCL_SCOPED_LOCK (&budget->lock);
  guint64 half = budget->total.bytes_in_use / 2;

  /* Streams fail together; until the last step has taken effect, theirs is the same news. */
  if (budget->total.bytes_in_use > budget->device_limit)
    return;
  budget->device_limit = half < LEAST_TRUST ? 0 : half;
  update_limit_locked (budget, "the driver refused memory that it had granted");
}

void
ocl_budget_add_trimmer (OclBudget *budget, gpointer holder, OclTrimFunc trim)
{
  OCL_SCOPED_LOCK (&budget->trim_lock);
  g_hash_table_insert (budget->trimmers, holder, (gpointer) trim);
}

void
ocl_budget_remove_trimmer (OclBudget *budget, gpointer holder)
{
  OCL_SCOPED_LOCK (&budget->trim_lock);
  g_hash_table_remove (budget->trimmers, holder);
}

void
ocl_budget_trim (OclBudget *budget)
{
  GHashTableIter iter;
  gpointer holder, trim;

  OCL_DEBUG (OCL_LOG_MEMORY, "memory is short: freeing the idle buffers of all pools");
  OCL_SCOPED_LOCK (&budget->trim_lock);
  g_hash_table_iter_init (&iter, budget->trimmers);
  while (g_hash_table_iter_next (&iter, &holder, &trim))
    ((OclTrimFunc) trim) (holder);
}
