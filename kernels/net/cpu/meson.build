kernel_programs += ['net/cpu/conv.cpu', 'net/cpu/dense.cpu', 'net/cpu/depthwise.cpu',
  'net/cpu/elementwise.cpu', 'net/cpu/light.cpu', 'net/cpu/winograd.cpu']
