# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files(
  'channelwise.c',
  'depthwise.c',
  'gemm.c',
  'geometry.c',
  'methods.c',
  'pack.c',
  'pool.c',
  'softmax.c',
  'tile.c',
)
