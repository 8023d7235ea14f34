/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the nearest of many boxes without looking at them all, to pair two lists of boxes.
 *
 * The distance of two boxes is the sum of their differences in x, y, width and height. Only boxes
 * with the same key are compared. Used by one thread at a time. */
#pragma once

#include "ocl/base/geometry.h"

#define OCL_ANY_DISTANCE G_MAXINT64

typedef struct _OclBoxIndex OclBoxIndex;

OclBoxIndex *ocl_box_index_new (void);
void ocl_box_index_free (OclBoxIndex *index);

/* A key for the boxes of one type and id. */
static inline gint64
ocl_box_key (guint32 type, gint id)
{
  return (gint64) ((guint64) type << 32 | (guint32) id);
}

/* All boxes are added before the first search. @item is not NULL. */
void ocl_box_index_add (OclBoxIndex *index, gint64 key, OclRect box, gpointer item);

/* The item of the nearest box within @limit, or NULL. Equal boxes answer in turn, in the order in
 * which they were added. */
gpointer ocl_box_index_find (OclBoxIndex *index, gint64 key, OclRect box, gint64 limit);

/* The same, but each box answers only once. An index is searched by one of the two functions. */
gpointer ocl_box_index_take (OclBoxIndex *index, gint64 key, OclRect box, gint64 limit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclBoxIndex, ocl_box_index_free)
