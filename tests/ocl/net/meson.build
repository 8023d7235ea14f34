# SPDX-License-Identifier: LGPL-2.1-or-later
subdir('gpu')

engine_tests += {
  'net-batcher': {'sources': files('batcher.c', 'builder.c'), 'suites': ['threads']},
  'net-footprint': {'sources': files('footprint.c', 'builder.c'), 'suites': ['slow']},
  'net-indexing': {'sources': files('indexing.c', 'builder.c'), 'kernels': ['net/indexing']},
  'net-layers': {'sources': files('layers.c', 'builder.c'),
    'kernels': ['net/maps', 'net/tensors', 'net/cpu/conv.', 'net/cpu/dense.', 'net/cpu/depthwise.',
      'net/cpu/elementwise.', 'net/cpu/lrn.', 'net/cpu/pointwise.', 'net/cpu/pool.',
      'net/cpu/rows.', 'net/cpu/softmax.', 'net/cpu/winograd.']},
  'net-rewriting': {'sources': files('rewriting.c', 'builder.c', 'blocks.c')},
  'net-transformer': {'sources': files('transformer.c', 'builder.c', 'blocks.c'),
    'kernels': ['net/transformer', 'net/cpu/product.', 'net/cpu/layer-norm.']},
  'net-planning': {'sources': files('planning.c', 'builder.c')},
  'net-ports': {'sources': files('ports.c', 'builder.c')},
  'net-random': {'sources': files('random.c', 'builder.c', 'blocks.c')},
}
