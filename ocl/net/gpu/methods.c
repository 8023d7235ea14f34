/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/gpu/methods.h"

#include "ocl/net/methods.h"

const OclMethod *const ocl_gpu_methods[] = {
  &ocl_gpu_depthwise_method,
  &ocl_gpu_tensor_method,
  &ocl_gpu_tiled_method,
  &ocl_gpu_pool_method,
  &ocl_gpu_softmax_method,
  &ocl_gpu_separable_method,
  &ocl_gpu_pool_pointwise_method,
  &ocl_gpu_product_method,
  &ocl_gpu_tensor_attention_method,
  &ocl_gpu_attention_method,
  &ocl_gpu_layer_norm_method,
  NULL,
};
