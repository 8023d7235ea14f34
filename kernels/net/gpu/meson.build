# SPDX-License-Identifier: LGPL-2.1-or-later
kernel_programs += ['net/gpu/depthwise.gpu', 'net/gpu/mma.gpu', 'net/gpu/pool.gpu',
  'net/gpu/softmax.gpu', 'net/gpu/tiled.gpu']
