/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The process's one pool of compute threads. Any number of threads may run jobs on it at once; each
 * works on its own job, and idle workers join whichever has work left. With no jobs they sleep. */
#pragma once

#include <glib.h>

typedef struct _OclWorkers OclWorkers;

/* Does the items from @first up to @end. */
typedef void (*OclWorkFunc) (gconstpointer data, guint64 first, guint64 end);

/* The pool, started with @n_threads - 1 workers if it is not running. They inherit the caller's CPU
 * affinity. Where the system allows fewer threads, there are fewer. */
OclWorkers *ocl_workers_acquire (guint n_threads);
void ocl_workers_release (OclWorkers *workers);

/* Calls @func over all of @count items, each exactly once, and returns when they are done. */
void ocl_workers_run (OclWorkers *workers, OclWorkFunc func, gconstpointer data, guint64 count);

/* memcpy(), shared among the threads if it is large. With @from NULL it writes zeros. */
void ocl_workers_copy (OclWorkers *workers, gpointer to, gconstpointer from, gsize size);
