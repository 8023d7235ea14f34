/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a net's output to its best classes. */
#pragma once

#include <glib.h>

typedef struct
{
  guint index;
  gfloat score;
} OclScore;

/* @to may be @from. */
void ocl_scores_softmax (const gfloat *from, gfloat *to, gsize count);

/* Fills @best with at most @top_k scores that reach @threshold, highest first, and returns how
 * many. A threshold of 0 lets all through, negative ones too. Equal scores keep their order, and
 * NaN comes last. */
guint ocl_scores_select (
    const gfloat *scores, gsize count, guint top_k, gfloat threshold, OclScore *best);
