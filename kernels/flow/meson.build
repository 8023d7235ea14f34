kernel_programs += ['flow/motion', 'flow/motion.cpu', 'flow/nnf', 'flow/nnf.cpu', 'flow/probe']
