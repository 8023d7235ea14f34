# SPDX-License-Identifier: LGPL-2.1-or-later
engine_tests += {
  'base-host': {'sources': files('host.c'), 'devices': []},
  'base-workers': {'sources': files('workers.c'), 'devices': [], 'suites': ['threads']},
}
