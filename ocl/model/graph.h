/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network as both file formats are read into: float tensors of known shape, and a short list of
 * operations on them. Shapes are logical and row-major (NCHW for feature maps); how a device stores
 * a tensor is the executor's business. This header knows no OpenCL.
 *
 * Readers lower what they can: BatchNorm, Scale, Bias and PReLU become BINARY with a constant,
 * Split and Dropout vanish, a channel shuffle is RESHAPE, TRANSPOSE, RESHAPE, and global pooling is
 * POOL over the whole map. */
#pragma once

#include <glib.h>

#define OCL_MAX_RANK 6

/* Limits that every graph keeps, so that an element's index fits a gint and a tensor's bytes a
 * gsize. VGG-16's largest tensor has 103 million elements, and its weights take 528 MiB. */
#define OCL_MAX_TENSOR_ELEMENTS (1 << 28)
#define OCL_MAX_CONSTANT_BYTES (G_GUINT64_CONSTANT (2) << 30)
#define OCL_MAX_TENSORS 50000
#define OCL_MAX_OUTPUTS 256 /* detectors have a dozen at most */
#define OCL_MAX_WINDOW 16384 /* for a window's size, stride, dilation and padding */
#define OCL_MAX_HEAD_SIZE 128 /* for attention's D and E: kernels keep rows that long at hand */
#define OCL_MAX_INDEXED (1 << 24) /* the length of an axis whose indices a float holds exactly */

typedef struct
{
  guint rank; /* 0 for a scalar */
  gint dims[OCL_MAX_RANK]; /* each at least 1 */
} OclShape;

typedef struct _OclNode OclNode;

typedef struct
{
  guint id; /* its place in OclGraph.tensors */
  gchar *name;
  OclShape shape;
  GBytes *data; /* a constant's floats, aligned for float; else NULL */
  OclNode *producer; /* NULL for constants and inputs */
} OclTensor;

/* Each node has one output. Inputs in brackets are optional. */
typedef enum
{
  OCL_OP_CONV, /* x [N,C,H,W], constant weights [M,C/groups,KH,KW], [constant bias [M]] */
  OCL_OP_DENSE, /* x [...,K], constant weights [M,K], [constant bias [M]] -> [...,M] */
  OCL_OP_MATMUL, /* a [...,M,K], b [...,K,N], leading axes broadcast */
  OCL_OP_POOL, /* x [N,C,H,W] */
  OCL_OP_LRN, /* x [N,C,H,W] */
  OCL_OP_UNARY,
  OCL_OP_BINARY, /* a, b, broadcast as in numpy; either may be constant */
  OCL_OP_REDUCE, /* reduced axes stay, with size 1 */
  OCL_OP_SOFTMAX,
  OCL_OP_CONCAT,
  OCL_OP_SLICE,
  OCL_OP_PAD,
  OCL_OP_RESHAPE,
  OCL_OP_TRANSPOSE,
  OCL_OP_EXPAND, /* repeats x to fill a shape, as numpy broadcasts */
  OCL_OP_SELECT, /* condition != 0 ? a : b, all broadcast */
  /* These work along one axis. Their inputs have one rank, and broadcast along the other axes. An
   * index is a float; a negative one counts from the end, and one outside the axis is clamped. */
  OCL_OP_GATHER, /* x, indices, [weights, as long as the indices] */
  OCL_OP_SCATTER, /* x, indices, updates: x, with update i applied at index i, in order */
  OCL_OP_TOP_K, /* the indices of the largest values, descending; the first wins a tie, NaN none */
  OCL_OP_CUMSUM,
  /* Readers spell these out in the operations above, and ocl/net/rewrite finds them there. */
  OCL_OP_LAYER_NORM, /* x, constant scale [L], constant shift [L], along an axis of length L */
  OCL_OP_ATTENTION, /* queries [...,M,D], keys [...,D,N], values [...,N,E], [bias [...,M,N]] */
} OclOp;

