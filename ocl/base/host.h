/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the operating system lets this process use. */
#pragma once

#include <glib.h>

/* Where the kernel's files are. Tests name a folder of their own. */
#define OCL_HOST_ROOT "/"

/* The bytes that can be taken without the OOM killer stepping in: the least of the kernel's
 * estimate, of what each enclosing cgroup has left, and of the address space that `ulimit -v`
 * leaves. G_MAXUINT64 if nothing says. */
guint64 ocl_host_get_free_memory (const gchar *root);
guint64 ocl_host_get_total_memory (void);

/* What `ulimit -v` leaves, or G_MAXUINT64. */
guint64 ocl_host_get_free_address_space (const gchar *root);

/* The free memory less a reserve for the rest of the process, and less all unsettled claims. */
guint64 ocl_host_get_room (void);

/* Linux grants an allocation regardless, and kills the process when the pages are written. So claim
 * the bytes first, and settle once they are written or given up; until then no other thread can
 * count on them. @what names the need in the error. */
gboolean ocl_host_claim (guint64 size, const gchar *what, GError **error);
void ocl_host_settle (guint64 size);

/* As g_try_malloc(), for memory that is really there. Free with g_free(). */
gpointer ocl_host_try_malloc (guint64 size, const gchar *what, GError **error);

/* Returns to the system what the C library keeps of freed memory. */
void ocl_host_trim (void);

/* The CPUs that this thread may run on, capped by any cgroup's quota. */
guint ocl_host_get_cpu_count (const gchar *root);

/* A GPU's device node that exists and that this user may not open, or NULL. */
gchar *ocl_host_find_forbidden_gpu (const gchar *root);

/* Memory aligned for any vector, with any content; NULL if there is none. */
gpointer ocl_host_allocate (gsize size);
void ocl_host_release (gpointer data);
