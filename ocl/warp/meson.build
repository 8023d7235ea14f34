# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('texels.c')
engine_sources += files('homography-step.c', 'landmarks.c')
engine_sources += files('background-fit.c', 'band-matrix.c', 'camera-tracker.c', 'mesh-warp.c', 'path.c',
  'remap.c', 'smoother.c', 'stabilizer.c', 'warp-parts.c')
engine_sources += files('interpolation-stages.c', 'interpolator.c')
