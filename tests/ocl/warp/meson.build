# SPDX-License-Identifier: LGPL-2.1-or-later
engine_tests += { 'remap': { 'sources': files('remap.c'), 'kernels': ['warp/remap'] } }
