# SPDX-License-Identifier: LGPL-2.1-or-later
kernel_programs += ['flow/motion', 'flow/motion.cpu', 'flow/motion.gpu', 'flow/nnf', 'flow/nnf.cpu', 'flow/probe']
