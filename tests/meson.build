# SPDX-License-Identifier: LGPL-2.1-or-later
check_dep = dependency('check', required: get_option('tests'))
if not check_dep.found()
  subdir_done()
endif

test_devices = []
if config.get('HAVE_NATIVE')
  test_devices += 'native'
endif
if opencl_dep.found()
  test_devices += 'opencl-cpu'
endif

# A forked child cannot use OpenCL, so check runs every case in one process.
test_env = {
  'CK_FORK': 'no',
  'G_DEBUG': 'fatal-criticals',
  'G_SLICE': 'always-malloc',
  'GST_OCLVISION_CACHE': meson.current_build_dir() / 'program-cache',
  # The other tests are to meet a faulty kernel themselves, not the one that stands in for it.
  'GST_OCLVISION_CHECKS': 'off',
  'GST_PLUGIN_PATH_1_0': meson.project_build_root() / 'gst' / 'elements',
  'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
}

# GStreamer's own scanner cannot load a plugin that needs a sanitizer's runtime, so the tests scan ours
# themselves. The system's plugins are scanned here, as their leaks would fail the first test.
if get_option('gstreamer') and get_option('b_sanitize') != 'none'
  test_env += {'GST_REGISTRY_FORK': 'no'}
  run_command('gst-inspect-1.0', 'fakesink', check: true,
    env: {'GST_REGISTRY_1_0': test_env['GST_REGISTRY_1_0']})
endif

subdir('support')
subdir('reference')
reference_dep = declare_dependency(dependencies: known_answers_dep,
  link_with: static_library('reference', reference_sources, dependencies: engine_dep))

# Each folder adds rows to one of two tables. A row is
#   'name': { 'sources': files(...), 'deps': [...], 'devices': ..., 'suites': [...], 'env': {...} }
# where only 'sources' is required. 'devices' is the list of devices to run on, once each, with
# GST_OCLVISION_DEVICE set: test_devices by default, [] for a test that computes on none.
# With 'cuda': true it also runs on the stand-in for NVIDIA's driver. A long test has 'priority': 1,
# so that it starts early.
#
# Suites: 'driver' also runs on PoCL under ASan, 'threads' under ThreadSanitizer, 'data' needs
# OCLVISION_TEST_DATA, 'pipeline' also runs on other drivers, as 'kernels' does,
# 'slow' stays out of instrumented builds, and 'spawns' starts other programs
# of the build, which an emulator cannot do.
#
# A test that compares kernels with plain C claims them with 'kernels': [...], a list of prefixes of
# "program:kernel". It then joins the suite 'kernels', which also runs under Oclgrind, and fails
# unless it launches them all. The test kernel-table fails if no row claims some kernel.
engine_tests = {}
gst_tests = {}

# Tests that this build cannot have, as 'name': [reason, suites]. They are reported as skipped.
absent_tests = {}

subdir('ocl/base')
subdir('ocl/runtime')
subdir('ocl/image')
subdir('ocl/flow')
subdir('ocl/warp')
subdir('ocl/model')
subdir('ocl/net')
subdir('ocl/gpus')
subdir('ocl/cuda')
subdir('ocl/track')
subdir('ocl/inference')
subdir('ocl/check')
subdir('tools')
test_groups = [['engine', engine_tests, [check_dep, support_dep, reference_dep]]]

if get_option('gstreamer')
  gst_test_deps = [support_dep, reference_dep, gst_video_dep, json_dep,
    dependency('gstreamer-check-1.0'), dependency('gstreamer-app-1.0'), oclvision_dep]
  gst_test_deps += declare_dependency(
    link_with: static_library('rig', rig_sources, dependencies: gst_test_deps))
  subdir('gst/base')
  subdir('gst/oclvision')
  subdir('gst/elements')
  subdir('gst/promises')
  subdir('pipelines')
  test_groups += [['gst', gst_tests, gst_test_deps]]
endif

claimed_kernels = []
foreach group : test_groups
  foreach name, row : group[1]
    program = executable('test-' + name, row['sources'],
      dependencies: group[2] + row.get('deps', []))
    suites = [group[0]] + row.get('suites', [])
    devices = row.get('devices', test_devices)
    kernels = row.get('kernels', [])
    host_env = test_env + row.get('env', {})
    row_env = host_env + {'OCLVISION_TEST_KERNELS': ' '.join(kernels)}
    if kernels.length() > 0
      assert('opencl-cpu' in row.get('devices', ['opencl-cpu']),
        name + ' claims kernels, so it must run on opencl-cpu, where Oclgrind stands in.')
      claimed_kernels += kernels
      suites += 'kernels'
    endif
    if row.get('devices', ['any']).length() == 0
      test(name, program, env: host_env, suite: suites + 'host', timeout: 300)
    endif
    if row.get('cuda', false) and has_cuda_stand_in
      test(name + '@cuda', program, env: host_env + cuda_stand_in_env, depends: cuda_stand_in,
        suite: [group[0], 'cuda'] + ('slow' in suites ? ['slow'] : []), timeout: 300)
    endif
    foreach device : devices
      if device in test_devices
        test(name + '@' + device, program, env: row_env + {'GST_OCLVISION_DEVICE': device},
          suite: suites + device, timeout: 300, priority: row.get('priority', 0))
      endif
    endforeach
  endforeach
endforeach

test('kernel-table',
  executable('test-kernel-table', kernel_table_sources, dependencies: [check_dep, support_dep]),
  env: test_env + {'OCLVISION_TEST_KERNELS': ' '.join(claimed_kernels),
    'GST_OCLVISION_DEVICE': test_devices[0]},
  suite: ['engine', test_devices[0]], timeout: 300)

foreach name, row : absent_tests
  test(name, python, args: ['-c', 'import sys; print("skipped:", sys.argv[1]); sys.exit(77)', row[0]],
    suite: row[1])
endforeach

subdir('bench')
subdir('fuzz')
