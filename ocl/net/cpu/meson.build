engine_sources += files('conv.c', 'cpu.c', 'light.c', 'winograd.c')
