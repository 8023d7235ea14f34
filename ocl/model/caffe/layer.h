/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A Caffe layer being turned into nodes. A new type of layer is one function and one row in the
 * table of the file that suits it. */
#pragma once

#include "ocl/model/caffe/fields.h"
#include "ocl/model/description.h"
#include "ocl/model/lower.h"

typedef struct
{
  OclBuilder *builder;
  OclFields params; /* its `..._param` block */
  OclTensor **bottoms, **tops;
  guint n_bottoms, n_tops;
  const GArray *blobs; /* its OclCaffeBlob, or NULL */
  const gchar *weights_path; /* NULL if none was given */
  guint n_blobs_taken;
  OclSuppression *suppression; /* the model's */
} OclCaffeLayer;

#define OCL_CAFFE_MANY G_MAXUINT

typedef struct
{
  const gchar *type; /* matched without regard to case and underscores, which covers V1's names */
  /* Returns the first top, and sets any others. @x is the first bottom. */
  OclTensor *(*build) (OclCaffeLayer *layer, OclTensor *x);
  const gchar *block; /* the name of its parameters' block, or NULL */
  const gchar *fields; /* all that may stand in the block, besides `engine` and the fillers */
  guint min_bottoms, max_bottoms; /* 0 is 1 */
  guint max_tops; /* 0 is 1 */
  gboolean is_loss; /* its other bottoms are labels, and it needs no top */
} OclCaffeLayerType;

/* Each ends with an empty row. */
extern const OclCaffeLayerType ocl_caffe_filter_layers[];
extern const OclCaffeLayerType ocl_caffe_value_layers[];
extern const OclCaffeLayerType ocl_caffe_shape_layers[];
extern const OclCaffeLayerType ocl_caffe_detection_layers[];

/* All of them, and then NULL */
extern const OclCaffeLayerType *const ocl_caffe_layer_tables[];

gboolean ocl_caffe_type_equal (const gchar *a, const gchar *b);
const OclCaffeLayerType *ocl_caffe_find_layer_type (const gchar *type);

/* The layer's next blob, which must have @shape, as a constant. */
OclTensor *ocl_caffe_layer_take_blob (OclCaffeLayer *layer, const OclShape *shape);
OclTensor *ocl_caffe_layer_take_vector (OclCaffeLayer *layer, gint length);

/* The axis of the first bottom that the field @name gives. */
guint ocl_caffe_layer_get_axis (OclCaffeLayer *layer, const gchar *name, gint fallback);

/* The size of axis 1 of the first bottom. */
gint ocl_caffe_layer_get_channels (OclCaffeLayer *layer);

/* Checks the fields of @definition, builds the layer and checks that it used all its blobs. */
void ocl_caffe_layer_build (
    OclCaffeLayer *layer, const OclCaffeLayerType *type, const OclTextField *definition);
