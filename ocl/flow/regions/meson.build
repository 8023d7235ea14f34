engine_sources += files('blobs.c', 'tracker.c', 'witness.c')
