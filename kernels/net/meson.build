kernel_programs += ['net/maps', 'net/tensors']
subdir('cpu')
subdir('gpu')
