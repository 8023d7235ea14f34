# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files(
  'depthwise.c',
  'gemm.c',
  'geometry.c',
  'methods.c',
  'pack.c',
  'softmax.c',
  'tile.c',
)
