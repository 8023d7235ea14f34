/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of the stand-in that only GStreamer's libgstcuda calls: memory with a pitch. */
#include "tests/support/cuda/internal.h"

/* As on NVIDIA's GPUs. */
#define PITCH_ALIGNMENT 512

#define MEMORY_TYPE_HOST 1
#define ERROR_NOT_SUPPORTED 801

/* One side of a CUDA_MEMCPY2D. */
typedef struct
{
  gsize x, y;
  gint type;
  guint8 *host, *device;
  gpointer array;
  gsize pitch;
} Side;

typedef struct
{
  Side from, to;
  gsize width, height;
} Copy2D;

CUresult cuMemAllocPitch_v2 (
    CUdeviceptr *address, gsize *pitch, gsize width, gsize height, guint item);
CUresult cuMemAllocHost_v2 (gpointer *data, gsize size);
CUresult cuMemcpy2D_v2 (const Copy2D *copy);
CUresult cuMemcpy2DAsync_v2 (const Copy2D *copy, CUstream stream);
CUresult cuDeviceCanAccessPeer (gint *can, CUdevice device, CUdevice peer);

CUresult
cuMemAllocPitch_v2 (CUdeviceptr *address, gsize *pitch, gsize width, gsize height, guint item)
{
  *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
  return cuMemAlloc_v2 (address, *pitch * height);
}

CUresult
cuMemAllocHost_v2 (gpointer *data, gsize size)
{
  return cuMemHostAlloc (data, size, 0);
}

static guint8 *
get_row (const Side *side, gsize row)
{
  return (side->type == MEMORY_TYPE_HOST ? side->host : side->device) +
      (side->y + row) * side->pitch + side->x;
}

CUresult
cuMemcpy2D_v2 (const Copy2D *copy)
{
  ENTER ();
  test_cuda.n_frame_downloads += copy->to.type == MEMORY_TYPE_HOST;
  for (gsize row = 0; row < copy->height; row++)
    memcpy (get_row (&copy->to, row), get_row (&copy->from, row), copy->width);
  return CUDA_SUCCESS;
}

CUresult
cuMemcpy2DAsync_v2 (const Copy2D *copy, CUstream stream)
{
  return cuMemcpy2D_v2 (copy);
}

CUresult
cuDeviceCanAccessPeer (gint *can, CUdevice device, CUdevice peer)
{
  *can = FALSE;
  return CUDA_SUCCESS;
}

/* The library refuses a driver that lacks any of these. */
#define UNSUPPORTED(name) \
  CUresult name (void); \
  CUresult name (void) \
  { \
    return ERROR_NOT_SUPPORTED; \
  }

/* clang-format off */
UNSUPPORTED (cuCtxDisablePeerAccess) UNSUPPORTED (cuCtxEnablePeerAccess)
UNSUPPORTED (cuCtxGetLimit) UNSUPPORTED (cuCtxSetLimit) UNSUPPORTED (cuCtxSynchronize)
UNSUPPORTED (cuDeviceGetUuid) UNSUPPORTED (cuGLGetDevices_v2)
UNSUPPORTED (cuGraphicsGLRegisterBuffer) UNSUPPORTED (cuGraphicsGLRegisterImage)
UNSUPPORTED (cuGraphicsMapResources) UNSUPPORTED (cuGraphicsResourceGetMappedPointer_v2)
UNSUPPORTED (cuGraphicsResourceSetMapFlags_v2) UNSUPPORTED (cuGraphicsSubResourceGetMappedArray)
UNSUPPORTED (cuGraphicsUnmapResources) UNSUPPORTED (cuGraphicsUnregisterResource)
UNSUPPORTED (cuIpcCloseMemHandle) UNSUPPORTED (cuIpcGetEventHandle) UNSUPPORTED (cuIpcGetMemHandle)
UNSUPPORTED (cuIpcOpenEventHandle) UNSUPPORTED (cuIpcOpenMemHandle)
UNSUPPORTED (cuMemcpyDtoD_v2) UNSUPPORTED (cuMemcpyDtoDAsync_v2) UNSUPPORTED (cuMemcpyDtoH_v2)
UNSUPPORTED (cuMemcpyDtoHAsync_v2) UNSUPPORTED (cuMemcpyHtoD_v2) UNSUPPORTED (cuMemcpyHtoDAsync_v2)
UNSUPPORTED (cuMemsetD2D8_v2) UNSUPPORTED (cuMemsetD2D8Async) UNSUPPORTED (cuMemsetD2D16_v2)
UNSUPPORTED (cuMemsetD2D16Async) UNSUPPORTED (cuMemsetD2D32_v2) UNSUPPORTED (cuMemsetD2D32Async)
UNSUPPORTED (cuStreamDestroy) UNSUPPORTED (cuTexObjectCreate) UNSUPPORTED (cuTexObjectDestroy)
