engine_sources += files('pyramid.c')
engine_sources += files('tensor.c')

subdir('draw')
