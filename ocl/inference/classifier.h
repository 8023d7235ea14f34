/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names what a frame, or each of its regions, shows. A classifier belongs to one stream and is used
 * by one thread at a time; its weights are shared with the other streams of the context. */
#pragma once

#include "ocl/inference/loaded.h"
#include "ocl/inference/scores.h"

typedef struct _OclClassifier OclClassifier;

/* One region's result. Immutable, counted by reference, and independent of the classifier. */
typedef struct
{
  GBytes *tensor; /* the whole output as floats, after any softmax; NULL unless asked for */
  GPtrArray *labels; /* one for each output, or NULL */
  guint n_classes;
  OclScore classes[]; /* best first */
} OclClassification;

/* What is reported, as in OclClassifierSettings. */
typedef struct
{
  guint top_k;
  gfloat threshold;
  gboolean attach_tensor;
} OclClassifierQuery;

/* Builds the programs and allocates all memory; reads none of the model's files. @model was loaded
 * on the context of @stream, which must outlive the result. @progress may be NULL. */
OclClassifier *ocl_classifier_new (OclStream *stream, OclLoadedModel *model,
    const OclClassifierSettings *settings, OclProgressFunc progress, gpointer progress_data,
    GError **error);
void ocl_classifier_free (OclClassifier *classifier);

/* An OclClassification for each of @regions, which lie inside @frame and are not empty. The frame's
 * upload may still be queued. Finishes the stream once for each batch, and at least once, on
 * failure too. */
GPtrArray *ocl_classifier_process (OclClassifier *classifier, const OclFrame *frame,
    const OclRect *regions, guint n_regions, const OclClassifierQuery *query, GError **error);

OclClassification *ocl_classification_ref (OclClassification *classification);
void ocl_classification_unref (OclClassification *classification);

/* The label of the class at @rank, or NULL if the model has no labels. */
const gchar *ocl_classification_get_label (const OclClassification *classification, guint rank);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclClassifier, ocl_classifier_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclClassification, ocl_classification_unref)
