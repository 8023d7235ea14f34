subdir('formats')
subdir('classifier')
subdir('gpu')

engine_tests += {
  'net-layers': {'sources': files('layers.c', 'builder.c'), 'suites': ['kernels']},
  'net-planning': {'sources': files('planning.c', 'builder.c')},
}
