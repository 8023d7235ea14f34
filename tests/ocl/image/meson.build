engine_tests += { 'tensor': { 'sources': files('tensor.c'), 'suites': ['kernels'] } }
