/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in's devices, contexts and failures. */
#include "tests/support/cuda/internal.h"

#define MAX_DEPTH 8

TestCuda test_cuda;
GRecMutex stand_in_lock;

static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local guint depth;

__attribute__ ((constructor)) void
test_cuda_reset (void)
{
  test_cuda = (TestCuda){ .version = 12040,
    .n_devices = 1,
    .name = "NVIDIA Stand-in",
    .capability = 90,
    .room = G_MAXSIZE / 2,
    .n_objects = test_cuda.n_objects };
}

guint
test_cuda_get_depth (void)
{
  return depth;
}

CUcontext
stand_in_get_context (void)
{
  return depth > 0 ? stack[depth - 1] : NULL;
}

CUresult
stand_in_get_failure (const gchar *function, gboolean needs_context)
{
  g_assert_true (depth > 0 || !needs_context);
  if (needs_context && test_cuda.ruin != CUDA_SUCCESS)
    return test_cuda.ruin;
  if (test_cuda.n_failures == 0 ||
      (test_cuda.failing != NULL && !g_str_has_prefix (function, test_cuda.failing)))
    return CUDA_SUCCESS;
  if (test_cuda.fail_after > 0) {
    test_cuda.fail_after--;
    return CUDA_SUCCESS;
  }

  test_cuda.n_failures--;
  test_cuda.n_faults++;
  if (test_cuda.failure == CUDA_ERROR_ILLEGAL_ADDRESS)
    test_cuda.ruin = test_cuda.failure;
  return test_cuda.failure;
}

gpointer
stand_in_new (gsize size)
{
  test_cuda.n_objects++;
  return g_malloc0 (size);
}

CUresult
stand_in_free (gpointer object)
{
  LOCK ();
  g_assert_nonnull (object);
  test_cuda.n_objects--;
  g_free (object);
  return CUDA_SUCCESS;
}

CUresult
cuDriverGetVersion (gint *version)
{
  *version = test_cuda.version;
  return CUDA_SUCCESS;
}

CUresult
cuGetErrorName (CUresult result, const gchar **name)
{
  *name = result == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY"
      : result == CUDA_ERROR_INVALID_PTX     ? "CUDA_ERROR_INVALID_PTX"
      : result == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                             : NULL;
  return *name != NULL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult
cuGetErrorString (CUresult result, const gchar **text)
{
  *text = "as the test wished";
  return CUDA_SUCCESS;
}

CUresult
cuInit (guint flags)
{
  return test_cuda.start_result;
}

CUresult
cuDeviceGetCount (gint *count)
{
  ENTER_IF (FALSE);
  *count = test_cuda.n_devices;
  return CUDA_SUCCESS;
}

CUresult
cuDeviceGet (CUdevice *device, gint ordinal)
{
  ENTER_IF (FALSE);
  *device = ordinal;
  return ordinal < test_cuda.n_devices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult
cuDeviceGetName (gchar *name, gint size, CUdevice device)
{
  ENTER_IF (FALSE);
  g_strlcpy (name, test_cuda.name, size);
  return CUDA_SUCCESS;
}

CUresult
cuDeviceGetAttribute (gint *value, gint attribute, CUdevice device)
{
  const gint values[] = {
    [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
    [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = 48 << 10,
    [CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY] = 64 << 10,
    [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = test_cuda.is_integrated ? 8 : 132,
    [CU_DEVICE_ATTRIBUTE_INTEGRATED] = test_cuda.is_integrated,
    [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = test_cuda.capability / 10,
    [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = test_cuda.capability % 10,
  };

  ENTER_IF (FALSE);
  *value = (guint) attribute < G_N_ELEMENTS (values) ? values[attribute] : 0;
  return CUDA_SUCCESS;
}

CUresult
cuDeviceTotalMem_v2 (gsize *size, CUdevice device)
{
  ENTER_IF (FALSE);
  *size = (gsize) 8 << 30;
  return CUDA_SUCCESS;
}

CUresult
cuCtxCreate_v2 (CUcontext *context, guint flags, CUdevice device)
{
  ENTER_IF (FALSE);
  if (test_cuda.ruin != CUDA_SUCCESS)
    return test_cuda.ruin;
  *context = stand_in_new (sizeof (**context));
  (*context)->device = device;
  return cuCtxPushCurrent_v2 (*context);
}

CUresult
cuCtxDestroy_v2 (CUcontext context)
{
  if (context == stand_in_get_context ())
    depth--;
  return stand_in_free (context);
}

CUresult
cuCtxPushCurrent_v2 (CUcontext context)
{
  g_assert_cmpuint (depth, <, MAX_DEPTH);
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult
cuCtxPopCurrent_v2 (CUcontext *context)
{
  if (depth == 0)
    return TEST_CUDA_ERROR_INVALID_CONTEXT;
  depth--;
  if (context != NULL)
    *context = stack[depth];
  return CUDA_SUCCESS;
}
