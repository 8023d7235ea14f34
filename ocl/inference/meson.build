# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files(
  'classifier.c',
  'loaded.c',
  'preprocess.c',
  'resolve.c',
  'schedule.c',
  'scores.c',
  'settings.c',
  'weights.c',
  'worker.c',
)
