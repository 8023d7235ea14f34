/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caffe's layers that compute each value from many: filters, pooling and normalisation. */
#include "ocl/model/caffe/layer.h"

#define WINDOW_FIELDS "kernel_size kernel_h kernel_w stride stride_h stride_w pad pad_h pad_w"

/* Reads a setting given once for both axes, twice, or as STEM_h and STEM_w. */
static void
get_pair (OclFields params, const gchar *name, const gchar *stem, gint fallback, gint pair[2])
{
  g_autofree gchar *height = g_strconcat (stem, "_h", NULL),
                   *width = g_strconcat (stem, "_w", NULL);
  gint64 values[2] = { fallback, fallback };

  if (ocl_fields_get_ints (params, name, values, 2) == 1)
    values[1] = values[0];
  pair[0] = ocl_fields_get_int (params, height, (gint) values[0]);
  pair[1] = ocl_fields_get_int (params, width, (gint) values[1]);
}

static OclWindow
get_window (OclFields params)
{
  OclWindow window;

  get_pair (params, "kernel_size", "kernel", 0, window.kernel);
  get_pair (params, "stride", "stride", 1, window.stride);
  get_pair (params, "dilation", "dilation", 1, window.dilation);
  get_pair (params, "pad", "pad", 0, window.pad_before);
  memcpy (window.pad_after, window.pad_before, sizeof window.pad_after);

  if (window.kernel[0] < 1 || window.kernel[1] < 1)
    ocl_builder_fail (params.builder, OCL_ERROR_FORMAT,
        "it needs a kernel_size, or a kernel_h and a kernel_w, of at least 1");
  return window;
}

static gint
get_num_output (OclCaffeLayer *layer)
{
  gint outputs = ocl_fields_get_int (layer->params, "num_output", 0);

  if (outputs < 1)
    ocl_builder_fail (layer->builder, OCL_ERROR_FORMAT, "it needs a num_output of at least 1");
  return outputs;
}

static OclTensor *
take_bias (OclCaffeLayer *layer, gint outputs)
{
  if (!ocl_fields_get_boolean (layer->params, "bias_term", TRUE))
    return NULL;
  return ocl_caffe_layer_take_vector (layer, outputs);
}

static OclTensor *
convolve (OclCaffeLayer *layer, OclTensor *x, gint default_groups)
{
  gint channels = ocl_caffe_layer_get_channels (layer), outputs = get_num_output (layer);
  gint groups = ocl_fields_get_int (layer->params, "group", default_groups);
  OclOperation operation = { .op = OCL_OP_CONV, .conv = { get_window (layer->params), groups } };
  const gint *kernel = operation.conv.window.kernel;

  if (ocl_caffe_layer_get_axis (layer, "axis", 1) != 1)
    return ocl_builder_fail (layer->builder, OCL_ERROR_UNSUPPORTED, "only axis 1 is supported");
  if (groups < 1 || channels % groups != 0)
    return ocl_builder_fail (layer->builder, OCL_ERROR_FORMAT,
        "%d groups do not divide its %d input channels", groups, channels);

  OclTensor *weights = ocl_caffe_layer_take_blob (
      layer, &(OclShape){ 4, { outputs, channels / groups, kernel[0], kernel[1] } });
  OclTensor *bias = take_bias (layer, outputs);
  return ocl_builder_add (
      layer->builder, &operation, (OclTensor *[]){ x, weights, bias }, bias != NULL ? 3 : 2);
}

static OclTensor *
build_convolution (OclCaffeLayer *layer, OclTensor *x)
{
  return convolve (layer, x, 1);
}

static OclTensor *
build_depthwise (OclCaffeLayer *layer, OclTensor *x)
{
  return convolve (layer, x, ocl_caffe_layer_get_channels (layer));
}

