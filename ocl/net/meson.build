subdir('formats')

engine_sources += files()
