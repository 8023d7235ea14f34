# SPDX-License-Identifier: LGPL-2.1-or-later
caffe_schema = custom_target(input: 'schema.proto',
  output: ['schema.pb-c.c', 'schema.pb-c.h'],
  command: protoc_command)

reader_sources += caffe_schema
reader_sources += files('definition.c', 'fields.c', 'input.c', 'layer.c', 'layers-detection.c',
  'layers-filter.c', 'layers-shape.c', 'layers-value.c', 'prototxt.c', 'reader.c', 'weights.c')

engine_sources += files('hdf5.c')

hdf5_dep = dependency('hdf5', language: 'c', required: get_option('hdf5'), include_type: 'system')
hdf5_converter_name = 'oclvision-hdf5-converter'
hdf5_converter_sources = [files('hdf5-converter.c'), caffe_schema]
config.set('HAVE_HDF5', hdf5_dep.found())
config.set_quoted('OCL_HDF5_CONVERTER', hdf5_converter_name)
