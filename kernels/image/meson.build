kernel_programs += ['image/pyramid', 'image/pyramid.cpu']
