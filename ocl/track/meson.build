# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files('background.c', 'blobs.c', 'epipolar.c', 'jumps.c', 'luma-history.c',
  'motion-association.c', 'motion-grid.c', 'motion-tracks.c', 'parallax.c', 'photometric.c',
  'spread.c', 'tracker.c', 'trajectories.c', 'weather.c')
engine_sources += files('appearance.c', 'assignment.c', 'box-filter.c', 'box-flow.c', 'frame-history.c',
  'object-track.c', 'object-tracker.c', 'overlaps.c')
engine_sources += files('monitor.c', 'passage.c', 'places.c')
