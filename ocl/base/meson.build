# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('box-index.c', 'error.c', 'host.c', 'log.c', 'workers.c')
