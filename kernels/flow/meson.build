kernel_programs += ['flow/motion', 'flow/motion.cpu', 'flow/motion.gpu', 'flow/nnf', 'flow/nnf.cpu', 'flow/probe']
