# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files(
  'bindings.c',
  'budget.c',
  'buffer.c',
  'cache.c',
  'checker.c',
  'command.c',
  'command-list.c',
  'context.c',
  'device.c',
  'device-list.c',
  'dispatcher.c',
  'kernel.c',
  'limits.c',
  'pool.c',
  'profile.c',
  'program-table.c',
  'registry.c',
  'self-test.c',
  'shared.c',
  'stream.c',
  'trust.c',
  'waiter.c',
)

if opencl_dep.found()
  engine_sources += files(
    'opencl/command-buffer.c',
    'opencl/devices.c',
    'opencl/memory.c',
    'opencl/program.c',
    'opencl/queue.c',
    'opencl/session.c',
    'opencl/status.c',
    'opencl/vendors.c',
  )
  engine_private_deps += [opencl_dep, cc.find_library('dl', required: false)]
endif

if config.get('HAVE_NATIVE')
  engine_sources += files('native/native.c', 'native/targets.c')
endif

if config.get('HAVE_CUDA')
  engine_sources += files(
    'cuda/devices.c',
    'cuda/driver.c',
    'cuda/graph.c',
    'cuda/memory.c',
    'cuda/program.c',
    'cuda/ptx.c',
    'cuda/queue.c',
    'cuda/session.c',
  )
  engine_private_deps += [gio_dep, cc.find_library('dl', required: false)]
endif
