/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/cuda/driver.h"

#include <dlfcn.h>
#include <glib/gstdio.h>

#include "ocl/base/fork.h"
#include "ocl/base/lock.h"

#define LIBRARY "libcuda.so.1"

/* CUDA 11.4, which came with driver 470 and JetPack 5, has the last of the calls that graphs need.
 */
#define OLDEST_VERSION 11040

OclCudaDriver ocl_cuda;

/* A forked child never takes it, so it need not be held across a fork. */
static GMutex lock;
static gboolean is_loaded;

/* One more than the generation of the process that first came here, or 0. Atomic. */
static gint claimed_by;

static OclError
get_error_code (CUresult result, const gchar *call)
{
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return OCL_ERROR_MEMORY_REFUSED;
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
      return OCL_ERROR_BUILD;
    case CUDA_ERROR_NOT_FOUND:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return OCL_ERROR_KERNEL;
    case CUDA_ERROR_INVALID_VALUE:
      return g_str_equal (call, "cuLaunchKernel") ? OCL_ERROR_UNFIT : OCL_ERROR_DEVICE_LOST;
    default:
      return OCL_ERROR_DEVICE_LOST;
  }
}

gboolean
ocl_cuda_check (CUresult result, const gchar *call, GError **error)
{
  const gchar *name = NULL, *text = NULL;

  if (G_LIKELY (result == CUDA_SUCCESS))
    return TRUE;

  ocl_cuda.cuGetErrorName (result, &name);
  ocl_cuda.cuGetErrorString (result, &text);
  if (name != NULL && text != NULL) {
    g_set_error (
        error, OCL_ERROR, get_error_code (result, call), "%s returned %s (%s)", call, name, text);
  } else {
    g_set_error (error, OCL_ERROR, get_error_code (result, call),
        "%s returned the unknown error %d", call, result);
  }
  return FALSE;
}

/* The name of the first function that @library lacks, or NULL. */
static const gchar *
find_functions (gpointer library)
{
  /* clang-format off */
  static const struct
  {
    const gchar *symbol;
    gsize offset;
    gboolean is_needed;
  } functions[] = {
#define NEEDED(name, suffix, parameters) { #name #suffix, offsetof (OclCudaDriver, name), TRUE },
#define NEWER(name, suffix, parameters) { #name #suffix, offsetof (OclCudaDriver, name), FALSE },
    OCL_CUDA_FUNCTIONS (NEEDED)
    OCL_CUDA_NEWER_FUNCTIONS (NEWER)
  };
  /* clang-format on */

  for (guint i = 0; i < G_N_ELEMENTS (functions); i++) {
    gpointer function = dlsym (library, functions[i].symbol);

    if (function == NULL && functions[i].is_needed)
      return functions[i].symbol;
    memcpy ((guint8 *) &ocl_cuda + functions[i].offset, &function, sizeof (function));
  }
  return NULL;
}

/* Many releases of the driver share a CUDA version, so its library's size and date are added. */
static gchar *
identify (const gchar *version)
{
  GStatBuf file = { 0 };
  Dl_info library;

  if (dladdr (ocl_cuda.cuInit, &library) != 0 && g_stat (library.dli_fname, &file) != 0)
    memset (&file, 0, sizeof (file));
  return g_strdup_printf ("%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT, version,
      (gint64) file.st_size, (gint64) file.st_mtime);
}

static gboolean
start (gpointer library, GError **error)
{
  const gchar *missing = find_functions (library);
  g_autoptr (GError) failure = NULL;
  gint number = 0;

  if (ocl_cuda.cuDriverGetVersion != NULL &&
      ocl_cuda.cuDriverGetVersion (&number) == CUDA_ERROR_STUB_LIBRARY) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_DEVICE, "%s is only the toolkit's stub", LIBRARY);
    return FALSE;
  }

  g_autofree gchar *version = g_strdup_printf ("%d.%d", number / 1000, number % 1000 / 10);
  if (number < OLDEST_VERSION || missing != NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_PLATFORM,
        "NVIDIA's driver is for CUDA %s%s%s, and device=cuda needs 11.4: install driver 470 or "
        "later.",
        version, missing != NULL ? " and lacks " : "", missing != NULL ? missing : "");
    return FALSE;
  }

  CUresult result = ocl_cuda.cuInit (0);
  if (result == CUDA_ERROR_NO_DEVICE) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_DEVICE, "NVIDIA's driver finds no GPU");
    return FALSE;
  }
  if (!ocl_cuda_check (result, "cuInit", &failure)) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_PLATFORM,
        "NVIDIA's CUDA driver does not start: %s. See whether nvidia-smi works.", failure->message);
    return FALSE;
  }
  ocl_cuda.identity = identify (version);
  ocl_cuda.version = g_steal_pointer (&version);
  return TRUE;
}

gboolean
ocl_cuda_load_driver (GError **error)
{
  gint process = (gint) ocl_fork_get_generation () + 1;

  /* It is never unloaded, as it has threads of its own. */
  gpointer library = dlopen (LIBRARY, RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) {
    g_set_error (
        error, OCL_ERROR, OCL_ERROR_NO_DEVICE, "NVIDIA's driver does not load (%s)", dlerror ());
    return FALSE;
  }

  g_atomic_int_compare_and_exchange (&claimed_by, 0, process);
  if (g_atomic_int_get (&claimed_by) != process) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_PLATFORM,
        "CUDA cannot be used in a process that was forked after its parent had used it: fork "
        "first, or start the child with exec.");
    return FALSE;
  }

  OCL_SCOPED_LOCK (&lock);
  if (!is_loaded)
    is_loaded = start (library, error);
  return is_loaded;
}
