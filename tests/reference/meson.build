# SPDX-License-Identifier: LGPL-2.1-or-later
reference_sources = files()
reference_sources += files('net.c')
reference_sources += files('tensor.c')
reference_sources += files('flow-cells.c', 'flow-pixels.c')