static OclTensor *
build_inner_product (OclCaffeLayer *layer, OclTensor *x)
{
  guint axis = ocl_caffe_layer_get_axis (layer, "axis", 1);
  gint outputs = get_num_output (layer);
  OclTensor *weights;

  x = ocl_lower_flatten (layer->builder, x, axis, x->shape.rank);
  if (x == NULL)
    return NULL;

  gint depth = x->shape.dims[axis];
  if (ocl_fields_get_boolean (layer->params, "transpose", FALSE)) {
    weights = ocl_caffe_layer_take_blob (layer, &(OclShape){ 2, { depth, outputs } });
    weights = ocl_builder_transpose (layer->builder, weights, (gint64[]){ 1, 0 }, 2);
  } else {
    weights = ocl_caffe_layer_take_blob (layer, &(OclShape){ 2, { outputs, depth } });
  }
  return ocl_builder_dense (layer->builder, x, weights, take_bias (layer, outputs));
}

static OclTensor *
build_pooling (OclCaffeLayer *layer, OclTensor *x)
{
  OclFields params = layer->params;
  gboolean average = ocl_fields_get_enum (params, "pool", "MAX AVE", 0) == 1;

  if (ocl_fields_get_boolean (params, "global_pooling", FALSE))
    return ocl_builder_reduce (
        layer->builder, average ? OCL_REDUCE_MEAN : OCL_REDUCE_MAX, x, ocl_lower_axes_from (x, 2));

  OclOperation operation = {
    .op = OCL_OP_POOL,
    .pool.window = get_window (params),
    .pool.kind = average ? OCL_POOL_AVERAGE_PADDED : OCL_POOL_MAX,
    .pool.round_up = ocl_fields_get_enum (params, "round_mode", "CEIL FLOOR", 0) == 0 &&
        ocl_fields_get_boolean (params, "ceil_mode", TRUE) &&
        !ocl_fields_get_boolean (params, "torch_pooling", FALSE),
  };
  return ocl_builder_add (layer->builder, &operation, &x, 1);
}

static OclTensor *
build_lrn (OclCaffeLayer *layer, OclTensor *x)
{
  OclFields params = layer->params;
  gboolean within =
      ocl_fields_get_enum (params, "norm_region", "ACROSS_CHANNELS WITHIN_CHANNEL", 0) == 1;
  OclOperation operation = {
    .op = OCL_OP_LRN,
    .lrn.size = ocl_fields_get_int (params, "local_size", 5),
    .lrn.alpha = ocl_fields_get_float (params, "alpha", 1),
    .lrn.beta = ocl_fields_get_float (params, "beta", 0.75F),
    .lrn.bias = within ? 1 : ocl_fields_get_float (params, "k", 1),
    .lrn.within_channel = within,
  };

  if (operation.lrn.size % 2 == 0)
    return ocl_builder_fail (
        layer->builder, OCL_ERROR_FORMAT, "its local_size must be odd, not %d", operation.lrn.size);
  return ocl_builder_add (layer->builder, &operation, &x, 1);
}

static OclTensor *
build_batch_norm (OclCaffeLayer *layer, OclTensor *x)
{
  OclBuilder *builder = layer->builder;
  gint channels = ocl_caffe_layer_get_channels (layer);
  OclBatchNorm norm = { .epsilon = ocl_fields_get_float (layer->params, "eps", 1e-5F) };

  norm.mean = ocl_caffe_layer_take_vector (layer, channels);
  norm.variance = ocl_caffe_layer_take_vector (layer, channels);
  const OclTensor *total = ocl_caffe_layer_take_vector (layer, 1);
  if (total == NULL)
    return NULL;

  /* Only NVCaffe has these fields. It keeps the scale and the shift in the same layer, and at test
   * time takes the stored statistics whatever use_global_stats says. */
  gboolean has_filler = ocl_fields_has (layer->params, "scale_filler") ||
      ocl_fields_has (layer->params, "bias_filler");
  gboolean is_nvcaffe = has_filler || ocl_fields_has (layer->params, "scale_bias");

  if (ocl_fields_get_boolean (layer->params, "scale_bias", FALSE) || has_filler) {
    norm.scale = ocl_caffe_layer_take_vector (layer, channels);
    norm.shift = ocl_caffe_layer_take_vector (layer, channels);
  }

  if (!ocl_fields_get_boolean (layer->params, "use_global_stats", TRUE) && !is_nvcaffe)
    return ocl_lower_standardize (
        builder, x, ocl_lower_axes_from (x, 0) & ~(1u << 1), norm.epsilon);

  /* The statistics are running sums, and the third blob is their total weight. */
  gfloat weight = *(const gfloat *) g_bytes_get_data (total->data, NULL);
  gfloat factor = weight != 0 ? 1 / weight : 0;
  norm.mean = ocl_lower_affine (builder, norm.mean, factor, 0);
  norm.variance = ocl_lower_affine (builder, norm.variance, factor, 0);
  return ocl_lower_batch_norm (builder, x, &norm);
}

