# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('conv.c', 'cpu.c', 'elementwise.c', 'lrn.c', 'pool.c', 'rows.c', 'softmax.c',
  'transformer.c', 'winograd.c')
