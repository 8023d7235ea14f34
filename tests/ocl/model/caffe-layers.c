/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each Caffe layer on a few numbers, against values worked out from its definition. */
#include "tests/ocl/model/fixture.h"

/* The input "x" holds -3, -2, -1, 0, 1 and so on. */
#define ROW "1, 2, 1, 2" /* two channels: -3 -2 and -1 0 */
#define SQUARE "1, 1, 3, 3" /* -3 -2 -1, 0 1 2, 3 4 5 */
#define COLUMN "1, 6, 1, 1"

#define LAYER(type, rest) "layer { name: 'it' type: '" type "' bottom: 'x' top: 'y' " rest " }"
#define BLOB(dims, data) "blobs { shape { dim: [" dims "] } data: [" data "] } "

/* The blob "b", which is x + 4 */
#define SECOND "layer { type: 'Power' bottom: 'x' top: 'b' power_param { shift: 4 } } "
/* The blob "b", which is the largest of each channel */
#define MAXIMA \
  "layer { type: 'Pooling' bottom: 'x' top: 'b' pooling_param { global_pooling: true } } "

static const struct
{
  const gchar *input, *layers, *expected;
} cases[] = {
  /* Filters */
  { SQUARE,
      LAYER ("Convolution",
          "convolution_param { num_output: 1 kernel_size: 2 }" BLOB ("1, 1, 2, 2", "1, 2, 3, 4")
              BLOB ("1", "10")),
      "1x1x2x2 = 7 17 37 47" },
  { SQUARE,
      LAYER ("Convolution",
          "convolution_param { num_output: 1 kernel_size: 2 dilation: 2 bias_term: false }" BLOB (
              "1, 1, 2, 2", "1, 2, 3, 4")),
      "1x1x1x1 = 24" },
  { SQUARE,
      LAYER ("Convolution",
          "convolution_param { num_output: 1 kernel_size: [1, 3] pad_w: 1 stride: [2, 1] "
          "bias_term: false }" BLOB ("1, 1, 1, 3", "1, 1, 1")),
      "1x1x2x3 = -5 -6 -3 7 12 9" },
  { SQUARE,
      LAYER ("Convolution",
          "convolution_param { num_output: 1 kernel_h: 3 kernel_w: 1 }" BLOB (
              "1, 1, 1, 3", "1, 1, 1")),
      "!layer \"it\"|1x1x3x1|1x1x1x3" },
  { ROW,
      LAYER ("Convolution",
          "convolution_param { num_output: 2 kernel_size: 1 group: 2 bias_term: false }" BLOB (
              "2, 1, 1, 1", "2, 3")),
      "1x2x1x2 = -6 -4 -3 0" },
  { ROW,
      LAYER ("ConvolutionDepthwise",
          "convolution_param { num_output: 2 kernel_size: 1 bias_term: false }" BLOB (
              "2, 1, 1, 1", "2, 3")),
      "1x2x1x2 = -6 -4 -3 0" },
  { ROW,
      LAYER ("DepthwiseConvolution",
          "convolution_param { num_output: 2 kernel_size: 1 group: 2 bias_term: false }" BLOB (
              "2, 1, 1, 1", "2, 3")),
      "1x2x1x2 = -6 -4 -3 0" },
  { ROW, LAYER ("Convolution", "convolution_param { num_output: 2 kernel_size: 1 group: 0 }"),
      "!0 groups" },
  { ROW, LAYER ("Convolution", "convolution_param { num_output: 2 kernal_size: 1 }"),
      "!\"kernal_size\" at line 2|misspelt" },
  { ROW,
      LAYER ("InnerProduct",
          "inner_product_param { num_output: 2 }" BLOB ("2, 4", "1, 0, 0, 0, 1, 1, 1, 1")
              BLOB ("2", "1, 2")),
      "1x2 = -2 -4" },
  { ROW,
      LAYER ("InnerProduct",
          "inner_product_param { num_output: 1 axis: -1 transpose: true bias_term: false }" BLOB (
              "2, 1", "1, 10")),
      "1x2x1x1 = -23 -1" },
  { ROW,
      LAYER ("InnerProduct",
          "inner_product_param { num_output: 2 transpose: true bias_term: false }" BLOB (
              "4, 2", "1, 1, 0, 1, 0, 1, 0, 1")),
      "1x2 = -3 -6" },
  { ROW,
      LAYER ("InnerProduct",
          "inner_product_param { num_output: 1 bias_term: false }" BLOB ("1, 4", "1, 1, 1, 1")
              BLOB ("1", "1")),
      "!takes 1 blobs|have 2|bias_term" },

  /* Pooling rounds up, and an average divides by the window inside the padded image. */
  { SQUARE, LAYER ("Pooling", "pooling_param { kernel_size: 2 stride: 2 }"), "1x1x2x2 = 1 2 4 5" },
  { SQUARE, LAYER ("Pooling", "pooling_param { kernel_size: 2 stride: 2 ceil_mode: false }"),
      "1x1x1x1 = 1" },
  { SQUARE, LAYER ("Pooling", "pooling_param { kernel_size: 2 stride: 2 round_mode: FLOOR }"),
      "1x1x1x1 = 1" },
  { SQUARE, LAYER ("Pooling", "pooling_param { pool: AVE kernel_size: 2 stride: 2 }"),
      "1x1x2x2 = -1 0.5 3.5 5" },
  { SQUARE, LAYER ("Pooling", "pooling_param { pool: 1 kernel_size: 2 stride: 2 pad: 1 }"),
      "1x1x2x2 = -0.75 -0.75 0.75 3" },
  { ROW, LAYER ("Pooling", "pooling_param { pool: AVE global_pooling: true }"),
      "1x2x1x1 = -2.5 -0.5" },
  { ROW, LAYER ("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 1 }"),
      "!MAX or AVE|STOCHASTIC" },
  { ROW, LAYER ("Pooling", "pooling_param { kernel_size: 7 }"), "!window of 7|1x2x1x2" },

  /* Normalisation */
  { ROW, LAYER ("LRN", "lrn_param { local_size: 3 alpha: 3 beta: 1 k: 2 }"),
      "1x2x1x2 = -0.25 -0.333333 -0.0833333 0" },
  { ROW,
      LAYER (
          "LRN", "lrn_param { local_size: 3 alpha: 9 beta: 1 k: 2 norm_region: WITHIN_CHANNEL }"),
      "1x2x1x2 = -0.214286 -0.142857 -0.5 0" },
  { ROW,
      LAYER ("BatchNorm",
          "batch_norm_param { eps: 1 }" BLOB ("2", "2, -2") BLOB ("2", "6, 30") BLOB ("1", "2")),
      "1x2x1x2 = -2 -1.5 0 0.25" },
  { ROW, LAYER ("BatchNorm", BLOB ("2", "2, -2") BLOB ("2", "6, 30") BLOB ("1", "0")),
      "1x2x1x2 = -948.683 -632.456 -316.228 0" },
  { ROW,
      LAYER ("BatchNorm",
          "batch_norm_param { eps: 1 scale_bias: true }" BLOB ("2", "1, -1") BLOB ("2", "3, 15")
              BLOB ("1", "1") BLOB ("2", "2, 4") BLOB ("2", "10, 20")),
      "1x2x1x2 = 6 7 20 21" },
  { ROW,
      LAYER ("BatchNorm",
          "batch_norm_param { eps: 0.75 use_global_stats: false }" BLOB ("2", "9, 9")
              BLOB ("2", "9, 9") BLOB ("1", "1")),
      "1x2x1x2 = -0.5 0.5 -0.5 0.5" },
  { ROW,
      LAYER ("BatchNorm",
          "batch_norm_param { eps: 1 use_global_stats: false bias_filler {} }" BLOB ("2", "1, -1")
              BLOB ("2", "3, 15") BLOB ("1", "1") BLOB ("2", "2, 4") BLOB ("2", "10, 20")),
      "1x2x1x2 = 6 7 20 21" },
  { ROW,
      LAYER ("BatchNorm",
          "batch_norm_param { eps: 1 use_global_stats: false scale_bias: false }" BLOB (
              "2", "1, -1") BLOB ("2", "3, 15") BLOB ("1", "1")),
      "1x2x1x2 = -2 -1.5 0 0.25" },
  { ROW, LAYER ("MVN", "mvn_param { eps: 1.5 }"), "1x2x1x2 = -0.25 0.25 -0.25 0.25" },
  { ROW, LAYER ("MVN", "mvn_param { across_channels: true normalize_variance: false }"),
      "1x2x1x2 = -1.5 -0.5 0.5 1.5" },
  { ROW, LAYER ("Normalize", ""), "1x2x1x2 = -0.801784 -0.534522 -0.267261 0" },
  { ROW,
      LAYER ("Normalize",
          "norm_param { across_spatial: false channel_shared: false }" BLOB ("2", "1, 10")),
      "1x2x1x2 = -0.948683 -1 -3.16228 0" },
  { ROW, LAYER ("Softmax", ""), "1x2x1x2 = 0.119203 0.119203 0.880797 0.880797" },
  { ROW, LAYER ("Softmax", "softmax_param { axis: -1 }"),
      "1x2x1x2 = 0.268941 0.731059 0.268941 0.731059" },

  /* Value by value */
  { COLUMN, LAYER ("ReLU", ""), "1x6x1x1 = 0 0 0 0 1 2" },
  { COLUMN, LAYER ("ReLU", "relu_param { negative_slope: .5f }"), "1x6x1x1 = -1.5 -1 -0.5 0 1 2" },
  { "1, 12", LAYER ("ReLU6", ""), "1x12 = 0 0 0 0 1 2 3 4 5 6 6 6" },
  { ROW, LAYER ("Clip", "clip_param { min: -2 max: -1 }"), "1x2x1x2 = -2 -2 -1 -1" },
  { ROW, LAYER ("PReLU", BLOB ("2", "2, 3")), "1x2x1x2 = -6 -4 -3 0" },
  { COLUMN, LAYER ("PReLU", "prelu_param { channel_shared: true }" BLOB ("", "2")),
      "1x6x1x1 = -6 -4 -2 0 1 2" },
  { COLUMN, LAYER ("ELU", "elu_param { alpha: 2 }"), "1x6x1x1 = -1.90043 -1.72933 -1.26424 0 1 2" },
  { ROW, LAYER ("Sigmoid", ""), "1x2x1x2 = 0.0474259 0.119203 0.268941 0.5" },
  { ROW, LAYER ("Swish", ""), "1x2x1x2 = -0.142278 -0.238406 -0.268941 0" },
  { ROW, LAYER ("Swish", "swish_param { beta: -1 }"), "1x2x1x2 = -2.85772 -1.76159 -0.731059 0" },
  { ROW, LAYER ("TanH", ""), "1x2x1x2 = -0.995055 -0.964028 -0.761594 0" },
  { COLUMN, LAYER ("AbsVal", ""), "1x6x1x1 = 3 2 1 0 1 2" },
  { COLUMN, LAYER ("BNLL", ""), "1x6x1x1 = 0.0485874 0.126928 0.313262 0.693147 1.31326 2.12693" },
  { ROW, LAYER ("Power", "power_param { power: 3 scale: 2 shift: 3 }"), "1x2x1x2 = -27 -1 1 27" },
  { ROW, LAYER ("Exp", "exp_param { base: 2 scale: -1 shift: 1 }"), "1x2x1x2 = 16 8 4 2" },
  { ROW, LAYER ("Log", "log_param { base: 2 shift: 4 }"), "1x2x1x2 = 0 1 1.58496 2" },
  { ROW, LAYER ("Dropout", "dropout_param { dropout_ratio: 0.5 }"), "1x2x1x2 = -3 -2 -1 0" },
  { ROW, LAYER ("Dropout", "dropout_param { dropout_ratio: 0.75 scale_train: false }"),
      "1x2x1x2 = -0.75 -0.5 -0.25 0" },
  { ROW, LAYER ("Scale", "scale_param { bias_term: true }" BLOB ("2", "2, 3") BLOB ("2", "10, 20")),
      "1x2x1x2 = 4 6 17 20" },
  { ROW, LAYER ("Scale", "scale_param { axis: 3 }" BLOB ("2", "2, 3")), "1x2x1x2 = -6 -6 -2 0" },
  { ROW, LAYER ("Scale", "scale_param { num_axes: 0 }" BLOB ("", "2")), "1x2x1x2 = -6 -4 -2 0" },
  { ROW,
      MAXIMA "layer { type: 'Flatten' bottom: 'b' top: 'b' }" LAYER (
          "Scale", "bottom: 'b' scale_param { axis: 0 }"),
      "1x2x1x2 = 6 4 0 0" },
  { ROW, LAYER ("Bias", "bias_param { num_axes: -1 }" BLOB ("2, 1, 2", "1, 2, 3, 4")),
      "1x2x1x2 = -2 0 2 4" },
  { ROW, SECOND LAYER ("Eltwise", "bottom: ['b', 'b']"), "1x2x1x2 = -1 2 5 8" },
  { ROW, SECOND LAYER ("Eltwise", "bottom: 'b' eltwise_param { coeff: [2, -1] }"),
      "1x2x1x2 = -7 -6 -5 -4" },
  { ROW, SECOND LAYER ("Eltwise", "bottom: 'b' eltwise_param { operation: PROD }"),
      "1x2x1x2 = -3 -4 -3 0" },
  { ROW, SECOND LAYER ("Eltwise", "bottom: 'b' eltwise_param { operation: MAX }"),
      "1x2x1x2 = 1 2 3 4" },
  { ROW, MAXIMA LAYER ("Eltwise", "bottom: 'b'"), "!1x2x1x2 and 1x2x1x1" },
  { ROW, MAXIMA "layer { type: 'Axpy' bottom: ['b', 'x', 'x'] top: 'y' }", "1x2x1x2 = 3 2 -1 0" },
  { ROW, LAYER ("Axpy", ""), "!cannot have 1 bottoms" },

  /* Moving values */
  { ROW, SECOND LAYER ("Concat", "bottom: 'b'"), "1x4x1x2 = -3 -2 -1 0 1 2 3 4" },
  { ROW, SECOND LAYER ("Concat", "bottom: 'b' concat_param { concat_dim: 3 }"),
      "1x2x1x4 = -3 -2 1 2 -1 0 3 4" },
  { COLUMN,
      LAYER ("Slice", "top: ['b', 'c']") "layer { type: 'Concat' bottom: ['c', 'y'] top: 'z' }",
      "1x4x1x1 = 1 2 -3 -2" },
  { SQUARE, LAYER ("Slice", "top: 'b' slice_param { axis: 3 slice_point: 2 }"),
      "1x1x3x2 = -3 -2 0 1 3 4" },
  { COLUMN, LAYER ("Slice", "top: 'b' slice_param { slice_point: 6 }"), "!must rise" },
  { ROW, LAYER ("Split", "top: 'b'") "layer { type: 'Eltwise' bottom: ['y', 'b'] top: 'z' }",
      "1x2x1x2 = -6 -4 -2 0" },
  { SQUARE,
      "layer { type: 'Pooling' bottom: 'x' top: 'b' pooling_param { kernel_size: 2 } }" LAYER (
          "Crop", "bottom: 'b' crop_param { offset: [1, 0] }"),
      "1x1x2x2 = 0 1 3 4" },
  { SQUARE, MAXIMA LAYER ("Crop", "bottom: 'b' crop_param { offset: 2 }"), "1x1x1x1 = 5" },
  { SQUARE, MAXIMA LAYER ("Crop", "bottom: 'b' crop_param { offset: 3 }"), "!do not lie inside" },
  { ROW, LAYER ("Flatten", ""), "1x4 = -3 -2 -1 0" },
  { ROW, LAYER ("Flatten", "flatten_param { axis: 0 end_axis: -2 }"), "2x2 = -3 -2 -1 0" },
  { COLUMN, LAYER ("Reshape", "reshape_param { shape { dim: [0, -1, 2] } }"), "1x3x2" },
  { COLUMN, LAYER ("Reshape", "reshape_param { shape { dim: [2, 3] } axis: 1 num_axes: 1 }"),
      "1x2x3x1x1" },
  { "10, 6, 1, 1", LAYER ("Reshape", "reshape_param { shape { dim: [10, 2, -1] } }"), "1x2x3" },
  { "10, 6, 1, 1", LAYER ("Reshape", "reshape_param { shape { dim: [20, 3] } }"), "2x3" },
  { COLUMN, LAYER ("Reshape", "reshape_param { shape { dim: [4, -1] } }"), "!1x6x1x1|parts of 4" },
  { ROW, LAYER ("Permute", "permute_param { order: [0, 3] }"), "1x2x2x1 = -3 -1 -2 0" },
  { COLUMN, LAYER ("ShuffleChannel", "shuffle_channel_param { group: 2 }"),
      "1x6x1x1 = -3 0 -2 1 -1 2" },
  { "1, 2", LAYER ("Tile", "tile_param { tiles: 5 }"), "1x10 = -3 -2 -3 -2 -3 -2 -3 -2 -3 -2" },
};

START_TEST (layer_computes)
{
  g_autofree gchar *text = g_strdup_printf (
      "input: 'x' input_shape { dim: [%s] }\n%s\n", cases[_i].input, cases[_i].layers);

  ocl_model_free (fixture_check (
      (OclModelSource){ fixture_write ("net.prototxt", text, -1) }, cases[_i].expected));
}
END_TEST

int
main (void)
{
  TCase *tests = fixture_new_case ("layers");

  tcase_add_loop_test (tests, layer_computes, 0, G_N_ELEMENTS (cases));
  return test_run ("caffe-layers", tests);
}
