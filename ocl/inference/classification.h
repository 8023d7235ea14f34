/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The result of OCL_INFERENCE_CLASSIFY, and the arithmetic from a net's output to its classes. */
#pragma once

#include "ocl/inference/result.h"

typedef struct
{
  guint index;
  gfloat score;
} OclScore;

typedef struct
{
  OclResult parent;
  GBytes *tensor; /* the whole output as floats, after any softmax; NULL unless asked for */
  GPtrArray *labels; /* one for each output, or NULL */
  guint n_classes;
  OclScore classes[]; /* best first */
} OclClassification;

/* Has room for @max_classes, and none yet. Takes a reference to @labels, which may be NULL. */
OclClassification *ocl_classification_new (guint max_classes, GPtrArray *labels);
void ocl_classification_unref (OclClassification *classification);

/* The label of the class at @rank, or NULL if the model has no labels. */
const gchar *ocl_classification_get_label (const OclClassification *classification, guint rank);

/* @to may be @from. */
void ocl_scores_softmax (const gfloat *from, gfloat *to, gsize count);
void ocl_scores_sigmoid (const gfloat *from, gfloat *to, gsize count);

/* Fills @best with at most @top_k scores that reach @threshold, highest first, and returns how
 * many. A threshold of 0 lets all through, negative ones too. Equal scores keep their order, and
 * NaN comes last. */
guint ocl_scores_select (
    const gfloat *scores, gsize count, guint top_k, gfloat threshold, OclScore *best);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclClassification, ocl_classification_unref)
