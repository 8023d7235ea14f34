/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rows of the GPU family's table. */
#pragma once

#include "ocl/net/step.h"

extern const OclMethod ocl_gpu_depthwise_method;
extern const OclMethod ocl_gpu_tensor_method;
extern const OclMethod ocl_gpu_tiled_method;
extern const OclMethod ocl_gpu_pool_method;
extern const OclMethod ocl_gpu_softmax_method;
extern const OclMethod ocl_gpu_separable_method;
extern const OclMethod ocl_gpu_pool_pointwise_method;
extern const OclMethod ocl_gpu_product_method;
extern const OclMethod ocl_gpu_tensor_attention_method;
extern const OclMethod ocl_gpu_attention_method;
extern const OclMethod ocl_gpu_layer_norm_method;
