/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/classification.h"

#include <math.h>

static void
clear_classification (gpointer data)
{
  OclClassification *classification = data;

  g_clear_pointer (&classification->tensor, g_bytes_unref);
  g_clear_pointer (&classification->labels, g_ptr_array_unref);
}

OclClassification *
ocl_classification_new (guint max_classes, GPtrArray *labels)
{
  OclClassification *classification = ocl_result_new (
      sizeof (OclClassification) + max_classes * sizeof (OclScore), clear_classification);

  classification->labels = labels != NULL ? g_ptr_array_ref (labels) : NULL;
  return classification;
}

void
ocl_classification_unref (OclClassification *classification)
{
  ocl_result_unref (&classification->parent);
}

const gchar *
ocl_classification_get_label (const OclClassification *classification, guint rank)
{
  if (classification->labels == NULL)
    return NULL;
  return classification->labels->pdata[classification->classes[rank].index];
}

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

void
ocl_scores_sigmoid (const gfloat *from, gfloat *to, gsize count)
{
  for (gsize i = 0; i < count; i++)
    to[i] = 1 / (1 + expf (-from[i]));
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
