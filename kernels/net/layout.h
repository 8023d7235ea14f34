/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the network kernels share. Offsets and strides count elements, not bytes.
 * Valid as C and as OpenCL C. */
#ifndef OCL_KERNELS_NET_LAYOUT_H
#define OCL_KERNELS_NET_LAYOUT_H

#define NET_MAX_AXES 7 /* the batch, and a tensor's six */

/* A convolution may carry the kinds up to NET_ACTIVATION_SWISH, with the meanings of OclUnary. */
enum
{
  NET_ACTIVATION_NONE,
  NET_ACTIVATION_CLIP, /* also plain ReLU, as alpha = 0 and beta = infinity */
  NET_ACTIVATION_LEAKY,
  NET_ACTIVATION_HARD_SIGMOID,
  NET_ACTIVATION_HARD_SWISH,
  NET_ACTIVATION_SIGMOID,
  NET_ACTIVATION_GELU,
  NET_ACTIVATION_GELU_SIGMOID,
  NET_ACTIVATION_SWISH,
  NET_ACTIVATION_ELU,
  NET_ACTIVATION_TANH,
  NET_ACTIVATION_ERF,
  NET_ACTIVATION_ABS,
  NET_ACTIVATION_EXP,
  NET_ACTIVATION_LOG,
  NET_ACTIVATION_SQRT,
  NET_ACTIVATION_POWER,
  NET_ACTIVATION_SIN,
  NET_ACTIVATION_COS,
  NET_ACTIVATION_ATAN,
  NET_ACTIVATION_FLOOR,
  NET_ACTIVATION_ROUND,
  NET_ACTIVATION_TRUNCATE,
  NET_ACTIVATION_IS_NAN,
};

typedef struct
{
  int kind;
  float alpha, beta;
} NetActivation;

/* What an elementwise step makes of its operands a, b and c, before its activation. */
enum
{
  NET_COMBINE_COPY, /* a */
  NET_COMBINE_ADD,
  NET_COMBINE_SUB,
  NET_COMBINE_MUL,
  NET_COMBINE_DIV,
  NET_COMBINE_MAX,
  NET_COMBINE_MIN,
  NET_COMBINE_POW,
  NET_COMBINE_PRELU,
  NET_COMBINE_MUL_ADD, /* a * b + c */
  NET_COMBINE_REMAINDER,
  NET_COMBINE_EQUAL,
  NET_COMBINE_LESS,
  NET_COMBINE_LESS_EQUAL,
  NET_COMBINE_SELECT, /* a != 0 ? b : c */
};

/* As OclPool. */
enum
{
  NET_POOL_MAX,
  NET_POOL_AVERAGE,
  NET_POOL_AVERAGE_PADDED,
};

/* As OclReduce. */
enum
{
  NET_REDUCE_MEAN,
  NET_REDUCE_SUM,
  NET_REDUCE_MAX,
};

/* Feature maps, channels last: channel c of pixel (x, y) of image n is at
 * offset + ((n * height + y) * width + x) * pixel_stride + c. */
typedef struct
{
  int offset, pixel_stride;
  int images, height, width, channels;
  int is_half;
} NetMap;

typedef struct
{
  int height, width;
  int stride_y, stride_x;
  int dilation_y, dilation_x;
  int pad_top, pad_left, pad_bottom, pad_right;
} NetWindow;

typedef struct
{
  NetMap input, residual, output;
  NetWindow window;
  NetActivation activation;
  int groups;
  int has_residual;
} NetConv;

typedef struct
{
  int size;
  float scale; /* alpha over the number of terms */
  float beta, bias;
  int within_channel;
} NetLrn;

/* The sizes of a loop nest, innermost first. */
typedef struct
{
  int sizes[NET_MAX_AXES];
} NetExtent;

/* Where an operand lies along each axis of a NetExtent. */
typedef struct
{
  int offset;
  int strides[NET_MAX_AXES];
  int is_half;
} NetStrides;

typedef struct
{
  NetExtent extent;
  NetStrides output, a, b, c;
  int combine;
  NetActivation activation;
} NetElementwise;

/* @lines walks the starts of lines of @length elements. */
typedef struct
{
  NetExtent lines;
  NetStrides from, to;
  int length, from_step, to_step;
} NetLines;

typedef struct
{
  float epsilon;
  int centers;
} NetLayerNorm;

#define NET_STACK_AXES 4
#define NET_MAX_HEAD_SIZE 128 /* as OCL_MAX_HEAD_SIZE */

/* The leading axes of a stack of matrices, innermost first. */
typedef struct
{
  int sizes[NET_STACK_AXES];
} NetStack;

/* An operand's strides from row to row, from column to column, and along a NetStack. */
typedef struct
{
  int offset, row, column;
  int strides[NET_STACK_AXES];
  int is_half;
} NetMatrices;

/* output [rows][columns] = a [rows][depth] * b [depth][columns] */
typedef struct
{
  NetStack stack;
  NetMatrices a, b, output;
  int rows, columns, depth;
} NetProduct;

/* output [n_queries][width] = softmax (queries [n_queries][depth] * keys [depth][n_keys] * scale +
 * bias) * values [n_keys][width] */
typedef struct
{
  NetStack stack;
  NetMatrices queries, keys, values, bias, output;
  int n_queries, n_keys, depth, width;
  float scale;
  int has_bias;
} NetAttention;

/* A step along one axis, on which x has @length elements and the operands have these steps. */
typedef struct
{
  NetExtent extent;
  NetStrides output, x, indices, values;
  int length;
  int count; /* of taps, of updates, or of the output's elements on that axis */
  int output_step, x_step, index_step, value_step;
} NetIndexing;

#endif
