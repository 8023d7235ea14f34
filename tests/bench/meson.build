executable('bench-tensor', 'tensor.c', dependencies: support_dep)
