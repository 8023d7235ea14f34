# Each folder adds its sources, and the libraries that only they need.
engine_sources = []
engine_private_deps = []
engine_public_deps = [glib_dep, math_dep]

subdir('runtime')
subdir('image')
subdir('flow')
subdir('net')

engine_lib = shared_library('oclvision-engine', engine_sources, kernel_sources,
  include_directories: root_inc,
  dependencies: engine_public_deps + engine_private_deps,
  install: true,
  install_dir: private_libdir)

engine_dep = declare_dependency(link_with: engine_lib, include_directories: root_inc,
  dependencies: engine_public_deps)
