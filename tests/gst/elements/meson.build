gst_tests += {'patchmatchflow': {'sources': files('patchmatchflow.c')}}
gst_tests += {'caffeclassify': {'sources': files('caffeclassify.c'), 'suites': ['threads']}}
