/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's matrix products. */
#include "ocl/model/onnx/node.h"

static OclTensor *
transpose_matrix (OclBuilder *builder, OclTensor *matrix)
{
  gint64 order[OCL_MAX_RANK] = { 0, 1, 2, 3, 4, 5 };
  guint rows = ocl_builder_axis (builder, matrix, -2);

  order[rows] = rows + 1;
  order[rows + 1] = rows;
  return ocl_builder_transpose (builder, matrix, order, matrix->shape.rank);
}

static OclTensor *
build_gemm (OclOnnxNode *node, OclTensor *a)
{
  OclBuilder *builder = node->builder;
  OclTensor *b = node->inputs[1], *c = ocl_onnx_get_input (node, 2), *product;

  if (ocl_onnx_get_int (node, "transA", 0))
    a = transpose_matrix (builder, a);

  if (!ocl_onnx_get_int (node, "transB", 0))
    product = ocl_lower_matmul (builder, a, b);
  else if (b->data != NULL && b->shape.rank == 2)
    product = ocl_builder_dense (builder, a, b, NULL);
  else
    product = ocl_lower_matmul (builder, a, transpose_matrix (builder, b));

  product = ocl_lower_affine (builder, product, ocl_onnx_get_float (node, "alpha", 1), 0);
  if (c == NULL)
    return product;
  return ocl_builder_binary (builder, OCL_BINARY_ADD, product,
      ocl_lower_affine (builder, c, ocl_onnx_get_float (node, "beta", 1), 0));
}

static OclTensor *
build_matmul (OclOnnxNode *node, OclTensor *a)
{
  OclBuilder *builder = node->builder;
  OclTensor *b = node->inputs[1];
  gboolean is_row = a->shape.rank == 1, is_column = b->shape.rank == 1;

  /* A vector gains an axis for the product, which the result then loses. */
  OclTensor *product = ocl_lower_matmul (builder, is_row ? ocl_lower_flatten (builder, a, 0, 0) : a,
      is_column ? ocl_lower_flatten (builder, b, 1, 1) : b);
  if (product == NULL)
    return NULL;

  OclShape shape = product->shape;
  if (is_row)
    shape.dims[shape.rank - 2] = shape.dims[shape.rank - 1];
  shape.rank -= is_row + is_column;
  return ocl_builder_reshape (builder, product, &shape);
}

/* An operand of Einsum, with a character for each axis. The axes under an ellipsis are the digits,
 * counted from the end, so that they line up as in broadcasting. */
typedef struct
{
  OclTensor *tensor;
  gchar labels[2 * OCL_MAX_RANK + 1];
} Term;

#define ELLIPSIS_LABELS "543210"

static void
refuse_equation (OclBuilder *builder)
{
  ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
      "its equation does not match its inputs, or repeats a letter within one of them");
}

/* Labels @term by @text, in which an ellipsis stands for @n_hidden axes. */
static void
parse_term (OclBuilder *builder, Term *term, const gchar *text, gint n_hidden)
{
  g_autoptr (GString) labels = g_string_new (NULL);

  for (; *text != '\0' && labels->len <= OCL_MAX_RANK; text++) {
    if (g_str_has_prefix (text, "...")) {
      g_string_append (labels, &ELLIPSIS_LABELS[OCL_MAX_RANK - CLAMP (n_hidden, 0, OCL_MAX_RANK)]);
      text += 2;
    } else if (*text != ' ') {
      g_string_append_c (labels, *text);
    }
  }
  for (gsize i = 0; i < labels->len; i++)
    if (i == OCL_MAX_RANK || strchr (labels->str + i + 1, labels->str[i]) != NULL)
      refuse_equation (builder);
  g_strlcpy (term->labels, labels->str, OCL_MAX_RANK + 1);
}

/* Appends to @chosen those of @labels that are among @others, or with @wanted FALSE are not. */
static guint
choose_labels (gchar *chosen, const gchar *labels, const gchar *others, gboolean wanted)
{
  gsize length = strlen (chosen);

  for (; *labels != '\0'; labels++)
    if ((strchr (others, *labels) != NULL) == wanted)
      chosen[length++] = *labels;
  chosen[length] = '\0';
  return (guint) length;
}

/* @term with its axes in the order of @labels, and summed over the others. */
static OclTensor *
arrange (OclBuilder *builder, const Term *term, const gchar *labels)
{
  gchar kept[OCL_MAX_RANK + 1] = "";
  gint64 order[OCL_MAX_RANK];
  guint summed = 0, rank = choose_labels (kept, term->labels, labels, TRUE);

  if (rank != strlen (labels))
    refuse_equation (builder);
  if (builder->error != NULL)
    return NULL;

  for (guint i = 0; term->labels[i] != '\0'; i++)
    summed |= (guint) (strchr (labels, term->labels[i]) == NULL) << i;
  for (guint i = 0; i < rank; i++)
    order[i] = strchr (kept, labels[i]) - kept;

  OclTensor *sum = ocl_builder_reduce (builder, OCL_REDUCE_SUM, term->tensor, summed);
  return ocl_builder_transpose (builder, ocl_lower_squeeze (builder, sum, summed), order, rank);
}

