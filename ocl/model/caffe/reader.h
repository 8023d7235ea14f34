/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Caffe reader. */
#pragma once

#include "ocl/model/file.h"
#include "ocl/model/description.h"

/* Fills @model from the prototxt in @file and the weights that @source names. */
gboolean ocl_caffe_read (
    const OclFile *file, const OclModelSource *source, OclModel *model, GError **error);
