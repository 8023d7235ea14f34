/* The Caffe reader. */
#pragma once

#include "ocl/net/formats/file.h"
#include "ocl/net/formats/model.h"

/* Fills @model from the prototxt in @file and the weights that @source names. */
gboolean ocl_caffe_read (
    const OclFile *file, const OclModelSource *source, OclModel *model, GError **error);
