/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A context's ledger: who holds how much memory, and how much more the device may take.
 * Thread-safe. */
#pragma once

#include "ocl/runtime/device.h"
#include "ocl/runtime/usage.h"

typedef struct _OclBudget OclBudget;

/* One owner's line in the ledger. */
typedef struct
{
  gchar *owner;
  OclUsage usage; /* under the budget's lock */
} OclBudgetLine;

OclBudget *ocl_budget_new (const OclDevice *device);
void ocl_budget_free (OclBudget *budget);

OclBudgetLine *ocl_budget_add_line (OclBudget *budget, const gchar *owner);
void ocl_budget_remove_line (OclBudget *budget, OclBudgetLine *line);

/* Charges @size bytes of device memory to @line, if they fit. */
gboolean ocl_budget_reserve (OclBudget *budget, OclBudgetLine *line, gsize size);
void ocl_budget_add_spilled (OclBudget *budget, OclBudgetLine *line, gsize size);
void ocl_budget_release (OclBudget *budget, OclBudgetLine *line, gsize size, gboolean spilled);
void ocl_budget_count_allocation (OclBudget *budget, OclBudgetLine *line);

/* The usage of @line, or of all lines if it is NULL. */
OclUsage ocl_budget_get_usage (OclBudget *budget, const OclBudgetLine *line);
gchar *ocl_budget_describe (OclBudget *budget);

void ocl_budget_request_limit (OclBudget *budget, gconstpointer owner, guint64 bytes);
guint64 ocl_budget_get_limit (OclBudget *budget);
guint64 ocl_budget_get_headroom (OclBudget *budget);

/* The driver could not hold what it had granted: from now on, trust it with half of that. */
void ocl_budget_back_off (OclBudget *budget);

/* Holders of idle buffers, which give them up when asked. @trim runs on any thread, and never after
 * ocl_budget_remove_trimmer() has returned. */
typedef void (*OclTrimFunc) (gpointer holder);
void ocl_budget_add_trimmer (OclBudget *budget, gpointer holder, OclTrimFunc trim);
void ocl_budget_remove_trimmer (OclBudget *budget, gpointer holder);
void ocl_budget_trim (OclBudget *budget);
