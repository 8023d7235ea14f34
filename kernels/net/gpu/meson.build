# SPDX-License-Identifier: LGPL-2.1-or-later
kernel_programs += ['net/gpu/attention.gpu', 'net/gpu/attention-mma.gpu', 'net/gpu/depthwise.gpu',
  'net/gpu/layer-norm.gpu', 'net/gpu/mma.gpu', 'net/gpu/pool.gpu', 'net/gpu/product.gpu',
  'net/gpu/separable.gpu', 'net/gpu/softmax.gpu', 'net/gpu/tiled.gpu']
