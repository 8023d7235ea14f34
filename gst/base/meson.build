# SPDX-License-Identifier: LGPL-2.1-or-later
# The base classes of the elements.
base_sources = files(
  'gstoclvisionanalyser.c',
  'gstoclvisionencoder.c',
  'gstoclvisionfilter.c',
  'gstoclvisionfiltermetas.c',
  'gstoclvisionmodelinstance.c',
  'gstoclvisionmodelinterval.c',
  'gstoclvisionmodelproperties.c',
  'gstoclvisionmodelregions.c',
  'gstoclvisionmodelrunner.c',
  'gstoclvisionoverlay.c',
  'gstoclvisionpacer.c',
)
