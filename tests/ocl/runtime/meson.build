# SPDX-License-Identifier: LGPL-2.1-or-later
engine_tests += {
  'runtime-choice': {'sources': files('choice.c')},
  'runtime-dispatcher': {'sources': files('dispatcher.c'), 'suites': ['threads']},
  'runtime-fork': {'sources': files('fork.c', 'job.c'), 'suites': ['slow', 'spawns']},
  'runtime-launch': {'sources': files('launch.c'), 'cuda': true,
    'kernels': ['runtime/service:scale']},
  'runtime-memory': {'sources': files('memory.c'), 'suites': ['threads']},
  'runtime-replay': {'sources': files('replay.c'), 'cuda': true},
  'runtime-sequences': {'sources': files('sequences.c')},
}

if opencl_dep.found()
  foreach name : ['cache', 'faults', 'log']
    engine_tests += {
      'runtime-' + name: {'sources': files(name + '.c', 'job.c'), 'deps': [driver_dep],
        'devices': ['opencl-cpu'], 'suites': ['driver']},
    }
  endforeach
endif

engine_tests += {
  'runtime-service': {'sources': files('service.c'), 'kernels': ['runtime/service:clear']},
}
kernel_table_sources = files('kernel-table.c')
