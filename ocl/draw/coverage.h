/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers which parts of a frame have been drawn on, so that later things can keep clear.
 *
 * A call takes time by the size of its box, however many boxes came before. Areas are accurate to a
 * few pixels along each edge, and boxes that share no pixel never count as overlapping. */
#pragma once

#include "ocl/base/geometry.h"

typedef struct _OclCoverage OclCoverage;

OclCoverage *ocl_coverage_new (gint width, gint height);
void ocl_coverage_free (OclCoverage *coverage);

void ocl_coverage_add (OclCoverage *coverage, OclRect box);

/* The pixels that @box shares with each added box, summed. */
gint64 ocl_coverage_measure (const OclCoverage *coverage, OclRect box);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclCoverage, ocl_coverage_free)
