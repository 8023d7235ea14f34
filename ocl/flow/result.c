/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/flow/result.h"

void
ocl_flow_result_clear (OclFlowResult *result)
{
  g_clear_pointer (&result->vectors, g_bytes_unref);
  g_clear_pointer (&result->overview, g_bytes_unref);
  g_clear_pointer (&result->confidence, g_bytes_unref);
  g_clear_pointer (&result->device_vectors, ocl_buffer_unref);
  g_clear_pointer (&result->iteration_costs, g_array_unref);
}
