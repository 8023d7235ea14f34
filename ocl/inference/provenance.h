/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a net arrives at the values of its outputs. Decoders use this to tell apart layouts that have
 * the same shape, such as a raw head and one that the net decodes itself. */
#pragma once

#include "ocl/model/graph.h"

/* The last thing that a net does to a value. */
typedef enum
{
  OCL_NET_ENDS_OTHERWISE,
  OCL_NET_ENDS_IN_SOFTMAX,
  OCL_NET_ENDS_IN_SIGMOID,
} OclNetEnding;

/* What happens to one element after the net's last layer with weights. */
typedef struct
{
  const void *source; /* the same for elements that one operation computes; only to be compared */
  OclNetEnding ending;
  gboolean is_logit; /* it is that layer's own result, with the low bias of a rare class */
  gboolean is_learned; /* arithmetic alone leads to it from that layer, or from a pooling */
  gboolean has_exp;
  gboolean is_scaled; /* it is multiplied by a constant as large as a stride */
} OclProvenance;

/* The first elements along an axis that are traced, beside its last. */
#define OCL_N_TRACED 6

typedef struct
{
  OclProvenance along[OCL_MAX_RANK][OCL_N_TRACED + 1];
} OclOutputProvenance;

void ocl_output_provenance_init (OclOutputProvenance *self, const OclTensor *output);

/* For the element at @index along @axis, and at 0 along the others. The last one stands for all
 * from OCL_N_TRACED on. */
static inline const OclProvenance *
ocl_output_provenance_get (const OclOutputProvenance *self, guint axis, gint index)
{
  return &self->along[axis][MIN (index, OCL_N_TRACED)];
}
