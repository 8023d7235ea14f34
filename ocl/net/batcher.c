/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/batcher.h"

#include <string.h>

#include "ocl/net/net-private.h"
#include "ocl/base/lock.h"

/* By then the launches are a small part of an item's cost. */
#define MAX_BATCH 16

/* A batch is only for speed, so it takes no more than this part of the room that is left. */
#define ROOM_DIVISOR 4

typedef struct
{
  OclBuffer *input;
  gfloat *output;
  GCond woken;
  gboolean is_done;
  GError *failure;
} Request;

struct _OclNetBatcher
{
  const OclNet *net;

  GMutex members_lock;
  guint n_members; /* read atomically */
  OclStream *stream;
  OclNetRunner *runner; /* read atomically */

  /* The thread of the first request runs the batch, and requests stay here until that is done. */
  GMutex lock;
  GQueue requests;
};

OclNetBatcher *
ocl_net_batcher_new (const OclNet *net)
{
  OclNetBatcher *batcher = g_new0 (OclNetBatcher, 1);

  batcher->net = net;
  g_mutex_init (&batcher->members_lock);
  g_mutex_init (&batcher->lock);
  return batcher;
}

void
ocl_net_batcher_free (OclNetBatcher *batcher)
{
  g_mutex_clear (&batcher->members_lock);
  g_mutex_clear (&batcher->lock);
  g_free (batcher);
}

/* After a failure the members carry on by themselves; one that ruined the context reaches them. */
static void
open_batch (OclNetBatcher *batcher)
{
  const GArray *sizes = batcher->net->memory->sizes;
  OclContext *context = ocl_account_get_context (batcher->net->account);
  const OclNetRunnerParams params = { .max_batch = MAX_BATCH, .mixes_streams = TRUE };
  guint64 bytes = 0;

  for (guint i = 0; i < sizes->len; i++)
    bytes += (guint64) g_array_index (sizes, gsize, i) * MAX_BATCH;
  if (bytes > ocl_context_get_headroom (context) / ROOM_DIVISOR)
    return;

  g_autoptr (OclStream) stream =
      ocl_stream_new (context, "batches across streams", OCL_STREAM_DEFAULT, NULL);
  OclNetRunner *runner =
      stream != NULL ? ocl_net_runner_new (batcher->net, stream, &params, NULL) : NULL;

  if (runner != NULL) {
    batcher->stream = g_steal_pointer (&stream);
    g_atomic_pointer_set (&batcher->runner, runner);
  }
}

void
ocl_net_batcher_join (OclNetBatcher *batcher)
{
  OCL_SCOPED_LOCK (&batcher->members_lock);

  g_atomic_int_inc (&batcher->n_members);
  if (batcher->n_members >= OCL_BATCHER_MIN_MEMBERS && batcher->runner == NULL)
    open_batch (batcher);
}

void
ocl_net_batcher_leave (OclNetBatcher *batcher)
{
  OCL_SCOPED_LOCK (&batcher->members_lock);

  if (g_atomic_int_dec_and_test (&batcher->n_members)) {
    g_clear_pointer (&batcher->runner, ocl_net_runner_free);
    g_clear_pointer (&batcher->stream, ocl_stream_free);
  }
}

gboolean
ocl_net_batcher_is_open (OclNetBatcher *batcher)
{
  return g_atomic_int_get (&batcher->n_members) >= OCL_BATCHER_MIN_MEMBERS &&
      g_atomic_pointer_get (&batcher->runner) != NULL;
}

static void
run_batch (OclNetBatcher *batcher, Request *const *requests, guint count)
{
  const OclPlan *plan = batcher->net->plan;
  const gsize input_size = ocl_view_get_reach (&plan->input, 1);
  const gsize output_count = ocl_shape_get_count (&plan->output.shape);
  OclBuffer *inputs = ocl_net_runner_get_input (batcher->runner)->buffer;
  g_autoptr (GError) failure = NULL;

  for (guint i = 0; i < count; i++)
    ocl_stream_copy (batcher->stream, inputs, i * input_size, requests[i]->input, 0, input_size);

  const gfloat *outputs = ocl_net_runner_run (batcher->runner, count, &failure);
  for (guint i = 0; i < count; i++) {
    if (outputs != NULL)
      memcpy (requests[i]->output, outputs + i * output_count, output_count * sizeof (gfloat));
    else
      requests[i]->failure = g_error_copy (failure);
  }
}

/* Called with the lock held, which it lets go of meanwhile. */
static void
lead_batch (OclNetBatcher *batcher)
{
  Request *requests[MAX_BATCH];
  guint count = 0;

  for (GList *link = batcher->requests.head; link != NULL && count < MAX_BATCH; link = link->next)
    requests[count++] = link->data;

  g_mutex_unlock (&batcher->lock);
  run_batch (batcher, requests, count);
  g_mutex_lock (&batcher->lock);

  for (guint i = 0; i < count; i++) {
    g_queue_pop_head (&batcher->requests);
    requests[i]->is_done = TRUE;
    g_cond_signal (&requests[i]->woken);
  }
  if (batcher->requests.head != NULL)
    g_cond_signal (&((Request *) batcher->requests.head->data)->woken);
}

gboolean
ocl_net_batcher_run (OclNetBatcher *batcher, OclBuffer *input, gfloat *output, GError **error)
{
  Request request = { input, output };
  OCL_SCOPED_LOCK (&batcher->lock);

  g_cond_init (&request.woken);
  g_queue_push_tail (&batcher->requests, &request);
  while (!request.is_done && g_queue_peek_head (&batcher->requests) != &request)
    g_cond_wait (&request.woken, &batcher->lock);
  if (!request.is_done)
    lead_batch (batcher);
  g_cond_clear (&request.woken);

  if (request.failure == NULL)
    return TRUE;
  g_propagate_error (error, request.failure);
  return FALSE;
}
