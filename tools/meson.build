# SPDX-License-Identifier: LGPL-2.1-or-later
install_data('gst-oclvision-get-model', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
info_tool = executable('gst-oclvision-info', 'info/devices.c', 'info/main.c', 'info/model.c',
  dependencies: engine_dep,
  install: true,
  install_rpath: private_libdir)
