engine_tests += { 'tensor': { 'sources': files('tensor.c'), 'suites': ['kernels'] } }
engine_tests += { 'pyramid': { 'sources': files('pyramid.c'), 'suites': ['kernels'] } }
