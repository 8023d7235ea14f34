kernel_programs += ['net/gpu/depthwise.gpu', 'net/gpu/mma.gpu', 'net/gpu/pool.gpu',
  'net/gpu/softmax.gpu', 'net/gpu/tiled.gpu']