typedef enum
{
  OCL_UNARY_RELU, /* x < 0 ? alpha * x : x */
  OCL_UNARY_CLIP, /* clamp (x, alpha, beta) */
  OCL_UNARY_ELU, /* x < 0 ? alpha * (exp (x) - 1) : x */
  OCL_UNARY_SIGMOID,
  OCL_UNARY_HARD_SIGMOID, /* clamp (alpha * x + beta, 0, 1) */
  OCL_UNARY_HARD_SWISH, /* x * clamp (x / 6 + 0.5, 0, 1) */
  OCL_UNARY_SWISH, /* x * sigmoid (x) */
  OCL_UNARY_GELU, /* x * (1 + erf (x / sqrt (2))) / 2 */
  OCL_UNARY_GELU_SIGMOID, /* x * sigmoid (alpha * x + beta * x^3), as GELU's approximations are */
  OCL_UNARY_TANH,
  OCL_UNARY_ERF,
  OCL_UNARY_ABS,
  OCL_UNARY_EXP,
  OCL_UNARY_LOG,
  OCL_UNARY_SQRT,
  OCL_UNARY_POWER, /* pow (x, alpha) */
  OCL_UNARY_SIN,
  OCL_UNARY_COS,
  OCL_UNARY_ATAN,
  OCL_UNARY_FLOOR,
  OCL_UNARY_ROUND, /* halves go to the even neighbour */
  OCL_UNARY_TRUNCATE,
  OCL_UNARY_IS_NAN, /* 1 or 0, as every truth is */
} OclUnary;

typedef enum
{
  OCL_BINARY_ADD,
  OCL_BINARY_SUB,
  OCL_BINARY_MUL,
  OCL_BINARY_DIV,
  OCL_BINARY_MAX,
  OCL_BINARY_MIN,
  OCL_BINARY_POW,
  OCL_BINARY_PRELU, /* a < 0 ? a * b : a */
  OCL_BINARY_REMAINDER, /* fmod (a, b) */
  OCL_BINARY_EQUAL,
  OCL_BINARY_LESS,
  OCL_BINARY_LESS_EQUAL,
} OclBinary;

typedef enum
{
  OCL_SCATTER_REPLACE,
  OCL_SCATTER_ADD,
  OCL_SCATTER_MUL,
  OCL_SCATTER_MAX,
  OCL_SCATTER_MIN,
} OclScatter;

typedef enum
{
  OCL_POOL_MAX,
  OCL_POOL_AVERAGE, /* over the part of the window inside the image */
  OCL_POOL_AVERAGE_PADDED, /* over the part inside the padded image, as Caffe does */
} OclPool;

typedef enum
{
  OCL_REDUCE_MEAN,
  OCL_REDUCE_SUM,
  OCL_REDUCE_MAX,
} OclReduce;

/* A sliding window; index 0 is y and 1 is x. */
typedef struct
{
  gint kernel[2], stride[2], dilation[2], pad_before[2], pad_after[2];
} OclWindow;

/* clang-format off */
typedef struct
{
  OclOp op;
  union
  {
    struct { OclWindow window; gint groups; } conv;
    /* @round_up adds a last, partial window, unless that would start past the image. */
    struct { OclWindow window; OclPool kind; gboolean round_up; } pool;
    /* x * (bias + alpha / n * sum of squares) ^ -beta, over n = size channels, from (size - 1) / 2
     * before, or over n = size * size pixels of one channel; zeros lie outside. */
    struct { gint size; gfloat alpha, beta, bias; gboolean within_channel; } lrn;
    /* A CLIP with a @step stands for a quantiser's range: see saturation.h. */
    struct { OclUnary kind; gfloat alpha, beta, step; } unary;
    struct { OclBinary kind; } binary;
    struct { OclReduce kind; guint axes; /* bit i for axis i */ } reduce;
    struct { guint axis; } softmax;
    struct { guint axis; } concat;
    /* Output index i of an axis is input index start + i * step; a step may be negative. */
    struct { gint start[OCL_MAX_RANK], step[OCL_MAX_RANK], count[OCL_MAX_RANK]; } slice;
    struct { gint before[OCL_MAX_RANK], after[OCL_MAX_RANK]; gfloat value; } pad;
    struct { OclShape shape; } reshape;
    /* Output axis i is input axis order[i]. */
    struct { guint order[OCL_MAX_RANK]; } transpose;
    struct { OclShape shape; } expand;
    /* Output i is the sum of weights[k] * x[indices[k]] over the @taps k from i * taps on. A tap
     * of weight 0 is left out. Resizing and sampling are such sums. */
    struct { guint axis; gint taps; } gather;
    struct { guint axis; OclScatter kind; } scatter;
    struct { guint axis; gint count; } top_k;
    struct { guint axis; } cumsum;
    /* c / sqrt (mean (c * c) + epsilon) * scale + shift, where c is x, less its mean if @centers. */
    struct { guint axis; gfloat epsilon; gboolean centers; } layer_norm;
    /* softmax (queries * keys * scale + bias) * values. Leading axes and the bias broadcast. */
    struct { gfloat scale; } attention;
  };
} OclOperation;
/* clang-format on */

