/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/pool.h"

#include "ocl/base/error.h"
#include "ocl/base/host.h"
#include "ocl/base/lock.h"
#include "ocl/base/log.h"
#include "ocl/runtime/buffer-private.h"

/* Enough for a decoder's 16 reference frames, one more for each of its 16 threads, and those in a
 * pipeline's queues. An application that holds more than this gets ordinary memory for the rest, as
 * page-locked memory cannot be swapped. */
#define MAX_PINNED_BLOCKS 48

/* What a burst leaves beyond this many idle items is freed, not kept for good. It is above the 200
 * buffers of a default queue, so a queue that fills and drains allocates nothing. */
#define MAX_IDLE_ITEMS 256

/* The idle items of either kind of pool. A pool has one reference for its owner and one for each
 * item that is out. */
typedef struct
{
  GMutex lock;
  GPtrArray *items;
  gboolean closed;
} Shelf;

static void
shelf_init (Shelf *shelf)
{
  g_mutex_init (&shelf->lock);
  shelf->items = g_ptr_array_new ();
}

static void
shelf_clear (Shelf *shelf)
{
  g_ptr_array_unref (shelf->items);
  g_mutex_clear (&shelf->lock);
}

static gpointer
shelf_take (Shelf *shelf)
{
  OCL_SCOPED_LOCK (&shelf->lock);
  return shelf->items->len > 0 ? g_ptr_array_steal_index (shelf->items, shelf->items->len - 1)
                               : NULL;
}

/* The next take gets a @preferred item before any other. FALSE if the caller must free @item. */
static gboolean
shelf_put (Shelf *shelf, gpointer item, gboolean preferred)
{
  OCL_SCOPED_LOCK (&shelf->lock);

  if (shelf->closed || shelf->items->len >= MAX_IDLE_ITEMS)
    return FALSE;
  g_ptr_array_insert (shelf->items, preferred ? -1 : 0, item);
  return TRUE;
}

static void
shelf_close (Shelf *shelf)
{
  OCL_SCOPED_LOCK (&shelf->lock);
  shelf->closed = TRUE;
}

struct _OclBufferPool
{
  Shelf shelf;
  OclAccount *account;
  gchar *label;
  gsize size;
};

static void
trim_buffers (gpointer holder)
{
  OclBufferPool *pool = holder;

  for (OclBuffer *buffer; (buffer = shelf_take (&pool->shelf)) != NULL;)
    ocl_buffer_destroy (buffer);
}

OclBufferPool *
ocl_buffer_pool_new (OclAccount *account, const gchar *label, gsize size)
{
  OclBufferPool *pool = g_atomic_rc_box_new0 (OclBufferPool);

  shelf_init (&pool->shelf);
  pool->account = ocl_account_ref (account);
  pool->label = g_strdup (label);
  pool->size = size;
  ocl_budget_add_trimmer (ocl_account_get_context (account)->budget, pool, trim_buffers);
  return pool;
}

static void
clear_buffer_pool (gpointer data)
{
  OclBufferPool *pool = data;

  shelf_clear (&pool->shelf);
  ocl_account_unref (pool->account);
  g_free (pool->label);
}

static void
recycle_buffer (OclBuffer *buffer)
{
  OclBufferPool *pool = buffer->pool;

  if (!shelf_put (&pool->shelf, buffer, !buffer->spilled))
    ocl_buffer_destroy (buffer);
  g_atomic_rc_box_release_full (pool, clear_buffer_pool);
}

OclBuffer *
ocl_buffer_pool_acquire (OclBufferPool *pool, GError **error)
{
  OclBuffer *buffer = shelf_take (&pool->shelf);

  if (buffer != NULL)
    ocl_buffer_ref (buffer);
  else if ((buffer = ocl_buffer_new (pool->account, pool->label, pool->size, NULL, error)) == NULL)
    return NULL;

  buffer->recycle = recycle_buffer;
  buffer->pool = g_atomic_rc_box_acquire (pool);
  return buffer;
}

void
ocl_buffer_pool_free (OclBufferPool *pool)
{
  if (pool == NULL)
    return;
  ocl_budget_remove_trimmer (ocl_account_get_context (pool->account)->budget, pool);
  shelf_close (&pool->shelf);
  trim_buffers (pool);
  g_atomic_rc_box_release_full (pool, clear_buffer_pool);
}

