/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks a detector's candidates on the device, so that only they come back: the best
 * OCL_MAX_CANDIDATES of the rows that reach a threshold. It belongs to one stream. */
#pragma once

#include "ocl/inference/decoders/layout.h"
#include "ocl/net/runner.h"

typedef struct _OclCandidates OclCandidates;

typedef struct
{
  const OclHead *head;
  gint row;
  guint class_index; /* the column of the head's classes */
  gfloat score;
  const gfloat *box, *extra; /* the values of the box, and of the class ids or the landmarks */
} OclCandidate;

/* Builds the program and runs it once. The arguments must outlive the result, and @runner leaves
 * its outputs on the device. */
OclCandidates *ocl_candidates_new (OclStream *stream, OclNetRunner *runner,
    const OclDetectorLayout *layout, guint max_batch, GError **error);
void ocl_candidates_free (OclCandidates *self);

/* Queues the work for the run that was queued last. @wanted has a flag for each class column; a row
 * whose best class is not wanted gives nothing. */
void ocl_candidates_queue (
    OclCandidates *self, guint batch, gfloat threshold, const gboolean *wanted);

/* Once the stream has finished: appends the OclCandidate of one batch item to @list, in the order
 * of the rows. Their values are valid until the next run. If there are far more than in the run
 * before, this waits for the device once more, to read the rest. */
gboolean ocl_candidates_collect (OclCandidates *self, guint item, GArray *list, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclCandidates, ocl_candidates_free)
