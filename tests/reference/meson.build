reference_sources = files()
reference_sources += files('net.c')
reference_sources += files('tensor.c')
