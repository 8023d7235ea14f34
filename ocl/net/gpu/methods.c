#include "ocl/net/gpu/methods.h"

#include "ocl/net/methods.h"

const OclMethod *const ocl_gpu_methods[] = {
  &ocl_gpu_depthwise_method,
  &ocl_gpu_tensor_method,
  &ocl_gpu_tiled_method,
  &ocl_gpu_pool_method,
  &ocl_gpu_softmax_method,
  NULL,
};

/* Even a GPU without half arithmetic has half the bytes to move. */
gboolean
ocl_gpu_gains_from_half (const OclDevice *device)
{
  return TRUE;
}
