# SPDX-License-Identifier: LGPL-2.1-or-later
plain_c_sources = files('flow-cells.c', 'flow-fit.c', 'flow-pixels.c', 'flow-still.c', 'pyramid.c')
plain_c_sources += files('graph.c', 'net.c')
plain_c_sources += files('compensate.c', 'texels.c')
