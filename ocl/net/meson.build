subdir('formats')
subdir('cpu')
subdir('gpu')
subdir('classifier')

graph_sources = files('graph.c', 'graph-shape.c')
engine_sources += graph_sources
engine_sources += files('batcher.c', 'fuse.c', 'memory.c', 'methods.c', 'net.c', 'plan.c',
  'portable.c', 'runner.c', 'step.c', 'view.c', 'weights.c')
