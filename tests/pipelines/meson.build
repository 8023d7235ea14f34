# SPDX-License-Identifier: LGPL-2.1-or-later

example_runner = executable('test-examples', 'examples.c', dependencies: gst_test_deps + gio_dep)
foreach name, example : examples
  device = name == 'own-kernel' ? 'opencl-cpu' : test_devices[0]
  test('example-' + name, example_runner, depends: [example, plugin], suite: ['gst', device],
    env: test_env + {'EXAMPLE': example.full_path(), 'GST_OCLVISION_DEVICE': device}, timeout: 300)
endforeach

# The first python3 on the path is often not the one that the distribution's bindings are for.
has_python_example = false
foreach candidate : introspection.allowed() ? ['python3', '/usr/bin/python3'] : []
  interpreter = find_program(candidate, required: false)
  if (interpreter.found() and
      run_command(interpreter, '-c', 'import gi, numpy', check: false).returncode() == 0)
    library_folder = meson.project_build_root() / 'gst' / 'oclvision'
    foreach name, script : {'python': 'appsink.py', 'objects-python': 'objects.py'}
      python_env = environment(test_env + {
        'EXAMPLE': meson.project_source_root() / 'pipelines' / 'examples' / script,
        'EXAMPLE_INTERPRETER': interpreter.full_path(),
        'GST_OCLVISION_DEVICE': test_devices[0],
      })
      python_env.prepend('GI_TYPELIB_PATH', library_folder)
      python_env.prepend('LD_LIBRARY_PATH', library_folder)
      test('example-' + name, example_runner, depends: [typelib, plugin], env: python_env,
        suite: ['gst', test_devices[0]], timeout: 300)
    endforeach
    test('bindings', interpreter, args: files('bindings_test.py'), depends: typelib,
      env: python_env, suite: ['gst', 'host'], timeout: 300)
    has_python_example = true
    break
  endif
endforeach
if not has_python_example
  absent_tests += {'example-python': [introspection.allowed() ? 'no Python has gi and numpy'
    : 'this build has no introspection data', ['gst', 'slow']]}
endif

# Scripts that drive gst-launch-1.0, which cannot load an instrumented plugin.
has_scripts = false
foreach candidate : ['/usr/bin/python3', 'python3']
  interpreter = find_program(candidate, required: false)
  if (interpreter.found() and find_program('gst-launch-1.0', required: false).found() and
      run_command(interpreter, '-c', 'import numpy', check: false).returncode() == 0)
    script_env = test_env + {'GST_OCLVISION_DEVICE': test_devices[0], 'PYTHONDONTWRITEBYTECODE': '1'}
    script_suites = ['gst', test_devices[0], 'slow', 'spawns']
    test('demo', interpreter, args: [files('demo_test.py'), meson.project_build_root()],
      depends: plugin, env: script_env, suite: script_suites, timeout: 300)
    test('get-model', interpreter, args: files('get_model_test.py'),
      depends: plugin, env: script_env, suite: script_suites, timeout: 300)
    test('recipes', interpreter, args: files('recipes_test.py'),
      depends: plugin, env: script_env, suite: script_suites, timeout: 300)
    test('event-recipes', interpreter, args: files('event_recipes_test.py'),
      depends: plugin, env: script_env, suite: script_suites, timeout: 300)
    test('classify-data', interpreter, args: files('classify_data_test.py'),
      depends: plugin, env: script_env, suite: script_suites + 'data', timeout: 300)
    test('detect-data', interpreter, args: files('detect_data_test.py'), depends: plugin,
      env: script_env + {'PYTHONPATH': meson.project_source_root() / 'tests' / 'bench'},
      suite: script_suites + 'data', timeout: 300)
    has_scripts = true
    break
  endif
endforeach
if not has_scripts
  absent_tests += {'scripts': ['gst-launch-1.0 or numpy is missing', ['gst', 'slow']]}
endif
