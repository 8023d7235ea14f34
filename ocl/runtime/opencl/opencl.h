/* The backend for OpenCL drivers. Only this folder calls cl*(), and only functions of OpenCL 1.1.
 */
#pragma once

#include "ocl/runtime/backend.h"
#include "ocl/runtime/survey.h"

extern const OclBackend ocl_opencl_backend;

/* Adds the platforms and their devices to @survey. */
void ocl_opencl_survey (OclSurvey *survey);

/* Describes device @cl_device, or the first if that is NULL, of an application's @cl_context. */
OclDevice *ocl_opencl_describe_foreign (gpointer cl_context, gpointer cl_device, GError **error);
