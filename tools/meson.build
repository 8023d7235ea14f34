# SPDX-License-Identifier: LGPL-2.1-or-later
install_data('gst-oclvision-get-model', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
# The script looks for its package relative to itself, so that an installation can be moved.
install_subdir('get_model', exclude_directories: '__pycache__',
  install_dir: import('fs').parent(get_option('bindir')) / 'share' / meson.project_name())
info_tool = executable('gst-oclvision-info',
  'info/checks.c', 'info/devices.c', 'info/main.c', 'info/model.c',
  dependencies: known_answers_dep,
  install: true,
  install_rpath: private_libdir)
