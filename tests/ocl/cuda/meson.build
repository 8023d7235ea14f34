# SPDX-License-Identifier: LGPL-2.1-or-later
if has_cuda
  engine_tests += {'cuda-libm': {'sources': files('libm.c'), 'devices': []}}
endif

if has_cuda_stand_in
  stand_in_row = {'devices': [], 'env': {'LD_LIBRARY_PATH': cuda_stand_in_env['LD_LIBRARY_PATH']}}
  engine_tests += {
    'cuda-devices': stand_in_row + {'sources': files('devices.c', '../runtime/job.c'),
      'deps': [cuda_stand_in_dep], 'suites': ['spawns']},
    'cuda-queue': stand_in_row + {'sources': files('queue.c'), 'deps': [cuda_stand_in_dep]},
    'cuda-variants': stand_in_row + {'sources': files('variants.c'),
      'deps': [cuda_stand_in_dep, pose_dep], 'suites': ['slow']},
  }
endif