struct _OclHostPool
{
  Shelf shelf;
  OclContext *context; /* NULL if nothing is pinned */
  gsize size;
  gint n_pinned;
};

typedef struct
{
  OclHostBlock parent;
  gint ref_count;
  OclHostPool *pool;
  OclMemory *pinned;
} Block;

OclHostPool *
ocl_host_pool_new (OclContext *context, gsize size)
{
  OclHostPool *pool = g_atomic_rc_box_new0 (OclHostPool);

  shelf_init (&pool->shelf);
  pool->size = size;
  if (context != NULL && context->backend->pin != NULL && !context->device->unified_memory)
    pool->context = ocl_context_ref (context);
  return pool;
}

static void
clear_host_pool (gpointer data)
{
  OclHostPool *pool = data;

  shelf_clear (&pool->shelf);
  g_clear_pointer (&pool->context, ocl_context_unref);
}

static Block *
block_new (OclHostPool *pool, GError **error)
{
  OclContext *context = pool->context;
  OclMemory *pinned = NULL;
  gpointer data = NULL;

  if (!ocl_host_claim (pool->size, "a frame or its results", error))
    return NULL;

  if (context != NULL && !ocl_context_is_lost (context)) {
    if (g_atomic_int_add (&pool->n_pinned, 1) < MAX_PINNED_BLOCKS)
      pinned = context->backend->pin (context->session, MAX (pool->size, 1), &data);
    if (pinned == NULL)
      g_atomic_int_add (&pool->n_pinned, -1);
  }
  if (pinned == NULL && (data = ocl_host_allocate (pool->size)) != NULL)
    memset (data, 0, pool->size);
  ocl_host_settle (pool->size);
  if (pinned == NULL && data == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_MEMORY,
        "The host has no room for the %" G_GSIZE_FORMAT " bytes of a frame or its results. Free "
        "some memory, or use smaller frames.",
        pool->size);
    return NULL;
  }

  OCL_DEBUG (OCL_LOG_MEMORY, "allocated %" G_GSIZE_FORMAT " bytes of %s host memory", pool->size,
      pinned != NULL ? "page-locked" : "ordinary");
  Block block = { .parent = { data, pool->size, pinned != NULL }, .pool = pool, .pinned = pinned };
  return g_memdup2 (&block, sizeof (block));
}

static void
block_destroy (Block *block)
{
  OclHostPool *pool = block->pool;

  if (block->pinned != NULL) {
    pool->context->backend->unpin (pool->context->session, block->pinned, block->parent.data);
    g_atomic_int_add (&pool->n_pinned, -1);
  } else {
    ocl_host_release (block->parent.data);
  }
  g_free (block);
}

OclHostBlock *
ocl_host_pool_acquire (OclHostPool *pool, GError **error)
{
  Block *block = shelf_take (&pool->shelf);

  if (block == NULL && (block = block_new (pool, error)) == NULL)
    return NULL;
  g_atomic_int_set (&block->ref_count, 1);
  g_atomic_rc_box_acquire (pool);
  return &block->parent;
}

void
ocl_host_pool_free (OclHostPool *pool)
{
  if (pool == NULL)
    return;
  shelf_close (&pool->shelf);
  for (Block *block; (block = shelf_take (&pool->shelf)) != NULL;)
    block_destroy (block);
  g_atomic_rc_box_release_full (pool, clear_host_pool);
}

OclHostBlock *
ocl_host_block_ref (OclHostBlock *block)
{
  g_atomic_int_inc (&((Block *) block)->ref_count);
  return block;
}

void
ocl_host_block_unref (OclHostBlock *host_block)
{
  Block *block = (Block *) host_block;
  OclHostPool *pool = block->pool;

  if (!g_atomic_int_dec_and_test (&block->ref_count))
    return;
  if (!shelf_put (&pool->shelf, block, pool->context == NULL || block->pinned != NULL))
    block_destroy (block);
  g_atomic_rc_box_release_full (pool, clear_host_pool);
}

GBytes *
ocl_host_block_to_bytes (OclHostBlock *block, gsize offset, gsize size)
{
  g_return_val_if_fail (offset <= block->size && size <= block->size - offset, NULL);

  return g_bytes_new_with_free_func ((const guint8 *) block->data + offset, size,
      (GDestroyNotify) ocl_host_block_unref, ocl_host_block_ref (block));
}
