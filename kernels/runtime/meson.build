kernel_programs += ['runtime/service']
