# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('blobs.c', 'tracker.c', 'photometric.c')
