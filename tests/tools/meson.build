# SPDX-License-Identifier: LGPL-2.1-or-later
engine_tests += {
  'info': {'sources': files('info.c'), 'suites': ['spawns'], 'deps': [declare_dependency(
    compile_args: '-DINFO_TOOL="@0@"'.format(info_tool.full_path()))]},
}
test('kernel-compiler', python, args: files('kernels_test.py'), suite: ['engine', 'host', 'spawns'])
if has_cuda
  test('ptx-compiler', python, args: [files('ptx_test.py'), ptx_clang.full_path(), ptx_builtins],
    suite: ['engine', 'host', 'spawns', 'slow'])
endif
