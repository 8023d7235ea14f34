# SPDX-License-Identifier: LGPL-2.1-or-later
kernel_programs += ['net/indexing', 'net/maps', 'net/tensors', 'net/transformer']
subdir('cpu')
subdir('gpu')
