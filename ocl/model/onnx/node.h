/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An ONNX node being turned into the graph's. A new operator is one function and one row in the
 * table of the file that suits it. */
#pragma once

#include "ocl/model/lower.h"
#include "ocl/model/onnx/tensor.h"

/* What is known of a value beside its tensor. */
typedef struct
{
  gint type; /* of its elements, by ONNX's number */
  /* If the value is levels that were quantised with @scale and @zero_point, @real is what they
   * stand for, before rounding; else NULL. Whoever dequantises them alike can take that instead. */
  OclTensor *real;
  gfloat scale, zero_point;
  /* A sequence is the tensor that it is split from, along @axis and by @sizes, which may be NULL.
   */
  struct
  {
    gboolean is_split, keeps_axis;
    guint axis;
    const OclTensor *sizes;
  } sequence;
  /* Whether operators that dequantise read it, and whether anything else does */
  gboolean read_as_levels, read_as_numbers;
} OclOnnxTraits;

typedef struct
{
  OclBuilder *builder;
  OclOnnxDocument *document;
  const OnnxNode *message;
  gint64 opset;
  gint variant; /* from the operator's row */
  OclTensor **inputs; /* NULL where one is left out or has no elements */
  OclTensor **outputs;
  OclOnnxTraits *input_traits, *output_traits;
  guint n_inputs, n_outputs;
  /* Of the outputs whose traits give none; at first the first input's. A further output with
   * neither a tensor nor a type of its own is not supported. */
  gint type;
} OclOnnxNode;

typedef enum
{
  OCL_ONNX_ANY_DATA,
  OCL_ONNX_CONSTANTS_ONLY, /* it is computed at load, and cannot run on a frame */
  OCL_ONNX_READS_SHAPE, /* its result is constant whatever its input */
  OCL_ONNX_READS_TYPE, /* its result is constant if its first input is */
  OCL_ONNX_MOVES_LEVELS, /* it gives the same before and after its first input is quantised */
  OCL_ONNX_READS_LEVELS, /* it dequantises the integers that it reads */
} OclOnnxReach;

typedef struct
{
  const gchar *name; /* after its domain and a dot, if it is not a standard one */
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
extern const OclOnnxOperator ocl_onnx_attention_operators[];
extern const OclOnnxOperator ocl_onnx_indexing_operators[];
extern const OclOnnxOperator ocl_onnx_logic_operators[];
extern const OclOnnxOperator ocl_onnx_product_operators[];
extern const OclOnnxOperator ocl_onnx_quantized_operators[];
extern const OclOnnxOperator ocl_onnx_sampling_operators[];
extern const OclOnnxOperator ocl_onnx_resize_operators[];
extern const OclOnnxOperator ocl_onnx_shape_operators[];
extern const OclOnnxOperator ocl_onnx_statistics_operators[];
extern const OclOnnxOperator ocl_onnx_value_operators[];

/* All of them, and then NULL */
extern const OclOnnxOperator *const ocl_onnx_operator_tables[];

const OclOnnxOperator *ocl_onnx_find_operator (const gchar *name);

/* Checks the node against @row and fills its outputs. */
void ocl_onnx_node_build (OclOnnxNode *node, const OclOnnxOperator *row);

/* What the operator @name makes of @inputs, which are floats, with @node's attributes. */
OclTensor *ocl_onnx_node_build_as (
    const OclOnnxNode *node, const gchar *name, OclTensor **inputs, guint n_inputs);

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

/* A constant input's indices into an axis of @size, with an error if one lies outside. Indices that
 * are computed for each frame pass. */
void ocl_onnx_check_indices (const OclOnnxNode *node, const OclTensor *indices, gint size);
