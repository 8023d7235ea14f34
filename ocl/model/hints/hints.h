/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a model's publisher says about feeding it and reading it, in or beside its file.
 *
 * Each reader fills in what its source says, into hints that start as zeroes. After an error they
 * are only to be cleared. What a source has beyond this is passed over. */
#pragma once

#include "ocl/model/file.h"

#define OCL_MAX_HINTED_SIZE 8192
#define OCL_MIN_CROP_FRACTION 0.125

typedef enum
{
  OCL_HINT_ANY_ORDER,
  OCL_HINT_RGB,
  OCL_HINT_BGR,
} OclOrderHint;

typedef enum
{
  OCL_HINT_ANY_FIT,
  OCL_HINT_STRETCH,
  OCL_HINT_CROP,
  OCL_HINT_LETTERBOX,
} OclFitHint;

/* What turns the output into scores. */
typedef enum
{
  OCL_HINT_ANY_SCORING,
  OCL_HINT_SIGMOID,
  OCL_HINT_AS_IT_IS,
} OclScoringHint;

/* What turns the logits of a set predictor, such as DETR, into scores. */
typedef enum
{
  OCL_HINT_ANY_QUERIES,
  OCL_HINT_SOFTMAX_QUERIES,
  OCL_HINT_SIGMOID_QUERIES,
} OclQueryHint;

typedef struct
{
  /* The input is (pixel in 0...255 - mean) * scale, by the net's channels. All are finite. */
  gboolean has_normalisation;
  gfloat mean[3], scale[3];
  OclOrderHint order;

  gint width, height; /* for a net that leaves them open; 0 if unknown */
  OclFitHint fit;
  gfloat crop_fraction; /* of each side, that is kept around the centre; 0 if unknown */

  OclScoringHint scoring;
  OclQueryHint queries;
  GStrv labels; /* or NULL */
} OclHints;

void ocl_hints_clear (OclHints *hints);

/* A Hugging Face or timm config.json, and a Hugging Face preprocessor_config.json. */
gboolean ocl_hints_read_hub_config (OclHints *hints, const gchar *path, GError **error);
gboolean ocl_hints_read_hub_preprocessor (OclHints *hints, const gchar *path, GError **error);

/* The .modelinfo file of GStreamer's inference elements. */
gboolean ocl_hints_read_modelinfo (OclHints *hints, const gchar *path, GError **error);

/* The @metadata of the ONNX file at @path. */
gboolean ocl_hints_read_metadata (
    OclHints *hints, GHashTable *metadata, const gchar *path, GError **error);

/* Only the size, which the model's reader needs; it cannot fail. */
void ocl_hints_read_metadata_size (OclHints *hints, GHashTable *metadata);

/* For the readers. These take any numbers. */

/* Says that @channel of the net wants pixel * @gain + @offset. FALSE if no net could. */
gboolean ocl_hints_set_channel (OclHints *hints, guint channel, gdouble gain, gdouble offset);

/* Both do nothing with numbers that are out of range. */
void ocl_hints_set_size (OclHints *hints, gdouble width, gdouble height);
void ocl_hints_set_crop_fraction (OclHints *hints, gdouble fraction);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclHints, ocl_hints_clear)
