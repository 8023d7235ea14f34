# SPDX-License-Identifier: LGPL-2.1-or-later
reference_sources = files()
reference_sources += files('tensor.c')
