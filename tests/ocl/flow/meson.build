# SPDX-License-Identifier: LGPL-2.1-or-later
scene_dep = declare_dependency(
  link_with: static_library('scene', 'scene.c', dependencies: [engine_dep, check_dep]))

engine_tests += {
  'flow': { 'sources': files('flow.c'), 'deps': [scene_dep] },
  'flow-camera': { 'sources': files('camera.c'), 'devices': [] },
  'flow-log': { 'sources': files('log.c'), 'deps': [scene_dep], 'devices': [test_devices[0]] },
  'flow-motion': { 'sources': files('motion.c'), 'deps': [scene_dep] },
  'flow-nnf': { 'sources': files('nnf.c'), 'deps': [scene_dep], 'kernels': ['flow/nnf'] },
  'flow-still': { 'sources': files('still.c'), 'deps': [scene_dep], 'devices': [test_devices[0]] },
  'flow-stages': { 'sources': files('stages.c'), 'deps': [scene_dep], 'kernels': ['flow/motion'],
    'priority': 1 },
  'flow-probe': { 'sources': files('probe.c'), 'kernels': ['flow/probe'] },
}

png_dep = dependency('libpng', required: false)
if png_dep.found()
  # Every device gives the same vectors, so one is enough.
  engine_tests += {
    'flow-accuracy': { 'sources': files('accuracy.c'), 'deps': [scene_dep, png_dep],
      'devices': [test_devices[0]], 'suites': ['data', 'slow'] },
  }
else
  absent_tests += {'flow-accuracy': ['libpng is missing', ['engine', 'data', 'slow']]}
endif
