/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCL's status codes, as words and as the runtime's errors. */
#include "ocl/runtime/opencl/session.h"

typedef struct
{
  cl_int status;
  const gchar *name;
  OclError code;
} Meaning;

/* clang-format off */
#define MEANING(status, code) { status, #status, OCL_ERROR_##code }
/* clang-format on */

static const Meaning meanings[] = {
  MEANING (CL_MEM_OBJECT_ALLOCATION_FAILURE, MEMORY_REFUSED),
  MEANING (CL_INVALID_BUFFER_SIZE, MEMORY_REFUSED),
  MEANING (CL_BUILD_PROGRAM_FAILURE, BUILD),
  MEANING (CL_COMPILER_NOT_AVAILABLE, BUILD),
  MEANING (CL_INVALID_BINARY, BUILD),
  MEANING (CL_INVALID_BUILD_OPTIONS, BUILD),
  MEANING (CL_INVALID_ARG_INDEX, UNFIT),
  MEANING (CL_INVALID_ARG_SIZE, UNFIT),
  MEANING (CL_INVALID_ARG_VALUE, UNFIT),
  MEANING (CL_INVALID_GLOBAL_OFFSET, UNFIT),
  MEANING (CL_INVALID_KERNEL_ARGS, UNFIT),
  MEANING (CL_INVALID_WORK_DIMENSION, UNFIT),
  MEANING (CL_INVALID_GLOBAL_WORK_SIZE, UNFIT),
  MEANING (CL_INVALID_KERNEL_DEFINITION, UNFIT),
  MEANING (CL_INVALID_KERNEL_NAME, UNFIT),
  MEANING (CL_INVALID_PROGRAM_EXECUTABLE, UNFIT),
  MEANING (CL_INVALID_WORK_GROUP_SIZE, UNFIT),
  MEANING (CL_INVALID_WORK_ITEM_SIZE, UNFIT),
  MEANING (CL_DEVICE_NOT_AVAILABLE, DEVICE_LOST),
  MEANING (CL_DEVICE_NOT_FOUND, DEVICE_LOST),
  MEANING (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, DEVICE_LOST),
  MEANING (CL_INVALID_COMMAND_QUEUE, DEVICE_LOST),
  MEANING (CL_INVALID_CONTEXT, DEVICE_LOST),
  MEANING (CL_INVALID_DEVICE, DEVICE_LOST),
  MEANING (CL_INVALID_EVENT, DEVICE_LOST),
  MEANING (CL_INVALID_KERNEL, DEVICE_LOST),
  MEANING (CL_INVALID_MEM_OBJECT, DEVICE_LOST),
  MEANING (CL_INVALID_OPERATION, DEVICE_LOST),
  MEANING (CL_INVALID_PLATFORM, DEVICE_LOST),
  MEANING (CL_INVALID_PROGRAM, DEVICE_LOST),
  MEANING (CL_INVALID_VALUE, DEVICE_LOST),
  MEANING (CL_MAP_FAILURE, DEVICE_LOST),
  MEANING (CL_MEM_COPY_OVERLAP, DEVICE_LOST),
  MEANING (CL_OUT_OF_HOST_MEMORY, DEVICE_LOST),
  MEANING (CL_OUT_OF_RESOURCES, DEVICE_LOST),
};

static const Meaning *
find_meaning (cl_int status)
{
  static const Meaning unknown = { 0, "a vendor's own error", OCL_ERROR_DEVICE_LOST };

  for (guint i = 0; i < G_N_ELEMENTS (meanings); i++) {
    if (meanings[i].status == status)
      return &meanings[i];
  }
  return &unknown;
}

const gchar *
ocl_opencl_status_get_name (cl_int status)
{
  return find_meaning (status)->name;
}

/* "Out of resources" says nothing by itself: its meaning depends on the call. */
static OclError
interpret_shortage (const gchar *call)
{
  if (g_str_equal (call, "clCreateBuffer"))
    return OCL_ERROR_MEMORY_REFUSED;
  if (g_str_equal (call, "clBuildProgram"))
    return OCL_ERROR_BUILD;
  if (g_str_equal (call, "clCreateKernel") || g_str_equal (call, "clEnqueueNDRangeKernel"))
    return OCL_ERROR_KERNEL;
  return OCL_ERROR_DEVICE_LOST;
}

gboolean
ocl_opencl_check (cl_int status, const gchar *call, GError **error)
{
  if (G_LIKELY (status == CL_SUCCESS))
    return TRUE;

  const Meaning *meaning = find_meaning (status);
  gboolean shortage = status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
  g_set_error (error, OCL_ERROR, shortage ? interpret_shortage (call) : meaning->code,
      "%s gave %s (%d)", call, meaning->name, status);
  return FALSE;
}
