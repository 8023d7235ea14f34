# SPDX-License-Identifier: LGPL-2.1-or-later
# What the elements share: device binding, frame layout and reports.
common_sources = files(
  'gstoclvisionbinding.c',
  'gstoclvisionbus.c',
  'gstoclvisiondevicememory.c',
  'gstoclvisionfield.c',
  'gstoclvisionframememory.c',
  'gstoclvisionjson.c',
  'gstoclvisionlayout.c',
  'gstoclvisionquery.c',
  'gstoclvisionreport.c',
  'gstoclvisionuploader.c',
  'gstoclvisionuploadmeta.c',
)
