# SPDX-License-Identifier: LGPL-2.1-or-later
kernel_programs += ['image/pyramid', 'image/pyramid.cpu', 'image/pyramid.gpu']
kernel_programs += ['image/tensor', 'image/tensor.cpu']
kernel_programs += ['image/thumbnail']
