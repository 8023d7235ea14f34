# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('conv.c', 'cpu.c', 'weightless.c', 'winograd.c')
