reference_sources = files()
reference_sources += files('net.c')
