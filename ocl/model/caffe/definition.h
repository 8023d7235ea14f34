/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A prototxt as the net that it is at test time: its layers, how they connect, and which of them
 * the outputs need. */
#pragma once

#include "ocl/model/caffe/layer.h"
#include "ocl/model/description.h"

typedef struct _OclCaffeStage OclCaffeStage;

/* One value of a blob. A layer that works in place makes a new one under the same name. */
typedef struct
{
  const gchar *name;
  OclCaffeStage *producer;
  guint index; /* among its producer's tops */
  gboolean is_label; /* it exists only in training */
  gboolean is_consumed; /* by a layer that is part of the answer */
  gboolean needed;
  OclTensor *tensor; /* once it is built */
} OclCaffeTop;

/* A layer, or the `input` fields at the top of the file. */
struct _OclCaffeStage
{
  const OclTextField *block;
  const gchar *name, *type_name;
  const OclCaffeLayerType *type; /* NULL for a source of data, and if it is not supported */
  gboolean is_source;
  gboolean needed;
  GPtrArray *bottoms; /* OclCaffeTop */
  GPtrArray *tops; /* OclCaffeTop, owned */
};

typedef struct
{
  GPtrArray *stages; /* OclCaffeStage, owned, in the file's order */
  GPtrArray *outputs; /* OclCaffeTop, as the source asks for them */
  const OclCaffeStage *culprit; /* the stage that an error is about, or NULL */
} OclCaffeDefinition;

/* Errors go to @builder. The result points into @root, and is to be cleared in any case. */
void ocl_caffe_definition_init (OclCaffeDefinition *self, OclBuilder *builder,
    const OclTextField *root, const OclModelSource *source);
void ocl_caffe_definition_clear (OclCaffeDefinition *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclCaffeDefinition, ocl_caffe_definition_clear)
