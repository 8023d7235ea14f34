/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the reader of a model format is asked for, and what it answers with. */
#pragma once

#include "ocl/model/graph.h"

typedef enum
{
  OCL_MODEL_CAFFE,
  OCL_MODEL_ONNX,
} OclModelFormat;

typedef struct
{
  const gchar *model_file; /* a prototxt or an ONNX file, told apart by content */
  const gchar *weights_file; /* Caffe only */
  const gchar *mean_file; /* may be NULL; sizes the input of a train_val file that does not */
  /* The graph's outputs are the blobs or layers in @output_names, which ends with NULL. Where that
   * is NULL or empty, they are with @all_outputs every output of an ONNX graph, or every Caffe blob
   * that no layer reads, in the file's order; and else the one that holds a classifier's scores. */
  const gchar *const *output_names;
  gboolean all_outputs;
  /* The graph's inputs are those that its outputs need. Without this, a second one is an error. */
  gboolean several_inputs;
  gint input_width, input_height; /* of the image; 0 for the net's own */
  gboolean size_is_fallback; /* that size is only for a net that leaves its own open */
  gboolean keep_batch; /* keep the declared batch; by default it becomes 1 */
} OclModelSource;

/* Where a detector's graph ends, if the file goes on to suppress overlapping boxes. How many boxes
 * are left depends on the frame, so that part is a decoder's work. */
typedef enum
{
  OCL_CUT_NOWHERE,
  OCL_CUT_AT_BOXES, /* the outputs are "boxes" [1,N,4] and "scores" [1,C,N] */
  OCL_CUT_AT_HEAD, /* the one output is the head, with boxes and class scores side by side */
  OCL_CUT_AT_DETECTION_OUTPUT, /* Caffe's: [1,N,4+C], corners in 0...1 and class scores */
} OclCut;

typedef struct
{
  OclCut cut;
  gboolean centered; /* boxes are a centre and a size, not two corners */
  gfloat iou_threshold, score_threshold; /* 0 if the file gives none */
  gint max_per_class; /* the same */
  gint max_candidates_per_class, max_total; /* before suppression and after it; the same */
  gint background; /* the class of a DetectionOutput that is no object */
} OclSuppression;

typedef struct
{
  OclModelFormat format;
  OclGraph *graph; /* pruned; input 0 is the image, and others follow in the file's order */
  gboolean channels_last; /* the image is [N,H,W,C], not [N,C,H,W] */
  /* What a Caffe train_val file's transform_param says */
  guint n_means; /* 0 if it gives none */
  gfloat means[3];
  gfloat scale; /* 0 if it gives none */
  gchar *mean_file; /* as written there, or NULL */
  GStrv external_files; /* the files of ONNX weights that were read, or NULL */
  OclSuppression suppression; /* of an ONNX file only with all_outputs */
  GStrv class_names; /* one for each of the first output's values, from a ZipMap; or NULL */
  GHashTable *metadata; /* an ONNX file's metadata_props, string to string; never NULL */
} OclModel;

static inline gboolean
ocl_model_source_names_outputs (const OclModelSource *source)
{
  return source->output_names != NULL && source->output_names[0] != NULL;
}
