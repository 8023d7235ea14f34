# SPDX-License-Identifier: LGPL-2.1-or-later
if opencl_dep.found()
  faulty_checker = executable('faulty-checker', 'faulty-checker.c', checker_sources,
    dependencies: [known_answers_dep, driver_dep])
  programs_dep = declare_dependency(compile_args: [
    '-DFAULTY_CHECKER="@0@"'.format(faulty_checker.full_path()),
    '-DINFO_TOOL="@0@"'.format(info_tool.full_path()),
  ])

  engine_tests += {
    'check-corruption': {'sources': files('corruption.c'), 'deps': [driver_dep],
      'devices': ['opencl-cpu'], 'suites': ['slow']},
    'check-first-use': {'sources': files('first-use.c'), 'deps': [builder_dep, driver_dep, programs_dep],
      'devices': ['opencl-cpu'], 'suites': ['slow', 'spawns']},
  }
endif

if config.get('HAVE_NATIVE')
  engine_tests += {
    'check-variants': {'sources': files('variants.c'), 'deps': [pose_dep], 'devices': [],
      'suites': ['slow']},
  }
endif
