# SPDX-License-Identifier: LGPL-2.1-or-later
engine_tests += { 'tensor': { 'sources': files('tensor.c'), 'kernels': ['image/tensor'] } }
engine_tests += { 'pyramid': { 'sources': files('pyramid.c'), 'kernels': ['image/pyramid'] } }
engine_tests += {
  'thumbnail': { 'sources': files('thumbnail.c'), 'kernels': ['image/thumbnail'] },
}
engine_tests += { 'range': { 'sources': files('range.c'), 'devices': [] } }
