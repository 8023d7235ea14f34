# SPDX-License-Identifier: LGPL-2.1-or-later
gst_tests += {
  'metas': {
    'sources': files('metas.c'),
    'deps': [dependency('gstreamer-allocators-1.0')],
    'devices': [],
  },
}
gst_tests += {
  'analytics': {
    'sources': files('analytics.c'),
    'deps': [analytics_dep],
    'devices': [test_devices[0]],
  },
}
gst_tests += {
  'objects': {
    'sources': files('objects.c'),
    'deps': [analytics_dep],
    'devices': [],
  },
}
gst_tests += {
  'foreign-objects': {
    'sources': files('foreign.c'),
    'deps': [analytics_dep],
    'devices': [test_devices[0]],
  },
}
