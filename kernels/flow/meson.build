kernel_programs += []