/* One matrix product: [shared..., own of a, inner] times [shared..., inner, own of b]. */
static Term
contract (OclBuilder *builder, const Term *a, const Term *b, const gchar *wanted)
{
  gchar common[OCL_MAX_RANK + 1] = "", a_own[OCL_MAX_RANK + 1] = "", b_own[OCL_MAX_RANK + 1] = "";
  gchar left[OCL_MAX_RANK + 1] = "", right[OCL_MAX_RANK + 1] = "";
  Term result = { NULL };

  choose_labels (common, a->labels, b->labels, TRUE);
  choose_labels (a_own, a->labels, b->labels, FALSE);
  choose_labels (b_own, b->labels, a->labels, FALSE);

  guint n_shared = choose_labels (left, common, wanted, TRUE);
  guint rows_end = choose_labels (left, a_own, wanted, TRUE);
  g_strlcpy (result.labels, left, sizeof result.labels);
  choose_labels (result.labels, b_own, wanted, TRUE);
  guint a_rank = choose_labels (left, common, wanted, FALSE);

  choose_labels (right, common, wanted, TRUE);
  guint inner_end = choose_labels (right, common, wanted, FALSE);
  guint b_rank = choose_labels (right, b_own, wanted, TRUE);

  OclTensor *x = arrange (builder, a, left), *y = arrange (builder, b, right);
  OclTensor *product = ocl_lower_matmul (builder,
      ocl_lower_flatten (
          builder, ocl_lower_flatten (builder, x, rows_end, a_rank), n_shared, rows_end),
      ocl_lower_flatten (
          builder, ocl_lower_flatten (builder, y, inner_end, b_rank), n_shared, inner_end));
  if (builder->error != NULL)
    return result;

  gint64 dims[2 * OCL_MAX_RANK];
  gsize rank = 0;
  for (guint i = 0; i < rows_end; i++)
    dims[rank++] = (i < n_shared ? product : x)->shape.dims[i];
  for (guint i = inner_end; i < b_rank; i++)
    dims[rank++] = y->shape.dims[i];
  result.tensor = ocl_lower_reshape (builder, product, dims, rank);
  return result;
}

/* Without an arrow, the result has the ellipsis and then the letters that occur once, sorted. */
static gchar *
imply_result (const gchar *operands)
{
  GString *result = g_string_new ("...");

  for (gint letter = 'A'; letter <= 'z'; letter++)
    if (strchr (operands, letter) != NULL &&
        strchr (operands, letter) == strrchr (operands, letter))
      g_string_append_c (result, (gchar) letter);
  return g_string_free (result, FALSE);
}

static OclTensor *
build_einsum (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  const OnnxAttribute *equation = ocl_onnx_find_attribute (node->message, "equation");
  g_auto (GStrv) sides =
      g_strsplit (equation != NULL && equation->text != NULL ? equation->text : "", "->", 2);
  g_auto (GStrv) texts = g_strsplit (sides[0] != NULL ? sides[0] : "", ",", 3);
  Term terms[2] = { { NULL } }, result = { NULL };
  gint most_hidden = 0;

  if (sides[0] == NULL || node->n_inputs > 2 || g_strv_length (texts) != node->n_inputs ||
      node->inputs[node->n_inputs - 1] == NULL)
    return ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
        "its equation must have a term for each input, and two at most");

  for (guint i = 0; i < node->n_inputs; i++) {
    terms[i].tensor = node->inputs[i];
    parse_term (builder, &terms[i], texts[i], 0);

    gint n_hidden = (gint) node->inputs[i]->shape.rank - (gint) strlen (terms[i].labels);
    parse_term (builder, &terms[i], texts[i], n_hidden);
    if (strlen (terms[i].labels) != node->inputs[i]->shape.rank)
      refuse_equation (builder);
    most_hidden = MAX (most_hidden, n_hidden);
  }

  g_autofree gchar *text = sides[1] != NULL ? g_strdup (sides[1]) : imply_result (sides[0]);
  parse_term (builder, &result, text, most_hidden);
  if (node->n_inputs == 2 && builder->error == NULL)
    terms[0] = contract (builder, &terms[0], &terms[1], result.labels);
  return builder->error == NULL ? arrange (builder, &terms[0], result.labels) : NULL;
}

const OclOnnxOperator ocl_onnx_product_operators[] = {
  { "Gemm", build_gemm, 2, "alpha beta transA transB broadcast" },
  { "MatMul", build_matmul, 2 },
  { "Einsum", build_einsum, 1, "equation" },
  { NULL },
};
