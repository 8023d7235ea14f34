# SPDX-License-Identifier: LGPL-2.1-or-later
cuda_stand_in = shared_library('cuda', 'devices.c', 'kernels.c', 'nvcodec.c', 'streams.c',
  soversion: 1, dependencies: engine_dep)
cuda_stand_in_dep = declare_dependency(link_with: cuda_stand_in)

# For a test whose programs do not link it. The stand-in runs only the portable kernels.
cuda_stand_in_env = {
  'LD_LIBRARY_PATH': meson.current_build_dir(),
  'GST_OCLVISION_DEVICE': 'cuda',
  'GST_OCLVISION_LIMITS': 'family=portable',
}
