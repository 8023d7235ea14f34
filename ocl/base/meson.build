# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('box-index.c', 'child.c', 'error.c', 'fork.c', 'host.c', 'log.c', 'workers.c')
engine_private_deps += [cc.find_library('dl', required: false), dependency('threads')]
