# SPDX-License-Identifier: LGPL-2.1-or-later
gst_tests += {'patchmatchflow': {'sources': files('patchmatchflow.c')}}
gst_tests += {'caffeclassify': {'sources': files('caffeclassify.c'), 'suites': ['threads']}}
gst_tests += {
  'classifyoverlay': {'sources': files('classifyoverlay.c'), 'devices': []},
  'classifyoverlay-tracks': {'sources': files('classifyoverlay-tracks.c'), 'devices': []},
  'encoders': {'sources': files('encoders.c'), 'devices': [test_devices[0]]},
  'flowinterpolate': {'sources': files('flowinterpolate.c')},
  'flowinterpolate-times': {
    'sources': files('flowinterpolate-times.c'),
    'devices': [test_devices[0]],
  },
  'flowoverlay': {'sources': files('flowoverlay.c'), 'devices': [], 'suites': ['threads']},
  'flow-clips': {
    'sources': files('flow-clips.c'),
    'devices': [test_devices[0]],
    'suites': ['data', 'slow'],
  },
  'flowtrack': {'sources': files('flowtrack.c'), 'deps': [analytics_dep], 'devices': []},
  'flowtrack-detect': {'sources': files('flowtrack-detect.c'), 'devices': [test_devices[0]]},
  'flowtrack-clips': {
    'sources': files('flowtrack-clips.c'),
    'priority': 1,
    'devices': [test_devices[0]],
    'suites': ['data', 'slow'],
  },
  'motionregions': {'sources': files('motionregions.c'), 'devices': []},
  'motionregions-clips': {
    'sources': files('motionregions-clips.c'),
    'devices': [test_devices[0]],
    'suites': ['data', 'slow'],
  },
  'motionregions-scenes': {
    'sources': files('motionregions-scenes.c'),
    'devices': [test_devices[0]],
    'suites': ['slow'],
  },
  'visiondetect': {'sources': files('visiondetect.c'), 'suites': ['threads']},
  'what-moved': {
    'sources': files('what-moved.c'),
    'devices': [test_devices[0]],
    'suites': ['slow'],
  },
}
if config.get('HAVE_NATIVE')
  gst_tests += {'same-as-native': {'sources': files('same-as-native.c'), 'devices': ['opencl-cpu'],
    'cuda': true, 'suites': ['pipeline', 'slow']}}
endif

# Neither a sanitizer nor an emulator keeps to a limit on address space.
if config.get('HAVE_PANGO') and get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  overlay_text = executable('test-overlay-text', 'overlay-text.c', dependencies: gst_test_deps)
  foreach missing : ['fonts', 'addresses']
    test('overlay-without-' + missing, overlay_text, depends: plugin, suite: ['gst', 'host'],
      env: test_env + {'MISSING': missing}, timeout: 300)
  endforeach
endif

# These run whole pipelines on GLib's thread pools, which pass their own allocations between threads
# under locks that ThreadSanitizer cannot see. It still checks every access in our code.
foreach name : ['eventgate', 'visionevents']
  gst_tests += {
    name: {'sources': files(name + '.c'), 'devices': [], 'suites': ['threads'],
      'env': {'TSAN_OPTIONS': 'ignore_noninstrumented_modules=1'}},
  }
endforeach

gst_tests += {
  'flowstabilize': {'sources': files('flowstabilize.c'), 'devices': [test_devices[0]]},
  'flowstabilize-motion': {
    'sources': files('flowstabilize-motion.c'),
    'devices': [test_devices[0]],
    'suites': ['slow'],
  },
}
