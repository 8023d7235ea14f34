# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files(
  'attention.c',
  'channelwise.c',
  'depthwise.c',
  'gemm.c',
  'geometry.c',
  'layer-norm.c',
  'methods.c',
  'pack.c',
  'pool.c',
  'separable.c',
  'softmax.c',
  'tile.c',
)
