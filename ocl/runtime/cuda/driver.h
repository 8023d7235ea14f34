/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads NVIDIA's driver at run time, and puts its results into words. Thread-safe. */
#pragma once

#include "ocl/base/error.h"
#include "ocl/runtime/cuda/api.h"

typedef struct
{
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE(name, suffix, parameters) CUresult (*name) parameters;
  OCL_CUDA_FUNCTIONS (DECLARE)
  OCL_CUDA_NEWER_FUNCTIONS (DECLARE) /* NULL in an older driver */
#undef DECLARE

  gchar *version; /* the CUDA version that it supports, such as "12.4" */
  gchar *identity; /* changes with every update of the driver */
} OclCudaDriver;

/* Filled in, and from then on constant, once ocl_cuda_load_driver() has succeeded. */
extern OclCudaDriver ocl_cuda;

/* Loads and starts the driver, unless that is done. Fails with OCL_ERROR_NO_DEVICE where there is
 * no driver or no GPU, and with OCL_ERROR_NO_PLATFORM and a sentence where it is unusable. */
gboolean ocl_cuda_load_driver (GError **error);

/* TRUE for CUDA_SUCCESS. Otherwise sets @error to what @call returned, with the code that backend.h
 * asks for. */
gboolean ocl_cuda_check (CUresult result, const gchar *call, GError **error);

/* Calls the driver's @function with the remaining arguments, and checks the result. */
#define OCL_CUDA_TRY(error, function, ...) \
  ocl_cuda_check (ocl_cuda.function (__VA_ARGS__), #function, (error))
