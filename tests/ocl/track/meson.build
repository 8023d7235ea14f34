# SPDX-License-Identifier: LGPL-2.1-or-later
engine_tests += {
  'track-adaptive': {'sources': files('adaptive.c', 'world.c'), 'devices': []},
  'track-events': {'sources': files('events.c'), 'devices': []},
  'track-matching': {'sources': files('matching.c'), 'devices': []},
  'track-objects': {'sources': files('objects.c', 'world.c'), 'devices': []},
  'track-endurance': {'sources': files('endurance.c', 'world.c'), 'devices': [], 'suites': ['slow']},
}
