reference_sources = files()
reference_sources += files('net.c')
reference_sources += files('tensor.c')
reference_sources += files('flow-cells.c', 'flow-pixels.c')
