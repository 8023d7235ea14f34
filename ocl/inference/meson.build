# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files(
  'classification.c',
  'decoders/table.c',
  'decoders/top-k.c',
  'model.c',
  'predictor.c',
  'preprocess.c',
  'resolve.c',
  'result.c',
  'schedule.c',
  'setting.c',
  'settings.c',
  'weights.c',
  'worker.c',
)
