# SPDX-License-Identifier: LGPL-2.1-or-later
# A posed GPU borrows the memory of `native`.
if config.get('HAVE_NATIVE')
  pose_dep = declare_dependency(dependencies: builder_dep,
    link_with: static_library('pose', 'pose.c', 'workloads.c', dependencies: [engine_dep, check_dep]))
  engine_tests += {'gpu-choice': {'sources': files('choice.c'), 'deps': [pose_dep], 'devices': []}}
  executable('list-variants', 'list-variants.c',
    dependencies: [pose_dep, check_dep, support_dep, reference_dep])
endif
