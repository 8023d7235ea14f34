/* What the operating system lets this process use. */
#pragma once

#include <glib.h>

/* Where the kernel's files are. Tests name a folder of their own. */
#define OCL_HOST_ROOT "/"

/* The bytes that can be taken without the OOM killer stepping in: the least of the kernel's
 * estimate and of what each enclosing cgroup has left. G_MAXUINT64 if nothing says. */
guint64 ocl_host_get_free_memory (const gchar *root);
guint64 ocl_host_get_total_memory (void);

/* The CPUs that this thread may run on, capped by any cgroup's quota. */
guint ocl_host_get_cpu_count (const gchar *root);

/* A GPU's device node that exists and that this user may not open, or NULL. */
gchar *ocl_host_find_forbidden_gpu (const gchar *root);

/* Memory aligned for any vector, with any content; NULL if there is none. */
gpointer ocl_host_allocate (gsize size);
void ocl_host_release (gpointer data);
