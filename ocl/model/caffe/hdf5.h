/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caffe weights in HDF5. libhdf5 runs in a process of its own, because it crashes on some damaged
 * files, is often built without thread safety, and loads dozens of libraries that nothing else
 * here needs. */
#pragma once

#include "ocl/model/file.h"

/* Makes @file read as the caffemodel with the same weights. */
gboolean ocl_caffe_convert_hdf5 (OclFile *file, GError **error);
