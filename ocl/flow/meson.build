engine_sources += files('camera.c', 'cut.c', 'flow.c', 'motion.c', 'nnf.c', 'output.c', 'stages.c')

subdir('regions')
