analyser_folder = meson.project_source_root() / 'gst' / 'analyser'

gst_tests += {
  'analyser': {'sources': files('analyser.c')},
  'layout': {
    'sources': files('layout.c', analyser_folder / 'gstoclvisionlayout.c'),
    'devices': [],
  },
  'pacer': {
    'sources': files('pacer.c', analyser_folder / 'gstoclvisionpacer.c'),
    'deps': [gst_base_dep],
    'devices': [],
  },
  'streams': {'sources': files('streams.c'), 'suites': ['threads']},
  'upload': {'sources': files('upload.c'), 'deps': [dependency('gstreamer-allocators-1.0')]},
}
