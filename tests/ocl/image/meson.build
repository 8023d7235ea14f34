# SPDX-License-Identifier: LGPL-2.1-or-later
engine_tests += { 'tensor': { 'sources': files('tensor.c'), 'suites': ['kernels'] } }
engine_tests += { 'pyramid': { 'sources': files('pyramid.c'), 'suites': ['kernels'] } }