struct _OclNode
{
  gchar *name; /* the layer's, for errors and profiles */
  OclOperation operation;
  guint n_inputs;
  OclTensor **inputs;
  OclTensor *output;
};

/* Any tensor may be an output, also an input or a constant, and under several names. */
typedef struct
{
  gchar *name;
  OclTensor *tensor;
} OclGraphOutput;

typedef struct
{
  GPtrArray *tensors; /* OclTensor, owned */
  GPtrArray *nodes; /* OclNode, owned, each after the producers of its inputs */
  GPtrArray *inputs; /* OclTensor, known by their own names */
  GArray *outputs; /* OclGraphOutput */
  guint64 constant_bytes; /* of all its constants */
} OclGraph;

static inline OclTensor *
ocl_graph_get_input (const OclGraph *graph, guint index)
{
  return g_ptr_array_index (graph->inputs, index);
}

static inline OclTensor *
ocl_graph_get_output (const OclGraph *graph, guint index)
{
  return g_array_index (graph->outputs, OclGraphOutput, index).tensor;
}

static inline const gchar *
ocl_graph_get_output_name (const OclGraph *graph, guint index)
{
  return g_array_index (graph->outputs, OclGraphOutput, index).name;
}

gsize ocl_shape_get_count (const OclShape *shape);
gboolean ocl_shape_equal (const OclShape *a, const OclShape *b);
gchar *ocl_shape_to_string (const OclShape *shape); /* "1x3x224x224" */

/* Fails for an empty shape and for one past the limits. */
gboolean ocl_shape_check (const OclShape *shape, GError **error);

/* Fills @shape from sizes that come from a file, and checks it. */
gboolean ocl_shape_init (OclShape *shape, const gint64 *dims, gsize rank, GError **error);

/* The shape that numpy broadcasts @a and @b to. It may be past the limits. */
gboolean ocl_shape_broadcast (const OclShape *a, const OclShape *b, OclShape *result);

/* "conv", "dense" and so on. */
const gchar *ocl_op_get_name (OclOp op);

/* Checks an operation against its inputs and works out its output's shape. */
gboolean ocl_operation_infer_shape (const OclOperation *operation, OclTensor *const *inputs,
    guint n_inputs, OclShape *shape, GError **error);

OclGraph *ocl_graph_new (void);
void ocl_graph_free (OclGraph *graph);

/* These check shapes and limits, and return a tensor that the graph owns. The graph takes its own
 * reference to @data. */
OclTensor *ocl_graph_add_input (
    OclGraph *graph, const gchar *name, const OclShape *shape, GError **error);
OclTensor *ocl_graph_add_constant (
    OclGraph *graph, const gchar *name, const OclShape *shape, GBytes *data, GError **error);

/* Appends a node, works out its output's shape, and returns that output, named as the node is. An
 * error does not name the node: the caller knows what the user calls it. */
OclTensor *ocl_graph_add_node (OclGraph *graph, const gchar *name, const OclOperation *operation,
    OclTensor *const *inputs, guint n_inputs, GError **error);

/* Appends @tensor, which is one of @graph's, to its outputs. */
gboolean ocl_graph_add_output (
    OclGraph *graph, const gchar *name, OclTensor *tensor, GError **error);

/* Removes the nodes and tensors that no output depends on, and renumbers the tensors. The inputs
 * always stay. */
void ocl_graph_prune (OclGraph *graph);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclGraph, ocl_graph_free)
