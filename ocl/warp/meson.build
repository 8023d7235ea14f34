# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('texels.c')
engine_sources += files('remap.c')
