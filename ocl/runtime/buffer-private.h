/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A buffer as the rest of the runtime sees it. */
#pragma once

#include "ocl/runtime/buffer.h"
#include "ocl/runtime/context-private.h"

struct _OclBuffer
{
  gint ref_count; /* 0 while it is idle in a pool, and once it is destroyed */
  guint64 serial; /* unlike its address and its memory's, never given to another buffer */
  OclAccount *account;
  gchar *label;
  gsize size;
  gboolean spilled;
  OclMemory *memory;

  /* Set where the memory is someone else's */
  GDestroyNotify release;
  gpointer owner;

  /* Takes the buffer over when its last reference goes; NULL outside pools. */
  void (*recycle) (OclBuffer *buffer);
  gpointer pool;
};

/* Frees a buffer that has no references. */
void ocl_buffer_destroy (OclBuffer *buffer);

/* Why @size bytes from @offset of @buffer cannot be used on @context, as the end of a sentence
 * about it; NULL if they can. Takes no lock, and @buffer may have been released. */
gchar *ocl_buffer_find_fault (OclBuffer *buffer, OclContext *context, gsize offset, gsize size);
