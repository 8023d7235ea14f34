/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of CUDA's driver API that the backend calls, as libcuda.so.1 of CUDA 11.4 and later
 * exports it. The names are the API's own, so that its manual applies. */
#pragma once

#include <glib.h>

typedef gint CUresult;
typedef gint CUdevice;
typedef guint64 CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUlinkState_st *CUlinkState;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUgraphExec_st *CUgraphExec;

typedef struct
{
  CUfunction function;
  guint grid[3], block[3];
  guint shared_bytes;
  gpointer *arguments, *extra;
} CUDA_KERNEL_NODE_PARAMS;

typedef struct
{
  guint8 from_port, to_port, type, reserved[5];
} CUgraphEdgeData;

enum
{
  CUDA_SUCCESS = 0,
  CUDA_ERROR_INVALID_VALUE = 1,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_STUB_LIBRARY = 34,
  CUDA_ERROR_NO_DEVICE = 100,
  CUDA_ERROR_INVALID_IMAGE = 200,
  CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
  CUDA_ERROR_INVALID_PTX = 218,
  CUDA_ERROR_JIT_COMPILER_NOT_FOUND = 221,
  CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
  CUDA_ERROR_JIT_COMPILATION_DISABLED = 223,
  CUDA_ERROR_NOT_FOUND = 500,
  CUDA_ERROR_NOT_READY = 600,
  CUDA_ERROR_ILLEGAL_ADDRESS = 700,
  CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701,
  CUDA_ERROR_LAUNCH_TIMEOUT = 702,
  CUDA_ERROR_HARDWARE_STACK_ERROR = 714,
  CUDA_ERROR_LAUNCH_FAILED = 719,
};

enum
{
  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
  CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY = 9,
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
};

enum
{
  CU_CTX_SCHED_BLOCKING_SYNC = 4,
  CU_STREAM_NON_BLOCKING = 1,
  CU_EVENT_BLOCKING_SYNC = 1,
  CU_EVENT_DISABLE_TIMING = 2,
  CU_MEMHOSTALLOC_PORTABLE = 1,
  CU_MEMHOSTALLOC_DEVICEMAP = 2,
  CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
  CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
  CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
  CU_JIT_ERROR_LOG_BUFFER = 5,
  CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
  CU_JIT_INPUT_PTX = 1,
  CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC = 1,
  CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC = 1,
};

/* F (name, the suffix of its symbol, parameters) for each function. All return a CUresult. */
/* clang-format off */
#define OCL_CUDA_FUNCTIONS(F) \
  F (cuDriverGetVersion, , (gint *version)) \
  F (cuGetErrorName, , (CUresult result, const gchar **name)) \
  F (cuGetErrorString, , (CUresult result, const gchar **text)) \
  F (cuInit, , (guint flags)) \
  F (cuDeviceGetCount, , (gint *count)) \
  F (cuDeviceGet, , (CUdevice *device, gint ordinal)) \
  F (cuDeviceGetName, , (gchar *name, gint size, CUdevice device)) \
  F (cuDeviceGetAttribute, , (gint *value, gint attribute, CUdevice device)) \
  F (cuDeviceTotalMem, _v2, (gsize *size, CUdevice device)) \
  F (cuCtxCreate, _v2, (CUcontext *context, guint flags, CUdevice device)) \
  F (cuCtxDestroy, _v2, (CUcontext context)) \
  F (cuCtxPushCurrent, _v2, (CUcontext context)) \
  F (cuCtxPopCurrent, _v2, (CUcontext *context)) \
  F (cuMemAlloc, _v2, (CUdeviceptr *address, gsize size)) \
  F (cuMemFree, _v2, (CUdeviceptr address)) \
  F (cuMemHostAlloc, , (gpointer *data, gsize size, guint flags)) \
  F (cuMemHostGetDevicePointer, _v2, (CUdeviceptr *address, gpointer data, guint flags)) \
  F (cuMemFreeHost, , (gpointer data)) \
  F (cuPointerGetAttributes, , (guint count, gint *attributes, gpointer *values, \
      CUdeviceptr address)) \
  F (cuMemcpyAsync, , (CUdeviceptr to, CUdeviceptr from, gsize size, CUstream stream)) \
  F (cuMemsetD8Async, , (CUdeviceptr to, guint8 value, gsize size, CUstream stream)) \
  F (cuLinkCreate, _v2, (guint n_options, gint *options, gpointer *values, CUlinkState *state)) \
  F (cuLinkAddData, _v2, (CUlinkState state, gint type, gpointer data, gsize size, \
      const gchar *name, guint n_options, gint *options, gpointer *values)) \
  F (cuLinkComplete, , (CUlinkState state, gpointer *binary, gsize *size)) \
  F (cuLinkDestroy, , (CUlinkState state)) \
  F (cuModuleLoadData, , (CUmodule *module, gconstpointer binary)) \
  F (cuModuleUnload, , (CUmodule module)) \
  F (cuModuleGetFunction, , (CUfunction *function, CUmodule module, const gchar *name)) \
  F (cuFuncGetAttribute, , (gint *value, gint attribute, CUfunction function)) \
  F (cuStreamCreate, , (CUstream *stream, guint flags)) \
  F (cuStreamDestroy, _v2, (CUstream stream)) \
  F (cuStreamSynchronize, , (CUstream stream)) \
  F (cuEventCreate, , (CUevent *event, guint flags)) \
  F (cuEventDestroy, _v2, (CUevent event)) \
  F (cuEventRecord, , (CUevent event, CUstream stream)) \
  F (cuEventQuery, , (CUevent event)) \
  F (cuEventSynchronize, , (CUevent event)) \
  F (cuEventElapsedTime, , (gfloat *ms, CUevent start, CUevent end)) \
  F (cuLaunchKernel, , (CUfunction function, guint grid_x, guint grid_y, guint grid_z, \
      guint block_x, guint block_y, guint block_z, guint shared_bytes, CUstream stream, \
      gpointer *arguments, gpointer *extra)) \
  F (cuGraphCreate, , (CUgraph *graph, guint flags)) \
  F (cuGraphDestroy, , (CUgraph graph)) \
  F (cuGraphAddKernelNode, , (CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, \
      gsize n_dependencies, const CUDA_KERNEL_NODE_PARAMS *params)) \
  F (cuGraphInstantiateWithFlags, , (CUgraphExec *exec, CUgraph graph, guint64 flags)) \
  F (cuGraphExecKernelNodeSetParams, , (CUgraphExec exec, CUgraphNode node, \
      const CUDA_KERNEL_NODE_PARAMS *params)) \
  F (cuGraphExecDestroy, , (CUgraphExec exec)) \
  F (cuGraphLaunch, , (CUgraphExec exec, CUstream stream))

/* Those that came with CUDA 12.3 */
#define OCL_CUDA_NEWER_FUNCTIONS(F) \
  F (cuGraphAddDependencies, _v2, (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, \
      const CUgraphEdgeData *edges, gsize count))
/* clang-format on */
