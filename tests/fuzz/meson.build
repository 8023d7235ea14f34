# SPDX-License-Identifier: LGPL-2.1-or-later
if not get_option('fuzz')
  subdir_done()
endif

# The program has its own copy of the readers, so that only they guide the search and no other
# test is slowed by the counting.
fuzz_readers = executable('fuzz-readers', 'readers.c', reader_sources, graph_sources,
  c_args: ['-fsanitize=fuzzer-no-link', '-fsanitize=float-cast-overflow'],
  link_args: ['-fsanitize=fuzzer', '-fsanitize=float-cast-overflow'],
  gnu_symbol_visibility: 'hidden',
  dependencies: [support_dep, reader_deps])

fuzz_decoders = executable('fuzz-decoders', 'decoders.c', inference_sources,
  c_args: ['-fsanitize=fuzzer-no-link', '-fsanitize=float-cast-overflow'],
  link_args: ['-fsanitize=fuzzer', '-fsanitize=float-cast-overflow'],
  gnu_symbol_visibility: 'hidden',
  dependencies: [support_dep, reader_deps])

test('fuzz', find_program('run'), args: meson.project_build_root(),
  depends: [fuzz_readers, fuzz_decoders],
  env: test_env, suite: ['fuzz', 'spawns'], timeout: 300)
