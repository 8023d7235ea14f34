subdir('formats')

engine_sources += files('graph.c', 'graph-shape.c')
