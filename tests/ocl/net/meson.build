# SPDX-License-Identifier: LGPL-2.1-or-later
builder_dep = declare_dependency(link_with: static_library('builder', 'builder.c', 'blocks.c',
  dependencies: [engine_dep, check_dep]))

subdir('gpu')

engine_tests += {
  'net-batcher': {'sources': files('batcher.c'), 'deps': [builder_dep], 'suites': ['threads']},
  'net-footprint': {'sources': files('footprint.c'), 'deps': [builder_dep], 'suites': ['slow']},
  'net-indexing': {'sources': files('indexing.c'), 'deps': [builder_dep], 'kernels': ['net/indexing']},
  'net-layers': {'sources': files('layers.c'), 'deps': [builder_dep],
    'kernels': ['net/maps', 'net/tensors', 'net/cpu/conv.', 'net/cpu/dense.', 'net/cpu/depthwise.',
      'net/cpu/elementwise.', 'net/cpu/lrn.', 'net/cpu/pointwise.', 'net/cpu/pool.',
      'net/cpu/rows.', 'net/cpu/softmax.', 'net/cpu/winograd.']},
  'net-rewriting': {'sources': files('rewriting.c'), 'deps': [builder_dep]},
  'net-transformer': {'sources': files('transformer.c'), 'deps': [builder_dep],
    'kernels': ['net/transformer', 'net/cpu/product.', 'net/cpu/layer-norm.']},
  'net-planning': {'sources': files('planning.c'), 'deps': [builder_dep]},
  'net-ports': {'sources': files('ports.c'), 'deps': [builder_dep]},
  'net-random': {'sources': files('random.c'), 'deps': [builder_dep]},
}
