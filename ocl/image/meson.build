# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('pyramid.c', 'range.c', 'tensor.c', 'thumbnail.c')
