# SPDX-License-Identifier: LGPL-2.1-or-later
onnx_schema = custom_target(input: 'schema.proto',
  output: ['schema.pb-c.c', 'schema.pb-c.h'],
  command: protoc_command)

reader_sources += onnx_schema
reader_sources += files(
  'document.c',
  'levels.c',
  'links.c',
  'node.c',
  'operators-attention.c',
  'operators-constant.c',
  'operators-filter.c',
  'operators-indexing.c',
  'operators-logic.c',
  'operators-product.c',
  'operators-quantized.c',
  'operators-resize.c',
  'operators-sampling.c',
  'operators-shape.c',
  'operators-statistics.c',
  'operators-value.c',
  'reader.c',
  'suppression.c',
  'tensor.c',
)
