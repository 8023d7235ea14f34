# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('camera.c', 'camera-rest.c', 'cut.c', 'flow.c', 'motion.c', 'nnf.c', 'output.c', 'recipe.c', 'result.c', 'stages.c')
