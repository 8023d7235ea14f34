/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs single items of many streams as one batch.
 *
 * A GPU's driver takes only so many launches a second, and a batch needs no more of them than one
 * item does. Nobody waits for a batch to fill: it is whatever arrived while the one before ran. The
 * results are the same, bit for bit, as alone. Every function here is thread-safe. */
#pragma once

#include "ocl/net/net.h"

/* From this many runners on, a net's items are batched. Fewer are served well by themselves, and
 * are spared the batch's activations. */
#define OCL_BATCHER_MIN_MEMBERS 12

typedef struct _OclNetBatcher OclNetBatcher;

OclNetBatcher *ocl_net_batcher_new (const OclNet *net);
void ocl_net_batcher_free (OclNetBatcher *batcher);

/* Counts a runner in and out. Memory is taken at a join, if there is room to spare, and is given
 * back when the last one leaves. */
void ocl_net_batcher_join (OclNetBatcher *batcher);
void ocl_net_batcher_leave (OclNetBatcher *batcher);

gboolean ocl_net_batcher_is_open (OclNetBatcher *batcher);

/* For a member that found @batcher open. @input holds one item, left by a finished stream. */
gboolean ocl_net_batcher_run (
    OclNetBatcher *batcher, OclBuffer *input, gfloat *output, GError **error);
