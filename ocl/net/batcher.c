/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/batcher.h"

#include <string.h>

#include "ocl/base/lock.h"
#include "ocl/base/log.h"
#include "ocl/net/net-private.h"

/* A batch is only for speed, so it takes no more than this part of the room that is left. */
#define ROOM_DIVISOR 4

typedef struct
{
  const OclNet *net;

  GMutex open_lock;
  guint n_members; /* atomic */
  OclStream *stream;
  OclNetExecutor *executor; /* read atomically */

  GMutex lock;
  GQueue submitted; /* OclNetMember, not yet in a batch */
  gboolean is_running; /* a member's thread is running a batch */
} Batcher;

struct _OclNetMember
{
  OclShared *shared;
  Batcher *batcher; /* held by @shared */
  OclNetExecutor *executor;

  /* Under the batcher's lock */
  GList link;
  GCond woken;
  gboolean is_waiting, is_done;
  GError *failure;
};

static gpointer
batcher_new (OclContext *context, gpointer net, GError **error)
{
  Batcher *batcher = g_new0 (Batcher, 1);

  batcher->net = net;
  g_mutex_init (&batcher->open_lock);
  g_mutex_init (&batcher->lock);
  return batcher;
}

static void
batcher_free (gpointer data)
{
  Batcher *batcher = data;

  ocl_net_executor_free (batcher->executor);
  ocl_stream_free (batcher->stream);
  g_mutex_clear (&batcher->open_lock);
  g_mutex_clear (&batcher->lock);
  g_free (batcher);
}

/* After a failure the members carry on by themselves; one that ruined the context reaches them. */
static void
open_batcher (Batcher *batcher, OclContext *context)
{
  const OclNetExecutorParams params = {
    .max_batch = OCL_BATCHER_MAX_BATCH,
    .device_outputs = TRUE,
    .batch_invariant = TRUE,
  };
  guint64 bytes = ocl_memory_plan_get_size (batcher->net->memory) * OCL_BATCHER_MAX_BATCH;
  g_autoptr (GError) error = NULL;

  if (bytes > ocl_context_get_headroom (context) / ROOM_DIVISOR) {
    OCL_INFO (
        OCL_LOG_NET, "streams run alone: a batch would take %" G_GUINT64_FORMAT " bytes", bytes);
    return;
  }

  g_autoptr (OclStream) stream =
      ocl_stream_new (context, "batches across streams", OCL_STREAM_DEFAULT, &error);
  OclNetExecutor *executor =
      stream != NULL ? ocl_net_executor_new (batcher->net, stream, &params, &error) : NULL;

  if (executor == NULL) {
    OCL_WARNING (OCL_LOG_NET, "streams run alone: %s", error->message);
    return;
  }
  OCL_INFO (OCL_LOG_NET, "streams run in batches of up to %d", OCL_BATCHER_MAX_BATCH);
  ocl_account_take_launches (ocl_stream_get_account (stream));
  batcher->stream = g_steal_pointer (&stream);
  g_atomic_pointer_set (&batcher->executor, executor);
}

OclNetMember *
ocl_net_batcher_join (const OclNet *net, OclNetExecutor *executor)
{
  if (!net->gains_from_batches)
    return NULL;

  /* The net outlives its members, so its address names it. */
  OclContext *context = ocl_account_get_context (net->account);
  g_autofree gchar *key = g_strdup_printf ("batcher|%p", (gconstpointer) net);
  OclShared *shared =
      ocl_shared_acquire (context, key, batcher_new, batcher_free, (gpointer) net, NULL);
  if (shared == NULL)
    return NULL;

  OclNetMember *member = g_new0 (OclNetMember, 1);
  Batcher *batcher = ocl_shared_get (shared);

  *member = (OclNetMember){ shared, batcher, executor, .link.data = member };
  g_cond_init (&member->woken);

  OCL_SCOPED_LOCK (&batcher->open_lock);
  if (g_atomic_int_add (&batcher->n_members, 1) + 1 >= OCL_BATCHER_MIN_MEMBERS &&
      batcher->executor == NULL)
    open_batcher (batcher, context);
  return member;
}

void
ocl_net_batcher_leave (OclNetMember *member)
{
  g_atomic_int_add (&member->batcher->n_members, -1);
  ocl_shared_release (member->shared);
  g_cond_clear (&member->woken);
  g_free (member);
}

gboolean
ocl_net_batcher_is_open (OclNetMember *member)
{
  return g_atomic_int_get (&member->batcher->n_members) >= OCL_BATCHER_MIN_MEMBERS &&
      g_atomic_pointer_get (&member->batcher->executor) != NULL;
}

