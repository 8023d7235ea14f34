/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/model.h"

#include "ocl/model/caffe/reader.h"
#include "ocl/model/file-kind.h"
#include "ocl/model/onnx/reader.h"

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

  model->format = kind == OCL_FILE_ONNX ? OCL_MODEL_ONNX : OCL_MODEL_CAFFE;
  if (!(kind == OCL_FILE_ONNX ? ocl_onnx_read : ocl_caffe_read) (file, source, model, error))
    return NULL;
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
  g_free (model);
}
