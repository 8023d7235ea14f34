/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caffe's weights: the blobs of each layer, by the layer's name. */
#pragma once

#include "ocl/model/file.h"
#include "ocl/model/graph.h"

/* The fields of a caffemodel that hold its layers */
#define OCL_CAFFE_FIELD_LAYER 100
#define OCL_CAFFE_FIELD_LAYER_V1 2

typedef struct
{
  OclShape shape;
  GBytes *values; /* floats, as many as the shape says */
} OclCaffeBlob;

/* An empty array of OclCaffeBlob that owns their values. */
GArray *ocl_caffe_blobs_new (void);

/* Reads a caffemodel or an HDF5 file into a table from a layer's name to its array of blobs. */
GHashTable *ocl_caffe_weights_load (const gchar *path, GError **error);

/* Reads a binaryproto, which is one blob. The caller owns its values. */
gboolean ocl_caffe_blob_read (const OclFile *file, OclCaffeBlob *blob, GError **error);
