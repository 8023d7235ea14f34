/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An input of a Caffe net, from any of the ways to declare one. */
#pragma once

#include "ocl/model/caffe/definition.h"
#include "ocl/model/description.h"

/* Builds the tensor of @top, whose producer is a source, and puts what a data layer says about
 * preprocessing into @model. @channels is what the net's first filter expects, or 0. The net's
 * first input is its image. */
OclTensor *ocl_caffe_build_input (OclBuilder *builder, const OclCaffeTop *top,
    const OclModelSource *source, gint channels, OclModel *model);
