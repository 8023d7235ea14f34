# The base class of the elements that compute, and how it brings frames to the device.
analyser_sources = files(
  'gstoclvisionanalyser.c',
  'gstoclvisionbus.c',
  'gstoclvisiondevicememory.c',
  'gstoclvisionframememory.c',
  'gstoclvisionlayout.c',
  'gstoclvisionneighbours.c',
  'gstoclvisionpacer.c',
  'gstoclvisionreport.c',
  'gstoclvisionseat.c',
  'gstoclvisionuploader.c',
  'gstoclvisionuploadmeta.c',
  'gstoclvisionwork.c',
)
