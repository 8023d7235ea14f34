kernel_programs = []
subdir('runtime')
subdir('image')
subdir('flow')
subdir('net')
kernel_sources = []
