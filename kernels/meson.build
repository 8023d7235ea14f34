# SPDX-License-Identifier: LGPL-2.1-or-later
# Each folder adds its programs by name: the path from here, without `.cl`.
kernel_programs = []
subdir('runtime')
subdir('image')
subdir('flow')
subdir('warp')
subdir('net')
subdir('inference')

# The instruction sets for device=native, best first: [name, vector width, flags].
# ocl/runtime/native/targets.c picks among them at run time.
avx2_flags = ['-mavx2', '-mfma', '-mbmi2', '-mf16c']
native_targets = {
  'x86_64': [
    ['avx512', 16, avx2_flags + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl',
      '-mprefer-vector-width=512']],
    ['avx2', 8, avx2_flags],
    ['sse2', 4, []],
  ],
  'aarch64': [['neon', 4, []]],
  'arm': [['neon', 4, ['-mfpu=neon']], ['baseline', 4, []]],
}.get(host_machine.cpu_family(), [['baseline', 4, []]])

kernel_tool = [python, files('../build-aux/kernels.py'), '--root', meson.project_source_root(),
  '--output', '@OUTPUT@', '--depfile', '@DEPFILE@']
kernel_sources = []
embed_options = []

if clang.found()
  triple = run_command(cc.cmd_array(), '-dumpmachine', check: true).stdout().strip()
  native_flags = ['--target=' + triple, '-fPIC']
  native_flags += get_option('debug') ? ['-gline-tables-only', '-gdwarf-4',
    '-fdebug-prefix-map=' + meson.project_source_root() + '=.'] : []
  native_flags += get_option('werror') ? ['-Wall', '-Wno-unused-function', '-Werror'] : ['-w']
  # A sanitizer's runtime must be the C compiler's own, so only clang builds instrument kernels.
  if get_option('b_sanitize') != 'none' and cc.get_id() == 'clang'
    native_flags += ['-O1', '-fsanitize=' + get_option('b_sanitize'), '-fno-sanitize-recover=all',
      '-DOCL_SANITIZED']
  else
    native_flags += '-O3'
  endif

  foreach target : native_targets
    wanted = get_option('native_targets')
    if wanted.length() > 0 and target[0] not in wanted
      continue
    endif
    embed_options += ['--target', target[0]]
    foreach program : kernel_programs
      if not program.endswith('.gpu')
        stem = program.underscorify() + '-' + target[0]
        kernel_sources += custom_target(stem, output: stem + '.o', depfile: stem + '.d',
          command: kernel_tool + ['compile', program, target[0], '--', clang, native_flags,
            target[2], '-DOCL_VECTOR_WIDTH=@0@'.format(target[1])])
      endif
    endforeach
  endforeach
endif

if clang.found() and embed_options.length() == 0
  error('native_targets names no instruction set of this CPU family.')
endif

kernel_sources += custom_target('programs', output: 'programs.c', depfile: 'programs.d',
  command: kernel_tool + ['embed', embed_options, kernel_programs])

if has_cuda
  subdir('cuda')
endif
