# SPDX-License-Identifier: LGPL-2.1-or-later
gpu_layer_sources = files('layer.c')

engine_tests += {
  'gpu-tiles': {
    'sources': files('tiles.c') + gpu_layer_sources,
    'devices': ['opencl-cpu'],
    'suites': ['kernels', 'slow'],
  },
}
