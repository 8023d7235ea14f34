# SPDX-License-Identifier: LGPL-2.1-or-later
protobuf_dep = dependency('libprotobuf-c')
protoc_command = [find_program('protoc-c', 'protoc'), '--proto_path=@SOURCE_ROOT@', '--c_out=.',
  '@INPUT@']

# The fuzzers build these again, with coverage.
reader_sources = []
subdir('caffe')
subdir('hints')
subdir('onnx')

reader_sources += files('builder.c', 'file.c', 'file-kind.c', 'fold.c', 'json.c', 'labels.c',
  'lower.c', 'mean.c', 'model.c', 'name-list.c', 'numbers.c', 'protobuf.c', 'saturation.c',
  'text-file.c')
reader_deps = [gio_dep, json_dep, protobuf_dep, cc.find_library('dl', required: false)]

graph_sources = files('graph.c', 'graph-shape.c')

engine_sources += graph_sources + reader_sources
engine_private_deps += reader_deps
