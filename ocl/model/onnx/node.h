/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An ONNX node being turned into the graph's. A new operator is one function and one row in the
 * table of the file that suits it. */
#pragma once

#include "ocl/model/lower.h"
#include "ocl/model/onnx/tensor.h"

typedef struct
{
  OclBuilder *builder;
  OclOnnxDocument *document;
  const OnnxNode *message;
  gint64 opset;
  gint variant; /* from the operator's row */
  OclTensor **inputs; /* NULL where one is left out or has no elements */
  const gboolean *input_is_integer;
  OclTensor **outputs;
  guint n_inputs, n_outputs;
  gboolean is_integer; /* of the outputs; at first as the first input */
} OclOnnxNode;

typedef enum
{
  OCL_ONNX_ANY_DATA,
  OCL_ONNX_CONSTANTS_ONLY, /* it is computed at load, and cannot run on a frame */
  OCL_ONNX_READS_SHAPE, /* its result is constant whatever its input */
  OCL_ONNX_READS_TYPE, /* its result is constant if its first input is */
} OclOnnxReach;

typedef struct
{
  const gchar *name;
  /* Returns the first output, and sets any others; NULL with no error is a tensor without elements.
   * @x is the first input. */
  OclTensor *(*build) (OclOnnxNode *node, OclTensor *x);
  guint n_required; /* this many of the first inputs are not NULL */
  const gchar *attributes; /* all that it may have, or NULL */
  gint variant; /* for a function that serves several operators */
  OclOnnxReach reach;
} OclOnnxOperator;

/* Each ends with an empty row. */
extern const OclOnnxOperator ocl_onnx_constant_operators[];
extern const OclOnnxOperator ocl_onnx_filter_operators[];
extern const OclOnnxOperator ocl_onnx_resize_operators[];
extern const OclOnnxOperator ocl_onnx_shape_operators[];
extern const OclOnnxOperator ocl_onnx_statistics_operators[];
extern const OclOnnxOperator ocl_onnx_value_operators[];

/* All of them, and then NULL */
extern const OclOnnxOperator *const ocl_onnx_operator_tables[];

const OclOnnxOperator *ocl_onnx_find_operator (const gchar *name);

/* Checks the node against @row and fills its outputs. */
void ocl_onnx_node_build (OclOnnxNode *node, const OclOnnxOperator *row);

/* Attributes */
gint64 ocl_onnx_get_int (const OclOnnxNode *node, const gchar *name, gint64 fallback);
gfloat ocl_onnx_get_float (const OclOnnxNode *node, const gchar *name, gfloat fallback);

/* The place of a string among the space-separated @choices, of which the first is the default. */
gint ocl_onnx_get_choice (const OclOnnxNode *node, const gchar *name, const gchar *choices);

/* NULL if it is left out. */
OclTensor *ocl_onnx_get_input (const OclOnnxNode *node, guint index);

/* An input's values; NULL if it is left out or, with an error, if it is not constant. */
const gfloat *ocl_onnx_get_constant (const OclOnnxNode *node, guint index, gsize *count);

/* A float as an integer, kept within ±G_MAXINT. */
gint64 ocl_onnx_to_int (gfloat value);

#define OCL_ONNX_NO_INPUT G_MAXUINT

/* Newer opsets moved many attributes to inputs. These read the attribute @name, which may be NULL,
 * or else the constant input @index. The first returns how many values there are, each kept within
 * ±G_MAXINT, and leaves the rest of @values alone. */
guint ocl_onnx_get_ints (
    const OclOnnxNode *node, const gchar *name, guint index, gint64 *values, guint capacity);
gfloat ocl_onnx_get_scalar (
    const OclOnnxNode *node, const gchar *name, guint index, gfloat fallback);

/* Rounds a constant towards zero, as a cast to an integer does. Refuses any other tensor. */
OclTensor *ocl_onnx_truncate (const OclOnnxNode *node, OclTensor *x);
