/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/methods.h"

static gboolean
suits (const OclMethod *method, const OclStep *step, const OclNetTarget *target)
{
  if (method->kind != step->kind || (method->accepts != NULL && !method->accepts (step, target)))
    return FALSE;
  if (target->context != NULL && ocl_context_refuses (target->context, method->name))
    return FALSE;
  return method->get_scratch_size == NULL ||
      method->get_scratch_size (step, target, 1) <= ocl_net_target_get_buffer_limit (target);
}

/* Splitting ends at one channel, which a tuned layout may still pad past the limit. */
static gboolean
needs_plain_weights (const OclMethod *method, const OclStep *step, const OclNetTarget *target)
{
  return step->kind == OCL_STEP_CONV && step->output.shape.dims[1] == 1 &&
      method->get_packed_size (step, target) > ocl_net_target_get_buffer_limit (target);
}

static const OclMethod *
choose_from (const OclMethod *const *table, const OclStep *step, const OclNetTarget *target)
{
  while (*table != NULL && !suits (*table, step, target))
    table++;
  return *table;
}

const OclMethod *
ocl_method_choose (const OclStep *step, const OclNetTarget *target)
{
  static const OclMethod *const *const tables[OCL_N_FAMILIES] = {
    [OCL_FAMILY_PORTABLE] = ocl_portable_methods,
    [OCL_FAMILY_CPU] = ocl_cpu_methods,
    [OCL_FAMILY_GPU] = ocl_gpu_methods,
  };
  const OclMethod *method = choose_from (tables[target->family], step, target);

  if (method == NULL || needs_plain_weights (method, step, target))
    method = choose_from (ocl_portable_methods, step, target);
  return method;
}
