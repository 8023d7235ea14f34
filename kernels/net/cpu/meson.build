# SPDX-License-Identifier: LGPL-2.1-or-later
kernel_programs += ['net/cpu/conv.cpu', 'net/cpu/dense.cpu', 'net/cpu/depthwise.cpu',
  'net/cpu/elementwise.cpu', 'net/cpu/layer-norm.cpu', 'net/cpu/lrn.cpu', 'net/cpu/pointwise.cpu',
  'net/cpu/pool.cpu', 'net/cpu/product.cpu', 'net/cpu/rows.cpu', 'net/cpu/softmax.cpu',
  'net/cpu/winograd.cpu']
