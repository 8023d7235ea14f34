/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs single items of many streams as one batch.
 *
 * A GPU's driver takes only so many launches a second, and a batch needs no more of them than one
 * item does. Nobody waits for a batch to fill: it is whatever was submitted by the time that a
 * member waits and the batch before is done. The results are the same, bit for bit, as alone.
 *
 * A net has one batcher for as long as that has members. Each is used by one thread at a time. */
#pragma once

#include "ocl/net/executor.h"

/* From this many members on, a net's items are batched. Fewer are served well by themselves, and
 * are spared the batch's activations. */
#define OCL_BATCHER_MIN_MEMBERS 12

/* By then the launches are a small part of an item's cost. */
#define OCL_BATCHER_MAX_BATCH 16

typedef struct _OclNetMember OclNetMember;

/* Makes @executor, which runs @net, a member. Memory is taken at a join, if there is room to spare,
 * and is given back when the last member leaves. NULL if @net gains nothing from batches. */
OclNetMember *ocl_net_batcher_join (const OclNet *net, OclNetExecutor *executor);
void ocl_net_batcher_leave (OclNetMember *member);

gboolean ocl_net_batcher_is_open (OclNetMember *member);

/* For a member that found the batcher open: hands in the first item of its executor's inputs, left
 * there by a finished stream. A wait must follow. */
void ocl_net_batcher_submit (OclNetMember *member);

/* Returns once the outputs are where the member's executor would have left them. */
gboolean ocl_net_batcher_wait (OclNetMember *member, GError **error);
