/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/dispatcher.h"

#include "ocl/base/lock.h"

/* Streams that met once will meet again within a few frames. */
#define CROWDED_FOR (100 * G_TIME_SPAN_MILLISECOND)

typedef struct
{
  void (*function) (gpointer);
  gpointer data;
  GCond returned;
  gboolean is_done;
} Call;

struct _OclDispatcher
{
  GMutex lock;
  GCond called;
  GQueue calls;
  GThread *thread; /* started when streams first meet */
  gboolean stopping;
  guint n_entered;
  gint64 crowded_until;
};

OclDispatcher *
ocl_dispatcher_new (void)
{
  OclDispatcher *dispatcher = g_new0 (OclDispatcher, 1);

  g_mutex_init (&dispatcher->lock);
  g_cond_init (&dispatcher->called);
  return dispatcher;
}

void
ocl_dispatcher_free (OclDispatcher *dispatcher)
{
  g_mutex_lock (&dispatcher->lock);
  dispatcher->stopping = TRUE;
  g_cond_signal (&dispatcher->called);
  g_mutex_unlock (&dispatcher->lock);
  if (dispatcher->thread != NULL)
    g_thread_join (dispatcher->thread);

  g_cond_clear (&dispatcher->called);
  g_mutex_clear (&dispatcher->lock);
  g_free (dispatcher);
}

static gpointer
serve (gpointer data)
{
  OclDispatcher *dispatcher = data;
  OCL_SCOPED_LOCK (&dispatcher->lock);

  while (!dispatcher->stopping) {
    Call *call = g_queue_pop_head (&dispatcher->calls);

    if (call == NULL) {
      g_cond_wait (&dispatcher->called, &dispatcher->lock);
      continue;
    }
    g_mutex_unlock (&dispatcher->lock);
    call->function (call->data);
    g_mutex_lock (&dispatcher->lock);
    call->is_done = TRUE;
    g_cond_signal (&call->returned);
  }
  return NULL;
}

gboolean
ocl_dispatcher_enter (OclDispatcher *dispatcher)
{
  gint64 now = g_get_monotonic_time ();
  OCL_SCOPED_LOCK (&dispatcher->lock);

  if (dispatcher->n_entered++ > 0) {
    dispatcher->crowded_until = now + CROWDED_FOR;
    if (dispatcher->thread == NULL)
      dispatcher->thread = g_thread_try_new ("ocl-dispatcher", serve, dispatcher, NULL);
  }
  return now < dispatcher->crowded_until && dispatcher->thread != NULL;
}

void
ocl_dispatcher_leave (OclDispatcher *dispatcher)
{
  OCL_SCOPED_LOCK (&dispatcher->lock);

  dispatcher->n_entered--;
}

void
ocl_dispatcher_call (OclDispatcher *dispatcher, void (*function) (gpointer), gpointer data)
{
  Call call = { function, data };
  OCL_SCOPED_LOCK (&dispatcher->lock);

  g_cond_init (&call.returned);
  g_queue_push_tail (&dispatcher->calls, &call);
  g_cond_signal (&dispatcher->called);
  while (!call.is_done)
    g_cond_wait (&call.returned, &dispatcher->lock);
  g_cond_clear (&call.returned);
}
