/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the nodes of an ONNX graph connect, and which of them the outputs need.
 *
 * Exporters wrap shape arithmetic in If. The nodes of both its branches join the one list of steps,
 * each under its condition, and the If follows them with these inputs: the condition, the outputs
 * of the first branch and those of the second. */
#pragma once

#include "ocl/model/description.h"
#include "ocl/model/onnx/step.h"

#define OCL_ONNX_MAX_BRANCH_DEPTH 8

typedef struct
{
  GPtrArray *values; /* OclOnnxValue, owned */
  GPtrArray *steps; /* OclOnnxStep, owned, each after those that it reads from */
  GPtrArray *owned; /* branches and strings */
  GPtrArray *outputs; /* OclOnnxValue, as the source asks for them */
  /* As in OclSuppression. Where there is a cut, @suppression is the NonMaxSuppression after it. */
  OclCut cut;
  gboolean centered;
  const OclOnnxStep *suppression;
} OclOnnxLinks;

/* Errors go to @builder. The result points into @document, and is to be cleared in any case. */
void ocl_onnx_links_init (OclOnnxLinks *self, OclBuilder *builder, OclOnnxDocument *document,
    const OclModelSource *source);
void ocl_onnx_links_clear (OclOnnxLinks *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclOnnxLinks, ocl_onnx_links_clear)
