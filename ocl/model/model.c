/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/model.h"

#include "ocl/base/log.h"
#include "ocl/model/caffe/reader.h"
#include "ocl/model/file-kind.h"
#include "ocl/model/onnx/reader.h"

static void
log_port (const gchar *kind, const gchar *name, const OclTensor *tensor)
{
  g_autofree gchar *shape = ocl_shape_to_string (&tensor->shape);

  OCL_INFO (OCL_LOG_MODEL, "%s \"%s\": %s", kind, name, shape);
}

static void
log_model (const OclModel *model, const OclModelSource *source)
{
  const OclGraph *graph = model->graph;

  OCL_INFO (OCL_LOG_MODEL,
      "read the %s model \"%s\": %u operations, %" G_GUINT64_FORMAT " bytes of weights",
      model->format == OCL_MODEL_ONNX ? "ONNX" : "Caffe", source->model_file, graph->nodes->len,
      graph->constant_bytes);
  if (source->weights_file != NULL)
    OCL_INFO (OCL_LOG_MODEL, "weights from \"%s\"", source->weights_file);
  for (guint i = 0; i < graph->inputs->len; i++)
    log_port ("input", ocl_graph_get_input (graph, i)->name, ocl_graph_get_input (graph, i));
  for (guint i = 0; i < graph->outputs->len; i++)
    log_port ("output", ocl_graph_get_output_name (graph, i), ocl_graph_get_output (graph, i));
}

OclModel *
ocl_model_load (const OclModelSource *source, GError **error)
{
  g_autoptr (OclFile) file = ocl_file_open (source->model_file, "model file", error);
  g_autoptr (OclModel) model = g_new0 (OclModel, 1);
  OclFileKind kind;

  /* Any text goes to the parser, which can say where it stops being a prototxt. */
  if (file == NULL ||
      !ocl_file_expect (file, OCL_FILE_PROTOTXT | OCL_FILE_TEXT | OCL_FILE_ONNX, &kind, error))
    return NULL;

  model->metadata = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  model->format = kind == OCL_FILE_ONNX ? OCL_MODEL_ONNX : OCL_MODEL_CAFFE;
  if (!(kind == OCL_FILE_ONNX ? ocl_onnx_read : ocl_caffe_read) (file, source, model, error))
    return NULL;
  log_model (model, source);
  return g_steal_pointer (&model);
}

void
ocl_model_free (OclModel *model)
{
  if (model == NULL)
    return;

  ocl_graph_free (model->graph);
  g_free (model->mean_file);
  g_strfreev (model->external_files);
  g_clear_pointer (&model->metadata, g_hash_table_unref);
  g_strfreev (model->class_names);
  g_free (model);
}
