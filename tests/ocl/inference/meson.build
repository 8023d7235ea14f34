# SPDX-License-Identifier: LGPL-2.1-or-later
engine_tests += {
  'classifier-settings': { 'sources': files('settings.c'), 'devices': [] },
  'classifier': { 'sources': files('classifier.c') },
}
