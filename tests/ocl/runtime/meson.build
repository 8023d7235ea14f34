engine_tests += {
  'runtime-choice': {'sources': files('choice.c')},
  'runtime-dispatcher': {'sources': files('dispatcher.c'), 'suites': ['threads']},
  'runtime-host': {'sources': files('host.c'), 'devices': []},
  'runtime-launch': {'sources': files('launch.c'), 'suites': ['kernels']},
  'runtime-memory': {'sources': files('memory.c'), 'suites': ['threads']},
  'runtime-workers': {'sources': files('workers.c'), 'devices': [], 'suites': ['threads']},
}

if opencl_dep.found()
  foreach name : ['cache', 'faults']
    engine_tests += {
      'runtime-' + name: {'sources': files(name + '.c', 'job.c'), 'deps': [driver_dep],
        'devices': ['opencl-cpu'], 'suites': ['driver']},
    }
  endforeach
endif
