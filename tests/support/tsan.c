/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows ThreadSanitizer the synchronisation inside GLib and GStreamer.
 *
 * Their locks are bare futexes and their reference counts plain atomics, in code that is not
 * instrumented. Linked into a test program, these functions take the libraries' names, call the
 * real ones, and report the ordering that each gives. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name) \
  ({ \
    static gpointer found; \
    gpointer address = __atomic_load_n (&found, __ATOMIC_RELAXED); \
    if (address == NULL) \
      __atomic_store_n (&found, address = dlsym (RTLD_NEXT, #name), __ATOMIC_RELAXED); \
    (__typeof__ (&(name))) address; \
  })

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

gboolean
g_mutex_trylock (GMutex *mutex)
{
  gboolean locked = REAL (g_mutex_trylock) (mutex);

  if (locked)
    __tsan_acquire (mutex);
  return locked;
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_mutex_unlock) (mutex);
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_cond_wait) (cond, mutex);
  __tsan_acquire (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_time)
{
  __tsan_release (mutex);
  gboolean signalled = REAL (g_cond_wait_until) (cond, mutex, end_time);
  __tsan_acquire (mutex);
  return signalled;
}

/* The callers' fast paths are inline atomic loads of the same addresses. */
gboolean (g_once_init_enter) (volatile void *location)
{
  gboolean is_first = REAL (g_once_init_enter) (location);

  __tsan_acquire ((gpointer) location);
  return is_first;
}

void (g_once_init_leave) (volatile void *location, gsize result)
{
  __tsan_release ((gpointer) location);
  REAL (g_once_init_leave) (location, result);
}

typedef struct
{
  GOnce *once;
  GThreadFunc function;
  gpointer argument;
} OnceCall;

static gpointer
call_once (gpointer data)
{
  const OnceCall *call = data;
  gpointer result = call->function (call->argument);

  __tsan_release ((gpointer) &call->once->status);
  return result;
}

gpointer
g_once_impl (GOnce *once, GThreadFunc function, gpointer argument)
{
  gpointer result = REAL (g_once_impl) (once, call_once, &(OnceCall){ once, function, argument });

  __tsan_acquire ((gpointer) &once->status);
  return result;
}

typedef struct
{
  GFunc function;
  gpointer user_data;
} PoolCall;

static void
run_pool_job (gpointer job, gpointer data)
{
  PoolCall *call = data;

  __tsan_acquire (job);
  call->function (job, call->user_data);
  __tsan_release (call);
}

/* The call is never freed, as a pool's threads may outlive it. */
GThreadPool *
g_thread_pool_new_full (GFunc function, gpointer user_data, GDestroyNotify free_job,
    gint max_threads, gboolean exclusive, GError **error)
{
  return REAL (g_thread_pool_new_full) (run_pool_job,
      g_memdup2 (&(PoolCall){ function, user_data }, sizeof (PoolCall)), free_job, max_threads,
      exclusive, error);
}

GThreadPool *
g_thread_pool_new (
    GFunc function, gpointer user_data, gint max_threads, gboolean exclusive, GError **error)
{
  return g_thread_pool_new_full (function, user_data, NULL, max_threads, exclusive, error);
}

gboolean
g_thread_pool_push (GThreadPool *pool, gpointer job, GError **error)
{
  __tsan_release (job);
  return REAL (g_thread_pool_push) (pool, job, error);
}

void
g_thread_pool_free (GThreadPool *pool, gboolean immediate, gboolean wait)
{
  gpointer call = pool->user_data;

  REAL (g_thread_pool_free) (pool, immediate, wait);
  if (wait)
    __tsan_acquire (call);
}

gboolean (g_atomic_ref_count_dec) (gatomicrefcount *count)
{
  __tsan_release (count);
  gboolean was_last = REAL (g_atomic_ref_count_dec) (count);
  if (was_last)
    __tsan_acquire (count);
  return was_last;
}

static __thread GDestroyNotify box_clear;

static void
clear_box (gpointer box)
{
  __tsan_acquire (box);
  if (box_clear != NULL)
    box_clear (box);
}

void
g_atomic_rc_box_release_full (gpointer box, GDestroyNotify clear)
{
  __tsan_release (box);
  box_clear = clear;
  REAL (g_atomic_rc_box_release_full) (box, clear_box);
}

/* The last reference frees what the holders of the others have read. */
#define ORDER_UNREF(name, Type) \
  void name (Type *object) \
  { \
    __tsan_release (object); \
    __tsan_acquire (object); \
    REAL (name) (object); \
  }

ORDER_UNREF (g_array_unref, GArray)
ORDER_UNREF (g_bytes_unref, GBytes)
ORDER_UNREF (g_hash_table_unref, GHashTable)
ORDER_UNREF (g_ptr_array_unref, GPtrArray)
