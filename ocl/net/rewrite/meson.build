# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('arithmetic.c', 'attention.c', 'filters.c', 'layer-norm.c', 'rewrite.c',
  'rule.c')
