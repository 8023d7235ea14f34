/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/base/workers.h"

#include <stdatomic.h>

#include "ocl/base/fork.h"
#include "ocl/base/lock.h"

#define MAX_THREADS 64

/* With more jobs than this at once, the further callers work alone: the cores are busy anyway. */
#define MAX_JOBS 16

/* A frame is a burst of launches a few microseconds apart, and waking a thread takes tens. So a
 * thread with nothing to do watches for this many microseconds before it sleeps. */
#define WATCH_TIME 100

/* A share is taken in this many bites, so that threads that finish early can help the others. */
#define BITES_PER_SHARE 16

/* Larger copies are shared among the threads, in pieces of this size. */
#define COPY_PIECE ((gsize) 256 * 1024)

/* Each thread starts on the same part of every range, so what it wrote in one launch is still in
 * its own cache for the next. One cache line each. */
typedef struct
{
  _Alignas(64) atomic_uint_fast64_t next;
  guint64 end;
} Share;

typedef struct
{
  _Alignas(64) atomic_bool taken; /* by a caller, who alone writes the plain fields */
  atomic_bool open; /* workers may join */
  atomic_uint helpers; /* workers that may be reading the plain fields */
  atomic_bool owner_sleeps;
  OclWorkFunc func;
  gconstpointer data;
  guint64 bite;
  Share shares[MAX_THREADS];
} Job;

struct _OclWorkers
{
  Job jobs[MAX_JOBS];
  _Alignas(64) atomic_uint generation; /* counts jobs opened */
  atomic_uint sleepers;
  atomic_uint next_index;
  atomic_bool stopping;

  GMutex lock;
  GCond work_arrived;
  GCond helper_left;

  guint n_shares;
  guint users; /* under pool_lock */
  GPtrArray *threads;
};

static GMutex pool_lock;
static OclWorkers *pool;

/* The threads stay with the parent. Whoever holds the old pool works alone. */
static void
abandon_pool (void)
{
  if (pool != NULL)
    pool->n_shares = 1;
  pool = NULL;
  pool_lock = (GMutex){ 0 };
}

OCL_CALL_IN_FORKED_CHILD (abandon_pool);

/* One turn of a busy wait, counted in @turns. FALSE once it has lasted WATCH_TIME. */
static gboolean
keep_watching (guint *turns, gint64 *deadline)
{
#if defined(__x86_64__)
  __builtin_ia32_pause ();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
  if (++*turns % 64 != 0)
    return TRUE;

  gint64 now = g_get_monotonic_time ();
  if (*deadline == 0)
    *deadline = now + WATCH_TIME;
  /* On a busy machine the thread that we wait for may need this very core. */
  g_thread_yield ();
  return now < *deadline;
}

static void
work_on (OclWorkers *workers, Job *job, guint own_share)
{
  for (guint i = 0; i < workers->n_shares; i++) {
    Share *share = &job->shares[(own_share + i) % workers->n_shares];

    while (atomic_load_explicit (&share->next, memory_order_relaxed) < share->end) {
      guint64 first = atomic_fetch_add_explicit (&share->next, job->bite, memory_order_relaxed);
      if (first < share->end)
        job->func (job->data, first, MIN (first + job->bite, share->end));
    }
  }
}

static void
help_with (OclWorkers *workers, Job *job, guint own_share)
{
  /* Count in first and look second; the owner closes first and counts second. */
  atomic_fetch_add (&job->helpers, 1);
  if (atomic_load (&job->open))
    work_on (workers, job, own_share);
  if (atomic_fetch_sub (&job->helpers, 1) == 1 && atomic_load (&job->owner_sleeps)) {
    OCL_SCOPED_LOCK (&workers->lock);
    g_cond_broadcast (&workers->helper_left);
  }
}

static void
wait_for_job (OclWorkers *workers, guint seen)
{
  gint64 deadline = 0;

  for (guint turns = 0; keep_watching (&turns, &deadline);) {
    if (atomic_load (&workers->generation) != seen)
      return;
  }

  OCL_SCOPED_LOCK (&workers->lock);
  atomic_fetch_add (&workers->sleepers, 1);
  while (atomic_load (&workers->generation) == seen)
    g_cond_wait (&workers->work_arrived, &workers->lock);
  atomic_fetch_sub (&workers->sleepers, 1);
}

static gpointer
worker_main (gpointer data)
{
  OclWorkers *workers = data;
  guint index = atomic_fetch_add (&workers->next_index, 1) + 1;

  for (;;) {
    guint seen = atomic_load (&workers->generation);

    if (atomic_load (&workers->stopping))
      return NULL;
    for (guint i = 0; i < MAX_JOBS; i++) {
      Job *job = &workers->jobs[(index + i) % MAX_JOBS];
      if (atomic_load (&job->open))
        help_with (workers, job, index);
    }
    wait_for_job (workers, seen);
  }
}

