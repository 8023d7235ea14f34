/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Waits for a GPU's queue promptly, and without spinning through its work. */
#pragma once

#include <glib.h>

#define OCL_WAIT_HISTORY 8

/* One queue's way to wait, and how long it took lately. Zeros are a fresh history. */
typedef struct
{
  gboolean (*is_done) (gpointer data); /* also after a failure */
  void (*block) (gpointer data); /* sleeps until then; NULL where the driver would spin */
  const gint *n_busy_queues; /* of the whole context; atomic */

  gint64 waits[OCL_WAIT_HISTORY];
  guint n_waits;
} OclWaiter;

/* Returns once the work that @data stands for is done. */
void ocl_waiter_wait (OclWaiter *waiter, gpointer data);
