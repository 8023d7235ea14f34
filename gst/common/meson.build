# SPDX-License-Identifier: LGPL-2.1-or-later
# What the elements share: device binding and recovery, frame layout and reports.
common_sources = files(
  'gstoclvisionbinding.c',
  'gstoclvisionbus.c',
  'gstoclvisioncadence.c',
  'gstoclvisioncategories.c',
  'gstoclvisioncrop.c',
  'gstoclvisionfield.c',
  'gstoclvisionfollower.c',
  'gstoclvisionframe.c',
  'gstoclvisionframemapper.c',
  'gstoclvisionjson.c',
  'gstoclvisionlayout.c',
  'gstoclvisionorientation.c',
  'gstoclvisionpicture.c',
  'gstoclvisionprocessor.c',
  'gstoclvisionproperties.c',
  'gstoclvisionquery.c',
  'gstoclvisionreport.c',
  'gstoclvisiontimeline.c',
  'gstoclvisiontracks.c',
  'gstoclvisionuploadmeta.c',
)
