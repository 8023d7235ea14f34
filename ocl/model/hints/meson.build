# SPDX-License-Identifier: LGPL-2.1-or-later
reader_sources += files('hints.c', 'hub.c', 'metadata.c', 'modelinfo.c')
