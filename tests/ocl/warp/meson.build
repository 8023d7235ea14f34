# SPDX-License-Identifier: LGPL-2.1-or-later
engine_tests += { 'remap': { 'sources': files('remap.c'), 'kernels': ['warp/remap'] } }
engine_tests += {
  'interpolation-stages': { 'sources': files('interpolation-stages.c'),
    'kernels': ['warp/hypotheses', 'warp/compensate'], 'priority': 1 },
}
