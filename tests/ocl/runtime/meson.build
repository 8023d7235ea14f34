engine_tests += {
  'runtime-launch': {'sources': files('launch.c'), 'suites': ['kernels']},
}