static OclTensor *
build_mvn (OclCaffeLayer *layer, OclTensor *x)
{
  OclBuilder *builder = layer->builder;
  gboolean across = ocl_fields_get_boolean (layer->params, "across_channels", FALSE);
  guint axes = ocl_lower_axes_from (x, across ? 1 : 2);
  OclTensor *spread;

  if (!ocl_fields_get_boolean (layer->params, "normalize_variance", TRUE))
    return ocl_lower_center (builder, x, axes, NULL);

  /* Unlike BatchNorm, it adds its epsilon after the root. */
  x = ocl_lower_center (builder, x, axes, &spread);
  spread = ocl_builder_unary (builder, OCL_UNARY_SQRT, spread, 0, 0);
  spread =
      ocl_lower_affine (builder, spread, 1, ocl_fields_get_float (layer->params, "eps", 1e-9F));
  return ocl_builder_binary (builder, OCL_BINARY_DIV, x, spread);
}

/* The L2 normalisation of the SSD fork. Face nets have one of the same name with no weights. */
static OclTensor *
build_normalize (OclCaffeLayer *layer, OclTensor *x)
{
  OclBuilder *builder = layer->builder;
  OclFields params = layer->params;
  guint axes =
      ocl_fields_get_boolean (params, "across_spatial", TRUE) ? ocl_lower_axes_from (x, 1) : 1 << 1;
  gint scales = ocl_fields_get_boolean (params, "channel_shared", TRUE)
      ? 1
      : ocl_caffe_layer_get_channels (layer);
  OclTensor *norm =
      ocl_lower_length (builder, x, axes, ocl_fields_get_float (params, "eps", 1e-10F));

  x = ocl_builder_binary (builder, OCL_BINARY_DIV, x, norm);
  if (params.block == NULL && layer->blobs == NULL)
    return x;
  return ocl_lower_scale_channels (builder, x, ocl_caffe_layer_take_vector (layer, scales), NULL);
}

static OclTensor *
build_softmax (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_builder_softmax (layer->builder, x, ocl_fields_get_int (layer->params, "axis", 1));
}

#define CONVOLUTION_FIELDS \
  WINDOW_FIELDS " num_output bias_term dilation group axis force_nd_im2col " \
                "cudnn_convolution_algo_seeker conv_algos_override"

const OclCaffeLayerType ocl_caffe_filter_layers[] = {
  { "Convolution", build_convolution, "convolution_param", CONVOLUTION_FIELDS },
  { "ConvolutionDepthwise", build_depthwise, "convolution_param", CONVOLUTION_FIELDS },
  { "DepthwiseConvolution", build_depthwise, "convolution_param", CONVOLUTION_FIELDS },
  { "InnerProduct", build_inner_product, "inner_product_param",
      "num_output bias_term axis transpose" },
  { "Pooling", build_pooling, "pooling_param",
      WINDOW_FIELDS " pool global_pooling round_mode ceil_mode torch_pooling" },
  { "LRN", build_lrn, "lrn_param", "local_size alpha beta k norm_region" },
  { "BatchNorm", build_batch_norm, "batch_norm_param",
      "eps use_global_stats moving_average_fraction scale_bias" },
  { "MVN", build_mvn, "mvn_param", "normalize_variance across_channels eps" },
  { "Normalize", build_normalize, "norm_param", "across_spatial channel_shared eps" },
  { "Softmax", build_softmax, "softmax_param", "axis" },
  { "SoftmaxWithLoss", build_softmax, "softmax_param", "axis", .is_loss = TRUE },
  { "SoftmaxLoss", build_softmax, "softmax_param", "axis", .is_loss = TRUE },
  { NULL },
};
