# SPDX-License-Identifier: LGPL-2.1-or-later
gst_tests += {'promised-keys': {'sources': files('keys.c'), 'devices': [test_devices[0]]}}

# This one starts gst-inspect-1.0, which no sanitizer is linked into.
foreach name, arguments : {'promised': [oclvision_lib], 'documented': []}
  test(name + '-names', python, args: [files('names.py'), name] + arguments, depends: plugin,
    env: test_env + {'LC_ALL': 'C'}, suite: ['gst', 'host', 'slow', 'spawns'], timeout: 300)
endforeach
