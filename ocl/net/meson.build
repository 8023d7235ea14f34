# SPDX-License-Identifier: LGPL-2.1-or-later
subdir('cpu')
subdir('gpu')
subdir('rewrite')

engine_sources += files('batcher.c', 'demand.c', 'executor.c', 'fuse.c', 'memory.c', 'methods.c',
  'net.c', 'plan.c', 'plan-movement.c', 'planner.c', 'portable.c', 'portable-indexing.c',
  'runner.c', 'step.c', 'view.c', 'weights.c')
engine_sources += files('matrices.c', 'plan-transformer.c', 'portable-transformer.c', 'join.c')
