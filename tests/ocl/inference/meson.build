# SPDX-License-Identifier: LGPL-2.1-or-later
engine_tests += {
  'inference-settings': { 'sources': files('settings.c'), 'devices': [] },
  'candidates': { 'sources': files('candidates.c'), 'kernels': ['inference/candidates'] },
  'detector-families': { 'sources': files('detector-families.c') },
  'search': { 'sources': files('search.c') },
  'published': { 'sources': files('published.c'), 'deps': [fixture_dep] },
  'predictor': { 'sources': files('predictor.c') },
}
