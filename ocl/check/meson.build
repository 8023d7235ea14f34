# SPDX-License-Identifier: LGPL-2.1-or-later
subdir('reference')

check_sources = files(
  'check.c',
  'detect.c',
  'flow.c',
  'flow-stages.c',
  'image.c',
  'interpolation.c',
  'net.c',
  'net-gpu.c',
  'net-layers.c',
  'picture.c',
  'run.c',
  'runtime.c',
  'warp.c',
)
known_answers_dep = declare_dependency(dependencies: engine_dep,
  link_with: static_library('known-answers', check_sources, plain_c_sources,
    dependencies: engine_dep))

checker_name = 'oclvision-checker'
checker_sources = files('main.c')
config.set_quoted('OCL_CHECKER', checker_name)