/* Sees to it that @wanted workers are awake, or all that there are. */
static void
announce (OclWorkers *workers, guint64 wanted)
{
  atomic_fetch_add (&workers->generation, 1);

  guint n_workers = workers->threads->len;
  guint awake = n_workers - atomic_load (&workers->sleepers);
  if (awake == n_workers)
    return;

  OCL_SCOPED_LOCK (&workers->lock);
  if (wanted >= n_workers)
    g_cond_broadcast (&workers->work_arrived);
  for (; wanted < n_workers && awake < wanted; awake++)
    g_cond_signal (&workers->work_arrived);
}

static void
wait_for_helpers (OclWorkers *workers, Job *job)
{
  gint64 deadline = 0;
  guint turns = 0;

  while (atomic_load (&job->helpers) > 0) {
    if (keep_watching (&turns, &deadline))
      continue;

    OCL_SCOPED_LOCK (&workers->lock);
    atomic_store (&job->owner_sleeps, TRUE);
    while (atomic_load (&job->helpers) > 0)
      g_cond_wait (&workers->helper_left, &workers->lock);
    atomic_store (&job->owner_sleeps, FALSE);
  }
}

static Job *
take_job (OclWorkers *workers)
{
  for (guint i = 0; i < MAX_JOBS; i++) {
    if (!atomic_exchange (&workers->jobs[i].taken, TRUE))
      return &workers->jobs[i];
  }
  return NULL;
}

void
ocl_workers_run (OclWorkers *workers, OclWorkFunc func, gconstpointer data, guint64 count)
{
  guint n_shares = workers->n_shares;
  Job *job = count > 1 && n_shares > 1 ? take_job (workers) : NULL;

  if (job == NULL) {
    func (data, 0, count);
    return;
  }

  job->func = func;
  job->data = data;
  job->bite = MAX (count / n_shares / BITES_PER_SHARE, 1);
  for (guint i = 0; i < n_shares; i++) {
    atomic_store_explicit (&job->shares[i].next, count * i / n_shares, memory_order_relaxed);
    job->shares[i].end = count * (i + 1) / n_shares;
  }
  atomic_store (&job->open, TRUE);
  announce (workers, count - 1);

  work_on (workers, job, 0);
  atomic_store (&job->open, FALSE);
  wait_for_helpers (workers, job);
  atomic_store (&job->taken, FALSE);
}

typedef struct
{
  guint8 *to;
  const guint8 *from; /* NULL for zeros */
  gsize size;
} Copy;

static void
copy_pieces (gconstpointer data, guint64 first, guint64 end)
{
  const Copy *copy = data;
  gsize offset = first * COPY_PIECE;
  gsize size = MIN (end * COPY_PIECE, copy->size) - offset;

  if (copy->from != NULL)
    memcpy (copy->to + offset, copy->from + offset, size);
  else
    memset (copy->to + offset, 0, size);
}

void
ocl_workers_copy (OclWorkers *workers, gpointer to, gconstpointer from, gsize size)
{
  Copy copy = { to, from, size };

  ocl_workers_run (workers, copy_pieces, &copy, (size + COPY_PIECE - 1) / COPY_PIECE);
}

OclWorkers *
ocl_workers_acquire (guint n_threads)
{
  OCL_SCOPED_LOCK (&pool_lock);

  if (pool == NULL) {
    pool = g_aligned_alloc0 (1, sizeof (OclWorkers), _Alignof(OclWorkers));
    g_mutex_init (&pool->lock);
    g_cond_init (&pool->work_arrived);
    g_cond_init (&pool->helper_left);
    pool->n_shares = CLAMP (n_threads, 1, MAX_THREADS);
    pool->threads = g_ptr_array_new ();
    for (guint i = 1; i < pool->n_shares; i++) {
      GThread *thread = g_thread_try_new ("oclvision-cpu", worker_main, pool, NULL);
      if (thread != NULL)
        g_ptr_array_add (pool->threads, thread);
    }
  }
  pool->users++;
  return pool;
}

void
ocl_workers_release (OclWorkers *workers)
{
  OCL_SCOPED_LOCK (&pool_lock);

  if (workers != pool || --workers->users > 0)
    return;

  atomic_store (&workers->stopping, TRUE);
  announce (workers, MAX_THREADS);
  for (guint i = 0; i < workers->threads->len; i++)
    g_thread_join (workers->threads->pdata[i]);
  g_ptr_array_unref (workers->threads);
  g_cond_clear (&workers->helper_left);
  g_cond_clear (&workers->work_arrived);
  g_mutex_clear (&workers->lock);
  g_aligned_free (workers);
  pool = NULL;
}
