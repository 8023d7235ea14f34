gst_tests += {'patchmatchflow': {'sources': files('patchmatchflow.c')}}
