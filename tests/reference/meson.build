# SPDX-License-Identifier: LGPL-2.1-or-later
reference_sources = files()
reference_sources += net_reference_sources
reference_sources += files('tensor.c')
reference_sources += files('flow-cells.c', 'flow-pixels.c')
