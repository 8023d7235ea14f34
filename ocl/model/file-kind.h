/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Telling files apart by their content. */
#pragma once

#include "ocl/model/file.h"

/* The kinds that some reader takes. */
typedef enum
{
  OCL_FILE_TEXT = 1 << 0, /* any text that is none of the other kinds */
  OCL_FILE_PROTOTXT = 1 << 1,
  OCL_FILE_CAFFEMODEL = 1 << 2,
  OCL_FILE_BINARYPROTO = 1 << 3,
  OCL_FILE_ONNX = 1 << 4,
  OCL_FILE_HDF5 = 1 << 5,
  OCL_FILE_NUMPY = 1 << 6,
} OclFileKind;

/* Finds the file's @kind, reading little of it. If that is none of @accepted, the error says what
 * the file is and what to do with it. */
gboolean ocl_file_expect (const OclFile *file, guint accepted, OclFileKind *kind, GError **error);

/* For a file of bare numbers, which can look like anything: fails only if a download left a pointer
 * or a web page in its place. */
gboolean ocl_file_refuse_stand_in (const OclFile *file, GError **error);

/* The iconv name of the UTF-16 or UTF-32 variant that @data begins in, or NULL. */
const gchar *ocl_file_guess_wide_encoding (const guint8 *data, gsize size);
