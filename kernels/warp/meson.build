# SPDX-License-Identifier: LGPL-2.1-or-later
kernel_programs += ['warp/remap', 'warp/remap.cpu']
kernel_programs += ['warp/hypotheses', 'warp/compensate', 'warp/compensate.cpu']
