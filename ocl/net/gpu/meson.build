engine_sources += files('geometry.c', 'methods.c', 'pack.c', 'product.c', 'slide.c', 'softmax.c',
  'tile.c')
