/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The nodes of an ONNX graph, as steps, and the values that connect them. */
#pragma once

#include "ocl/model/name-list.h"
#include "ocl/model/onnx/node.h"

typedef struct _OclOnnxStep OclOnnxStep;
typedef struct _OclOnnxBranch OclOnnxBranch;

typedef struct
{
  const gchar *name;
  /* Where it comes from: one of these */
  OclOnnxStep *producer;
  OnnxTensor *initializer;
  const OnnxPort *port;
  gboolean varies; /* with the frame */
  gboolean needed;
  /* Once it is built */
  OclTensor *tensor; /* NULL if it has no elements */
  OclOnnxTraits traits;
} OclOnnxValue;

struct _OclOnnxBranch
{
  const OclOnnxValue *condition;
  gboolean when;
  const OclOnnxBranch *parent; /* or NULL */
};

struct _OclOnnxStep
{
  const OnnxNode *message;
  const gchar *name;
  const OclOnnxOperator *row; /* NULL if it is not supported */
  const gchar *type; /* as an error calls it */
  const OclOnnxBranch *branch; /* or NULL */
  GPtrArray *inputs, *outputs; /* OclOnnxValue; an input that is left out is NULL */
  gboolean needed;
};

/* Whether it is a convolution or a matrix product, in any of their forms. */
static inline gboolean
ocl_onnx_step_has_weights (const OclOnnxStep *step)
{
  return strstr (step->type, "Conv") != NULL || strstr (step->type, "Gemm") != NULL ||
      strstr (step->type, "MatMul") != NULL;
}

/* Whether @value, which may be NULL, is a number from the file, reshaped or cast at most. */
static inline gboolean
ocl_onnx_value_is_stored (const OclOnnxValue *value)
{
  while (value != NULL && value->producer != NULL && value->producer->inputs->len > 0 &&
      ocl_words_find ("Unsqueeze Cast Identity", value->producer->type) >= 0)
    value = g_ptr_array_index (value->producer->inputs, 0);
  return value != NULL &&
      (value->initializer != NULL ||
          (value->producer != NULL && g_str_equal (value->producer->type, "Constant")));
}
