/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The records of an ONNX file, unpacked and not yet understood. */
#pragma once

#include "ocl/model/onnx/schema.pb-c.h"
#include "ocl/model/protobuf.h"

/* The range that is promised. A few later ones are accepted too, as operators rarely change, and an
 * older or newer form of one is refused by its attributes. */
#define OCL_ONNX_OPSETS "opsets 7 to 29"
#define OCL_ONNX_NEWEST_ACCEPTED_OPSET 32

typedef Ocl__Onnx__Attribute OnnxAttribute;
typedef Ocl__Onnx__Graph OnnxGraph;
typedef Ocl__Onnx__Node OnnxNode;
typedef Ocl__Onnx__Port OnnxPort;
typedef Ocl__Onnx__Tensor OnnxTensor;

typedef struct
{
  OclProtobufReader reader;
  gint64 opset;
  OnnxGraph graph; /* a view of the four arrays */
  GPtrArray *nodes, *initializers, *inputs, *outputs;
  GPtrArray *metadata; /* Ocl__Onnx__Setting */
  GPtrArray *subgraphs;
  GPtrArray *external_files; /* the paths of those that were read */
} OclOnnxDocument;

/* @file must outlive the result. */
OclOnnxDocument *ocl_onnx_document_read (const OclFile *file, GError **error);
void ocl_onnx_document_free (OclOnnxDocument *document);

/* Unpacks the graph in @attribute, which the document then owns. */
const OnnxGraph *ocl_onnx_document_get_subgraph (
    OclOnnxDocument *document, const OnnxAttribute *attribute, GError **error);

/* Whether @domain, which may be NULL, is that of ONNX's own operators. */
gboolean ocl_onnx_is_standard_domain (const gchar *domain);

/* NULL if there is none. */
OnnxAttribute *ocl_onnx_find_attribute (const OnnxNode *node, const gchar *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclOnnxDocument, ocl_onnx_document_free)
