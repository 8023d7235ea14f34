kernel_programs += ['image/pyramid', 'image/pyramid.cpu']
kernel_programs += ['image/tensor', 'image/tensor.cpu']
