# SPDX-License-Identifier: LGPL-2.1-or-later
project('gst-oclvision', 'c',
  version: '1.0.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

api_version = '1.0'
cc = meson.get_compiler('c')
python = find_program('python3')
root_inc = include_directories('.')

add_project_arguments(
  cc.get_supported_arguments('-Wno-unused-parameter', '-Wno-missing-field-initializers',
    '-Wmissing-prototypes', '-Wshadow', '-Wvla', '-Wformat=2', '-Wwrite-strings', '-Wundef'),
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-DG_LOG_DOMAIN="oclvision"',
  '-DCL_TARGET_OPENCL_VERSION=120',
  language: 'c')

glib_dep = dependency('glib-2.0', version: '>= 2.72')
gio_dep = dependency('gio-2.0')
json_dep = dependency('json-glib-1.0')
math_dep = cc.find_library('m', required: false)

# Something has to run the kernels, so these two cannot both be off.
opencl_dep = dependency('OpenCL', required: get_option('opencl'))
clang = find_program('clang', native: true, required: get_option('native'))
if not opencl_dep.found() and not clang.found()
  message('With neither opencl nor native, one of them is turned on.')
  clang = find_program('clang', native: true, required: false)
  if not clang.found()
    opencl_dep = dependency('OpenCL',
      not_found_message: 'Nothing could run the kernels: install clang or ocl-icd-opencl-dev.')
  endif
endif

# NVIDIA's driver is loaded at run time, and exists only for these two.
cuda_option = get_option('cuda').require(host_machine.cpu_family() in ['x86_64', 'aarch64'],
  error_message: 'CUDA runs only on x86_64 and aarch64.')
ptx_clang = find_program('clang', native: true, version: '>= 14', required: cuda_option)
has_cuda = cuda_option.require(
  ptx_clang.found() and run_command(ptx_clang, '--print-targets', check: false).stdout().contains('nvptx64'),
  error_message: 'device=cuda needs a clang with the nvptx64 target.').allowed()

# The engine is private to this project: the library, the plugin and the tools find it by rpath.
private_libdir = get_option('prefix') / get_option('libdir') / meson.project_name()

config = configuration_data()
config.set_quoted('PACKAGE', meson.project_name())
config.set_quoted('PACKAGE_VERSION', meson.project_version())
config.set('HAVE_OPENCL', opencl_dep.found())
config.set('HAVE_NATIVE', clang.found())
config.set('HAVE_CUDA', has_cuda)

subdir('kernels')
subdir('ocl')
subdir('tools')
if get_option('gstreamer')
  subdir('gst')
  subdir('pipelines')
endif
subdir('tests')

configure_file(output: 'config.h', configuration: config)

summary({'OpenCL': opencl_dep.found(), 'native': clang.found(), 'cuda': has_cuda},
  section: 'Devices', bool_yn: true)