static gboolean
wants_host_outputs (const OclNetMember *member)
{
  return ocl_net_executor_get_output (member->executor, 0) == NULL;
}

/* Queues a copy of one item between tensors that are laid out alike. */
static void
copy_item (OclStream *stream, const OclNetTensor *to, guint to_item, const OclNetTensor *from,
    guint from_item)
{
  gsize size = from->batch_stride * sizeof (gfloat);

  ocl_stream_copy (stream, to->buffer, to_item * size, from->buffer, from_item * size, size);
}

static gboolean
run_batch (Batcher *batcher, OclNetMember *const *members, guint count, GError **error)
{
  const OclPlan *plan = batcher->net->plan;
  OclNetExecutor *common = batcher->executor;
  gboolean reads = FALSE;

  OCL_LOG (OCL_LOG_NET, "a batch of %u across streams", count);
  for (guint item = 0; item < count; item++) {
    for (guint i = 0; i < plan->n_inputs; i++) {
      copy_item (batcher->stream, ocl_net_executor_get_input (common, i), item,
          ocl_net_executor_get_input (members[item]->executor, i), 0);
    }
  }
  if (!ocl_net_executor_queue (common, count, error)) {
    ocl_stream_finish (batcher->stream, NULL);
    return FALSE;
  }

  for (guint item = 0; item < count; item++) {
    reads |= wants_host_outputs (members[item]);
    for (guint i = 0; !wants_host_outputs (members[item]) && i < plan->n_outputs; i++) {
      copy_item (batcher->stream, ocl_net_executor_get_output (members[item]->executor, i), 0,
          ocl_net_executor_get_output (common, i), item);
    }
  }
  for (guint i = 0; reads && i < plan->n_outputs; i++)
    ocl_net_executor_queue_read (common, i, count);
  if (!ocl_stream_finish (batcher->stream, error))
    return FALSE;

  for (guint item = 0; item < count; item++) {
    for (guint i = 0; wants_host_outputs (members[item]) && i < plan->n_outputs; i++) {
      gsize length = ocl_net_executor_get_output (common, i)->batch_stride;

      memcpy (ocl_net_executor_get_host_output (members[item]->executor, i),
          ocl_net_executor_get_host_output (common, i) + item * length, length * sizeof (gfloat));
    }
  }
  return TRUE;
}

/* Runs the oldest items, and counts the launches as those of @leader's stream. Called with the lock
 * held, which it lets go of meanwhile. */
static void
lead_batch (OclNetMember *leader)
{
  Batcher *batcher = leader->batcher;
  OclNetMember *members[OCL_BATCHER_MAX_BATCH];
  g_autoptr (GError) failure = NULL;
  guint count = 0;

  while (count < OCL_BATCHER_MAX_BATCH && !g_queue_is_empty (&batcher->submitted))
    members[count++] = g_queue_pop_head_link (&batcher->submitted)->data;

  batcher->is_running = TRUE;
  g_mutex_unlock (&batcher->lock);
  gboolean ran = run_batch (batcher, members, count, &failure);
  ocl_account_add_launches (ocl_stream_get_account (ocl_net_executor_get_stream (leader->executor)),
      ocl_account_take_launches (ocl_stream_get_account (batcher->stream)));
  g_mutex_lock (&batcher->lock);
  batcher->is_running = FALSE;

  for (guint i = 0; i < count; i++) {
    members[i]->failure = ran ? NULL : g_error_copy (failure);
    members[i]->is_done = TRUE;
    g_cond_signal (&members[i]->woken);
  }
}

/* Wakes one of those whose items are left, to lead the next batch. */
static void
wake_next_leader (Batcher *batcher)
{
  for (GList *link = batcher->submitted.head; link != NULL; link = link->next) {
    OclNetMember *member = link->data;

    if (member->is_waiting) {
      g_cond_signal (&member->woken);
      return;
    }
  }
}

void
ocl_net_batcher_submit (OclNetMember *member)
{
  OCL_SCOPED_LOCK (&member->batcher->lock);

  member->is_done = FALSE;
  g_queue_push_tail_link (&member->batcher->submitted, &member->link);
}

gboolean
ocl_net_batcher_wait (OclNetMember *member, GError **error)
{
  Batcher *batcher = member->batcher;
  OCL_SCOPED_LOCK (&batcher->lock);

  member->is_waiting = TRUE;
  while (!member->is_done) {
    if (batcher->is_running)
      g_cond_wait (&member->woken, &batcher->lock);
    else
      lead_batch (member);
  }
  member->is_waiting = FALSE;
  if (!batcher->is_running)
    wake_next_leader (batcher);

  if (member->failure == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&member->failure));
  return FALSE;
}
