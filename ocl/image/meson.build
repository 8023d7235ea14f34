engine_sources += files('pyramid.c')
