/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/scores.h"

#include <math.h>

void
ocl_scores_softmax (const gfloat *from, gfloat *to, gsize count)
{
  gfloat highest = -INFINITY;
  gdouble sum = 0;

  for (gsize i = 0; i < count; i++)
    highest = MAX (highest, from[i]);
  for (gsize i = 0; i < count; i++) {
    to[i] = expf (from[i] - highest);
    sum += to[i];
  }

  gfloat gain = (gfloat) (1 / sum);

  for (gsize i = 0; i < count; i++)
    to[i] *= gain;
}

static gboolean
beats (gfloat score, gfloat other)
{
  return score > other || (isnan (other) && !isnan (score));
}

guint
ocl_scores_select (const gfloat *scores, gsize count, guint top_k, gfloat threshold, OclScore *best)
{
  guint n_best = 0;

  for (gsize i = 0; i < count && top_k > 0; i++) {
    if (threshold != 0 && !(scores[i] >= threshold))
      continue;
    if (n_best == top_k && !beats (scores[i], best[n_best - 1].score))
      continue;

    n_best = MIN (n_best + 1, top_k);
    guint place = n_best - 1;
    for (; place > 0 && beats (scores[i], best[place - 1].score); place--)
      best[place] = best[place - 1];
    best[place] = (OclScore){ (guint) i, scores[i] };
  }
  return n_best;
}
