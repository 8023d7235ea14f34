/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a Caffe or ONNX model into a graph. Thread-safe, and knows no OpenCL. */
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
  const gchar *output_name; /* NULL for the net's output */
  gint input_width, input_height; /* 0 for the net's own */
  gboolean keep_batch; /* keep the declared batch; by default it becomes 1 */
} OclModelSource;

typedef struct
{
  OclModelFormat format;
  OclGraph *graph; /* pruned, with its input and output set */
  gboolean channels_last; /* the input is [N,H,W,C], not [N,C,H,W] */
  /* What a Caffe train_val file's transform_param says */
  guint n_means; /* 0 if it gives none */
  gfloat means[3];
  gfloat scale; /* 0 if it gives none */
  gchar *mean_file; /* as written there, or NULL */
  GStrv external_files; /* the files of ONNX weights that were read, or NULL */
} OclModel;

OclModel *ocl_model_load (const OclModelSource *source, GError **error);
void ocl_model_free (OclModel *model);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclModel, ocl_model_free)
