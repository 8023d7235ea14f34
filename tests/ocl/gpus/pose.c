/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/gpus/pose.h"

#include "ocl/runtime/context-private.h"
#include "ocl/runtime/native/native.h"
#include "tests/ocl/gpus/workloads.h"

static GPtrArray *variants;

static void
variant_free (gpointer data)
{
  g_free (((TestVariant *) data)->defines);
  g_free (data);
}

static OclProgram *
note_program (
    OclSession *session, const OclProgramSource *source, const gchar *defines, GError **error)
{
  if (variants != NULL) {
    TestVariant variant = { source, g_strdup (defines != NULL ? defines : "") };

    g_ptr_array_add (variants, g_memdup2 (&variant, sizeof (variant)));
  }
  return (OclProgram *) source;
}

/* The runtime lowers these limits to the device's. */
static OclEntry *
pretend_entry (OclSession *session, OclProgram *program, const OclSignature *signature,
    OclEntryLimits *limits, GError **error)
{
  *limits = (OclEntryLimits){ { G_MAXINT, G_MAXINT, G_MAXINT }, G_MAXINT };
  return (OclEntry *) signature;
}

static guint
drop_launches (OclQueue *queue, const OclCommand *commands, guint n_commands, GError **error)
{
  for (guint i = 0; i < n_commands; i++) {
    if (commands[i].kind != OCL_COMMAND_LAUNCH &&
        ocl_native_backend.enqueue (queue, &commands[i], 1, error) == 0)
      return i;
  }
  return n_commands;
}

OclContext *
test_gpu_pose (const OclDevice *gpu)
{
  static OclBackend backend;
  g_autoptr (GError) error = NULL;
  g_autoptr (OclDevice) host = ocl_native_device_new ();
  OclContext *context = ocl_context_open (host, NULL, NULL, &error);

  g_assert_no_error (error);
  backend = ocl_native_backend;
  backend.program_new = note_program;
  backend.entry_new = pretend_entry;
  backend.enqueue = drop_launches;

  /* The memory stays the host's. */
  ocl_device_free (context->device);
  context->device = ocl_device_copy (gpu);
  context->device->global_memory = host->global_memory;
  context->device->max_allocation = host->max_allocation;
  context->device->max_argument_bytes = 1024;
  context->device->version = 120;
  context->family = ocl_device_get_family (context->device);
  context->backend = &backend;
  ocl_program_table_free (context->programs);
  context->programs = ocl_program_table_new (&backend, context->session);
  return context;
}

GPtrArray *
test_gpu_list_variants (const OclDevice *gpu)
{
  g_autoptr (OclContext) context = test_gpu_pose (gpu);

  variants = g_ptr_array_new_with_free_func (variant_free);
  test_workloads_plan (context);
  return g_steal_pointer (&variants);
}
