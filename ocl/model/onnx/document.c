/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/onnx/document.h"

enum
{
  MODEL_GRAPH = 7,
  MODEL_OPSET = 8,
  MODEL_METADATA = 14,
};

enum
{
  GRAPH_NODE = 1,
  GRAPH_INITIALIZER = 5,
  GRAPH_INPUT = 11,
  GRAPH_OUTPUT = 12,
};

gboolean
ocl_onnx_is_standard_domain (const gchar *domain)
{
  return domain == NULL || *domain == '\0' || g_str_equal (domain, "ai.onnx");
}

OnnxAttribute *
ocl_onnx_find_attribute (const OnnxNode *node, const gchar *name)
{
  for (gsize i = 0; i < node->n_attribute; i++)
    if (g_strcmp0 (node->attribute[i]->name, name) == 0)
      return node->attribute[i];
  return NULL;
}

static gboolean
append (OclProtobufReader *reader, const OclProtobufField *field,
    const ProtobufCMessageDescriptor *descriptor, GPtrArray *messages, GError **error)
{
  gpointer message = ocl_protobuf_unpack (reader, field, descriptor, error);

  if (message != NULL)
    g_ptr_array_add (messages, message);
  return message != NULL;
}

static gboolean
read_graph_record (
    OclProtobufReader *reader, const OclProtobufField *field, gpointer data, GError **error)
{
  OclOnnxDocument *self = data;

  switch (field->number) {
    case GRAPH_NODE:
      return append (reader, field, &ocl__onnx__node__descriptor, self->nodes, error);
    case GRAPH_INITIALIZER:
      return append (reader, field, &ocl__onnx__tensor__descriptor, self->initializers, error);
    case GRAPH_INPUT:
      return append (reader, field, &ocl__onnx__port__descriptor, self->inputs, error);
    case GRAPH_OUTPUT:
      return append (reader, field, &ocl__onnx__port__descriptor, self->outputs, error);
    default:
      return TRUE;
  }
}

static gboolean
read_model_record (
    OclProtobufReader *reader, const OclProtobufField *field, gpointer data, GError **error)
{
  OclOnnxDocument *self = data;

  if (field->number == MODEL_GRAPH)
    return ocl_protobuf_for_each (reader, field, read_graph_record, self, error);
  if (field->number == MODEL_METADATA)
    return append (reader, field, &ocl__onnx__setting__descriptor, self->metadata, error);
  if (field->number != MODEL_OPSET)
    return TRUE;

  Ocl__Onnx__Opset *opset =
      ocl_protobuf_unpack (reader, field, &ocl__onnx__opset__descriptor, error);
  if (opset == NULL)
    return FALSE;

  if (ocl_onnx_is_standard_domain (opset->domain))
    self->opset = opset->version;
  ocl_protobuf_free (opset);
  return TRUE;
}

static gboolean
check_opset (const OclFile *file, gint64 opset, GError **error)
{
  /* It is the last thing that exporters write. */
  if (opset < 1)
    return ocl_file_fail (file, error, OCL_ERROR_FORMAT,
        "names no opset, so it is truncated or damaged. Download or copy it again.");
  if (opset > OCL_ONNX_NEWEST_ACCEPTED_OPSET)
    return ocl_file_fail (file, error, OCL_ERROR_UNSUPPORTED,
        "has opset %" G_GINT64_FORMAT ". Export it with one of the " OCL_ONNX_OPSETS ".", opset);
  return TRUE;
}

OclOnnxDocument *
ocl_onnx_document_read (const OclFile *file, GError **error)
{
  g_autoptr (OclOnnxDocument) self = g_new0 (OclOnnxDocument, 1);
  OclProtobufField whole;

  self->nodes = g_ptr_array_new_with_free_func (ocl_protobuf_free);
  self->initializers = g_ptr_array_new_with_free_func (ocl_protobuf_free);
  self->inputs = g_ptr_array_new_with_free_func (ocl_protobuf_free);
  self->outputs = g_ptr_array_new_with_free_func (ocl_protobuf_free);
  self->metadata = g_ptr_array_new_with_free_func (ocl_protobuf_free);
  self->subgraphs = g_ptr_array_new_with_free_func (ocl_protobuf_free);
  self->external_files = g_ptr_array_new_with_free_func (g_free);

  if (!ocl_protobuf_reader_init (&self->reader, file, &whole, error) ||
      !ocl_protobuf_for_each (&self->reader, &whole, read_model_record, self, error) ||
      !check_opset (file, self->opset, error))
    return NULL;

  self->graph = (OnnxGraph){
    .n_node = self->nodes->len,
    .node = (OnnxNode **) self->nodes->pdata,
    .n_initializer = self->initializers->len,
    .initializer = (OnnxTensor **) self->initializers->pdata,
    .n_input = self->inputs->len,
    .input = (OnnxPort **) self->inputs->pdata,
    .n_output = self->outputs->len,
    .output = (OnnxPort **) self->outputs->pdata,
  };
  return g_steal_pointer (&self);
}

void
ocl_onnx_document_free (OclOnnxDocument *document)
{
  if (document == NULL)
    return;

  g_ptr_array_unref (document->nodes);
  g_ptr_array_unref (document->initializers);
  g_ptr_array_unref (document->inputs);
  g_ptr_array_unref (document->outputs);
  g_ptr_array_unref (document->metadata);
  g_ptr_array_unref (document->subgraphs);
  g_ptr_array_unref (document->external_files);
  g_free (document);
}

const OnnxGraph *
ocl_onnx_document_get_subgraph (
    OclOnnxDocument *document, const OnnxAttribute *attribute, GError **error)
{
  OnnxGraph *graph = ocl_protobuf_unpack_bytes (
      &document->reader, attribute->graph, 0, &ocl__onnx__graph__descriptor, error);

  if (graph != NULL)
    g_ptr_array_add (document->subgraphs, graph);
  return graph;
}
