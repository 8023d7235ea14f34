# SPDX-License-Identifier: LGPL-2.1-or-later
gpu_layer_sources = files('layer.c')

engine_tests += {
  'gpu-tiles': {
    'sources': files('tiles.c', 'maps.c') + gpu_layer_sources,
    'devices': ['opencl-cpu'],
    'kernels': ['net/gpu/tiled.', 'net/gpu/mma.'],
    'suites': ['slow'],
  },
  'gpu-fused': {
    'sources': files('fused.c', 'maps.c', '../builder.c', '../blocks.c') + gpu_layer_sources,
    'devices': ['opencl-cpu'],
    'kernels': ['net/gpu/attention', 'net/gpu/layer-norm.', 'net/gpu/product.',
      'net/gpu/separable.'],
    'suites': ['slow'],
  },
  'gpu-methods': {
    'sources': files('methods.c', 'maps.c') + gpu_layer_sources,
    'devices': ['opencl-cpu'],
    'kernels': ['net/gpu/depthwise.', 'net/gpu/pool.', 'net/gpu/softmax.'],
    'suites': ['slow'],
  },
}
