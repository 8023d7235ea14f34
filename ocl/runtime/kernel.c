/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/kernel-private.h"

#include "ocl/base/error.h"
#include "ocl/runtime/trust.h"

/* Two to four warps or wavefronts: enough to hide latency, and few devices refuse it. */
#define GPU_GROUP_SIZE 128
#define GPU_GROUP_WIDTH 32

static const OclSignature *
find_signature (const OclProgramSource *source, const gchar *name)
{
  for (guint i = 0; source != NULL && i < source->n_kernels; i++) {
    if (g_str_equal (source->kernels[i].name, name))
      return &source->kernels[i];
  }
  return NULL;
}

void
ocl_kernel_report (OclContext *context, const OclProgramSource *source, const gchar *name,
    GError *failure, GError **error)
{
  gboolean refused = failure->code == OCL_ERROR_BUILD || failure->code == OCL_ERROR_KERNEL ||
      failure->code == OCL_ERROR_UNFIT;

  if (refused && source->family != OCL_FAMILY_PORTABLE)
    failure->code = OCL_ERROR_KERNEL;
  else if (failure->code == OCL_ERROR_KERNEL)
    failure->code = OCL_ERROR_DEVICE_LOST; /* there is nothing simpler to run */

  if (failure->code == OCL_ERROR_DEVICE_LOST) {
    g_prefix_error (&failure, "kernel '%s' of %s: ", name, source->name);
  } else {
    g_prefix_error (&failure, "Device '%s' cannot run kernel '%s' of %s: ", context->device->name,
        name, source->name);
  }
  ocl_context_report (context, failure, error);
}

static gboolean
group_fits (const OclEntryLimits *limits, const gsize group[3])
{
  return group[0] <= limits->max_group[0] && group[1] <= limits->max_group[1] &&
      group[2] <= limits->max_group[2] && group[0] * group[1] * group[2] <= limits->max_group_size;
}

static gboolean
check_limits (const OclKernel *kernel, GError **error)
{
  const OclDevice *device = kernel->context->device;
  const gsize *group = kernel->group;

  if (kernel->limits.local_memory > device->local_memory) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_UNFIT,
        "it needs %" G_GUINT64_FORMAT " bytes of local memory, and there are %" G_GUINT64_FORMAT,
        kernel->limits.local_memory, device->local_memory);
    return FALSE;
  }
  if (kernel->fixed_group && !group_fits (&kernel->limits, group)) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_UNFIT,
        "it needs groups of %" G_GSIZE_FORMAT " work-items, and the limit is %" G_GSIZE_FORMAT,
        group[0] * group[1] * group[2], kernel->limits.max_group_size);
    return FALSE;
  }
  return TRUE;
}

OclKernel *
ocl_kernel_new (OclContext *context, const OclKernelDesc *desc, GError **error)
{
  const OclProgramSource *source = ocl_program_find (desc->program);
  const OclSignature *signature = find_signature (source, desc->name);
  const gchar *defines = desc->defines != NULL ? desc->defines : "";
  GError *failure = NULL;

  if (signature == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH, "There is no kernel '%s' in %s.",
        desc->name, desc->program);
    return NULL;
  }
  if (desc->defines != NULL && source->family != OCL_FAMILY_GPU) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_INVALID_LAUNCH,
        "Program %s is also compiled ahead of time, so it takes no defines.", desc->program);
    return NULL;
  }
  if (!ocl_context_check (context, error) || !ocl_context_admit (context, source, defines, error))
    return NULL;

  g_autoptr (OclKernel) kernel = g_new0 (OclKernel, 1);
  g_atomic_ref_count_init (&kernel->ref_count);
  kernel->context = ocl_context_ref (context);
  kernel->source = source;
  kernel->signature = signature;
  kernel->defines = g_strdup (defines);
  kernel->fixed_group = desc->fixed_group;
  for (guint i = 0; i < 3 && desc->group[0] != 0; i++)
    kernel->group[i] = MAX (desc->group[i], 1);

  kernel->program = ocl_program_table_get (context->programs, source, desc->defines, &failure);
  if (kernel->program != NULL) {
    kernel->entry = context->backend->entry_new (
        context->session, kernel->program, signature, &kernel->limits, &failure);
  }
  kernel->limits.max_group_size =
      CLAMP (kernel->limits.max_group_size, 1, context->device->max_group_size);
  if (kernel->entry == NULL || !check_limits (kernel, &failure)) {
    ocl_kernel_report (context, source, signature->name, failure, error);
    return NULL;
  }
  return g_steal_pointer (&kernel);
}

void
ocl_kernel_hold (OclKernel *kernel)
{
  g_atomic_ref_count_inc (&kernel->ref_count);
}

void
ocl_kernel_free (OclKernel *kernel)
{
  if (kernel == NULL || !g_atomic_ref_count_dec (&kernel->ref_count))
    return;
  if (kernel->entry != NULL)
    kernel->context->backend->entry_free (kernel->entry);
  ocl_context_unref (kernel->context);
  g_free (kernel->defines);
  g_free (kernel);
}

OclEntry *
ocl_kernel_new_entry (const OclKernel *kernel, GError **error)
{
  OclContext *context = kernel->context;
  OclEntryLimits limits;
  GError *failure = NULL;
  OclEntry *entry = context->backend->entry_new (
      context->session, kernel->program, kernel->signature, &limits, &failure);

  if (entry == NULL)
    ocl_kernel_report (context, kernel->source, kernel->signature->name, failure, error);
  return entry;
}

void
ocl_kernel_choose_group (const OclKernel *kernel, const gsize range[3], gsize group[3])
{
  const OclDevice *device = kernel->context->device;
  gboolean is_cpu = device->kind == OCL_DEVICE_OPENCL_CPU || device->kind == OCL_DEVICE_NATIVE;

  group[0] = group[1] = group[2] = 1;
  if (kernel->group[0] != 0) {
    memcpy (group, kernel->group, sizeof (kernel->group));
  } else if (!is_cpu || ocl_device_is_llvmpipe (device)) {
    /* Wide along x, where neighbours read neighbouring memory, unless the range is narrow there. */
    gsize widest = range[1] > 1 ? GPU_GROUP_WIDTH : GPU_GROUP_SIZE;
    while (group[0] < MIN (range[0], widest))
      group[0] *= 2;
    for (guint i = 1; i < 3; i++) {
      while (group[i] < range[i] && group[0] * group[1] * group[2] < GPU_GROUP_SIZE)
        group[i] *= 2;
    }
  }

  for (guint i = 0; i < 3; i++)
    group[i] = CLAMP (kernel->limits.max_group[i], 1, group[i]);
  while (group[0] * group[1] * group[2] > kernel->limits.max_group_size) {
    guint axis = group[2] > 1 ? 2 : group[1] > 1 ? 1 : 0;
    group[axis] /= 2;
  }
}

gboolean
ocl_kernel_shrink_group (OclKernel *kernel, const gsize group[3])
{
  gsize size = group[0] * group[1] * group[2];

  if (kernel->fixed_group || size == 1)
    return FALSE;
  kernel->limits.max_group_size = MIN (kernel->limits.max_group_size, size / 2);
  return TRUE;
}
