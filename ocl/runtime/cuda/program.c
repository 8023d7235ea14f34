/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Has the driver compile a variant's PTX, or loads its binary from the cache, and finds kernels. */
#include "ocl/base/log.h"
#include "ocl/runtime/cache.h"
#include "ocl/runtime/cuda/ptx.h"
#include "ocl/runtime/cuda/session.h"

/* Enough of a build log to show the first errors. */
#define MAX_LOG_BYTES 4000

/* The same on every GPU that CUDA 11 supports. */
static const gsize max_group[3] = { 1024, 1024, 64 };

struct _OclProgram
{
  OclSession *session;
  CUmodule module;
};

static const OclPtxVariant *
find_variant (OclSession *session, const OclProgramSource *source, const gchar *defines)
{
  return ocl_ptx_find (source->name, defines, session->device->nvidia_capability);
}

gchar *
ocl_cuda_get_program_key (OclSession *session, const OclProgramSource *source, const gchar *defines)
{
  const OclPtxVariant *variant = find_variant (session, source, defines);
  g_autofree gchar *identity =
      g_strdup_printf ("%s\n%s\n%u\n%s\n%d", OCL_CUDA_PLATFORM, session->device->name,
          session->device->nvidia_capability, ocl_cuda.identity, session->overlaps);
  g_autofree gchar *code = variant == NULL
      ? g_strdup (source->name)
      : g_compute_checksum_for_data (
            G_CHECKSUM_SHA256, (const guchar *) variant->packed, variant->packed_size);

  return ocl_cache_make_key (identity, defines != NULL ? defines : "", code);
}

static CUmodule
load_cached (const gchar *key)
{
  g_autoptr (GBytes) entry = ocl_cache_load (key);
  CUmodule module;

  if (entry == NULL)
    return NULL;

  /* The entry's binary follows a checksum, and need not be aligned. */
  g_autofree gpointer binary = g_memdup2 (g_bytes_get_data (entry, NULL), g_bytes_get_size (entry));
  return ocl_cuda.cuModuleLoadData (&module, binary) == CUDA_SUCCESS ? module : NULL;
}

/* Through the linker, as only that hands out the binary. */
static CUmodule
compile (gchar *ptx, const gchar *name, const gchar *key, GError **error)
{
  gchar log[MAX_LOG_BYTES + 1] = "";
  gint options[] = { CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES };
  gpointer values[] = { log, GUINT_TO_POINTER (MAX_LOG_BYTES) };
  g_autoptr (GError) failure = NULL;
  CUmodule module = NULL;
  CUlinkState linker;
  gpointer binary;
  gsize size;

  if (!OCL_CUDA_TRY (error, cuLinkCreate, G_N_ELEMENTS (options), options, values, &linker))
    return NULL;
  if (OCL_CUDA_TRY (&failure, cuLinkAddData, linker, CU_JIT_INPUT_PTX, ptx, strlen (ptx) + 1, name,
          0, NULL, NULL) &&
      OCL_CUDA_TRY (&failure, cuLinkComplete, linker, &binary, &size) &&
      OCL_CUDA_TRY (&failure, cuModuleLoadData, &module, binary) && ocl_cache_is_writable ())
    ocl_cache_store (key, binary, size);
  ocl_cuda.cuLinkDestroy (linker);
  if (failure == NULL)
    return module;

  g_autofree gchar *text = g_utf8_make_valid (g_strstrip (log), -1);
  g_set_error (error, OCL_ERROR, failure->code, "the build failed: %s%s%s", failure->message,
      *text != '\0' ? "; the build log says:\n" : "", text);
  return NULL;
}

OclProgram *
ocl_cuda_program_new (
    OclSession *session, const OclProgramSource *source, const gchar *defines, GError **error)
{
  gint64 start = g_get_monotonic_time ();
  const OclPtxVariant *variant = find_variant (session, source, defines);
  const gchar *shown = defines != NULL ? defines : "";

  if (variant == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_BUILD, "it was not compiled for cuda%s%s",
        *shown != '\0' ? " with " : "", shown);
    return NULL;
  }

  OCL_CUDA_ENTER (session);
  g_autofree gchar *key = ocl_cuda_get_program_key (session, source, defines);
  OclProgram program = { session, load_cached (key) };
  gboolean was_cached = program.module != NULL;

  if (!was_cached) {
    g_autofree gchar *ptx = ocl_ptx_specialize (variant, defines, session->overlaps, error);

    OCL_DEBUG (OCL_LOG_PROGRAM, "building %s with %s", source->name, shown);
    program.module = ptx != NULL ? compile (ptx, source->name, key, error) : NULL;
    if (program.module == NULL)
      return NULL;
  }
  OCL_INFO (OCL_LOG_PROGRAM, "%s %s%s%s in %.1f ms", was_cached ? "loaded the cached" : "built",
      source->name, *shown != '\0' ? " " : "", shown, ocl_log_get_ms_since (start));
  return g_memdup2 (&program, sizeof (program));
}

void
ocl_cuda_program_free (OclProgram *program)
{
  OCL_CUDA_ENTER (program->session);

  ocl_cuda.cuModuleUnload (program->module);
  g_free (program);
}

OclEntry *
ocl_cuda_entry_new (OclSession *session, OclProgram *program, const OclSignature *signature,
    OclEntryLimits *limits, GError **error)
{
  OclEntry entry = { .signature = signature };
  gint group_size, local_memory;
  OCL_CUDA_ENTER (session);

  if (!OCL_CUDA_TRY (
          error, cuModuleGetFunction, &entry.function, program->module, signature->name) ||
      !OCL_CUDA_TRY (error, cuFuncGetAttribute, &group_size,
          CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, entry.function) ||
      !OCL_CUDA_TRY (error, cuFuncGetAttribute, &local_memory, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
          entry.function))
    return NULL;

  limits->max_group_size = group_size;
  limits->local_memory = local_memory;
  memcpy (limits->max_group, max_group, sizeof (max_group));
  return g_memdup2 (&entry, sizeof (entry));
}

void
ocl_cuda_entry_free (OclEntry *entry)
{
  g_free (entry);
}

void
ocl_cuda_launch_init (OclCudaLaunch *translated, const OclLaunch *launch)
{
  const OclParameter *parameters = launch->entry->signature->parameters;
  CUDA_KERNEL_NODE_PARAMS *params = &translated->params;

  *params =
      (CUDA_KERNEL_NODE_PARAMS){ launch->entry->function, .arguments = translated->arguments };
  for (guint i = 0; i < 3; i++) {
    params->block[i] = launch->group[i];
    params->grid[i] = (launch->range[i] + launch->group[i] - 1) / launch->group[i];
  }
  for (guint i = 0; i < launch->n_args; i++) {
    gpointer value = launch->args[i].data;

    translated->arguments[i] =
        parameters[i].type == OCL_ARG_BUFFER ? &(*(OclMemory **) value)->address : value;
  }
  translated->band.first = 0;
  translated->band.total = params->grid[1];
  translated->arguments[launch->n_args] = &translated->band;
}
