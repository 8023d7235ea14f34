# SPDX-License-Identifier: LGPL-2.1-or-later
# Each folder adds its sources, and the libraries that only they need.
engine_sources = []
engine_private_deps = []
engine_public_deps = [glib_dep, math_dep]

subdir('base')
subdir('runtime')
subdir('image')
subdir('flow')
subdir('warp')
subdir('model')
subdir('net')
subdir('inference')
subdir('track')
subdir('draw')

engine_lib = shared_library('oclvision-engine', engine_sources, kernel_sources,
  include_directories: root_inc,
  dependencies: engine_public_deps + engine_private_deps,
  install: true,
  install_dir: private_libdir)

engine_dep = declare_dependency(link_with: engine_lib, include_directories: root_inc,
  dependencies: engine_public_deps)

subdir('check')

# The engine looks for these programs in its own folder.
executable(checker_name, checker_sources,
  dependencies: known_answers_dep,
  install: true,
  install_dir: private_libdir,
  install_rpath: private_libdir)
if hdf5_dep.found()
  executable(hdf5_converter_name, hdf5_converter_sources,
    c_args: get_option('b_sanitize') == 'none' ? [] : '-DOCL_SANITIZED',
    include_directories: root_inc,
    dependencies: [glib_dep, hdf5_dep, protobuf_dep],
    install: true,
    install_dir: private_libdir)
endif
