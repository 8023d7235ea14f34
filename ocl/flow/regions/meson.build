engine_sources += files('blobs.c', 'tracker.c')
