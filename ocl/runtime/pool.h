/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pools of equal-sized memory for what travels with frames. An item goes back to its pool with its
 * last reference, and may outlive the pool's owner. Every function here is thread-safe. */
#pragma once

#include "ocl/runtime/buffer.h"

/* Device buffers. Idle ones are the first thing freed when memory is short. */
typedef struct _OclBufferPool OclBufferPool;

OclBufferPool *ocl_buffer_pool_new (OclAccount *account, const gchar *label, gsize size);

/* A buffer with any content. Give it back with ocl_buffer_unref(). */
OclBuffer *ocl_buffer_pool_acquire (OclBufferPool *pool, GError **error);

/* Frees the idle buffers; those in use are freed as they come back. */
void ocl_buffer_pool_free (OclBufferPool *pool);

/* Host memory. With the context of a discrete GPU the first few blocks are page-locked, which makes
 * transfers several times faster and lets them run while the caller sleeps. */
typedef struct _OclHostPool OclHostPool;

/* Readable for as long as a reference is held, whatever becomes of the device. */
typedef struct
{
  gpointer data; /* aligned to 64 bytes */
  gsize size;
  gboolean is_pinned;
} OclHostBlock;

/* @context may be NULL, for memory that no transfer touches. */
OclHostPool *ocl_host_pool_new (OclContext *context, gsize size);

/* A block with any content. */
OclHostBlock *ocl_host_pool_acquire (OclHostPool *pool, GError **error);
void ocl_host_pool_free (OclHostPool *pool);

OclHostBlock *ocl_host_block_ref (OclHostBlock *block);
void ocl_host_block_unref (OclHostBlock *block);

/* A range of @block as GBytes, which hold a reference to it. */
GBytes *ocl_host_block_to_bytes (OclHostBlock *block, gsize offset, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclBufferPool, ocl_buffer_pool_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclHostPool, ocl_host_pool_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclHostBlock, ocl_host_block_unref)
