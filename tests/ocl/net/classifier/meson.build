engine_tests += {
  'classifier-settings': { 'sources': files('settings.c'), 'devices': [] },
  'classifier': { 'sources': files('classifier.c') },
}
