# SPDX-License-Identifier: LGPL-2.1-or-later
fixture_dep = declare_dependency(dependencies: protobuf_dep,
  sources: [caffe_schema[1], onnx_schema[1]],
  link_with: static_library('fixture', 'fixture.c', 'encode.c', caffe_schema[1], onnx_schema[1],
    dependencies: [check_dep, engine_dep, protobuf_dep]))

foreach name : ['caffe-layers', 'caffe-nets', 'files', 'hints', 'labels', 'mean',
  'onnx', 'onnx-quantized']
  engine_tests += {
    'formats-' + name: {'sources': files(name + '.c'), 'deps': [fixture_dep], 'devices': []},
  }
endforeach

engine_tests += {
  'formats-hdf5': {'sources': files('hdf5.c'), 'deps': [fixture_dep, hdf5_dep], 'devices': [],
    'suites': ['spawns']},
  'formats-manual': {'sources': files('manual.c'), 'devices': [], 'deps': [fixture_dep,
    declare_dependency(compile_args:
      '-DMANUAL_PATH="@0@"'.format(meson.project_source_root() / 'docs' / 'models.md'))]},
  'formats-ports': {'sources': files('ports.c'), 'deps': [fixture_dep]},
  'formats-onnx-standard': {'sources': files('onnx-standard.c'), 'deps': [fixture_dep],
    'devices': test_devices.contains('native') ? ['native'] : test_devices},
}

run_model = executable('run-model', 'run-model.c', dependencies: [support_dep, reference_dep])
test('formats-peers', find_program('peers.py'),
  args: [run_model, '--devices', ','.join(test_devices)],
  env: test_env, suite: ['data', 'slow', 'spawns'], timeout: 600)
