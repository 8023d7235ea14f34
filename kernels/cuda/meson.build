# SPDX-License-Identifier: LGPL-2.1-or-later
# Every portable and GPU program is compiled to PTX.
ptx_tool = [python, '-B', files('../../build-aux/ptx.py'), '--root', meson.project_source_root(),
  '--output', '@OUTPUT@', '--depfile', '@DEPFILE@', '--clang', ptx_clang]
foreach flag : get_option('werror') ? ['-Wall', '-Wno-unused-function', '-Werror'] : ['-w']
  ptx_tool += '--clang=' + flag
endforeach

ptx_builtins = custom_target('ptx-builtins', output: 'builtins.pch', depfile: 'builtins.d',
  command: ptx_tool + 'header')

ptx_programs = []
foreach program : kernel_programs
  if not program.endswith('.cpu')
    stem = program.underscorify() + '-ptx'
    ptx_programs += ['--program', program]
    kernel_sources += custom_target(stem, output: stem + '.c', depfile: stem + '.d',
      command: ptx_tool + ['compile', '--program', program, '--clang=-include-pch', '--clang',
        ptx_builtins])
  endif
endforeach

kernel_sources += custom_target('ptx-programs', output: 'ptx-programs.c', depfile: 'ptx-programs.d',
  command: ptx_tool + ['list', ptx_programs])
