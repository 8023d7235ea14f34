# SPDX-License-Identifier: LGPL-2.1-or-later
gpu_layer_sources = files('layer.c')

# PoCL runs these kernels only in tests, and optimising them would be most of the tests' time.
quick_pocl = {'POCL_EXTRA_BUILD_FLAGS': '-cl-opt-disable', 'POCL_WORK_GROUP_METHOD': 'loops',
  'POCL_WORK_GROUP_SPECIALIZATION': '0'}

engine_tests += {
  'gpu-tiles': {
    'sources': files('tiles.c', 'maps.c') + gpu_layer_sources,
    'devices': ['opencl-cpu'],
    'kernels': ['net/gpu/tiled.', 'net/gpu/mma.'],
    'suites': ['slow'],
    'env': quick_pocl,
  },
  'gpu-fused': {
    'sources': files('fused.c', 'maps.c') + gpu_layer_sources,
    'deps': [builder_dep],
    'devices': ['opencl-cpu'],
    'kernels': ['net/gpu/attention', 'net/gpu/layer-norm.', 'net/gpu/product.',
      'net/gpu/separable.'],
    'suites': ['slow'],
    'env': quick_pocl,
  },
  'gpu-methods': {
    'sources': files('methods.c', 'maps.c') + gpu_layer_sources,
    'devices': ['opencl-cpu'],
    'kernels': ['net/gpu/depthwise.', 'net/gpu/pool.', 'net/gpu/softmax.'],
    'suites': ['slow'],
    'env': quick_pocl,
  },
}
