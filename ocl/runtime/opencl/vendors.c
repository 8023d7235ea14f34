/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/opencl/vendors.h"

#include <dlfcn.h>

#define DEFAULT_FOLDER "/etc/OpenCL/vendors"

static void
check_vendor (const gchar *path, GPtrArray *faults)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *library = NULL;
  const gchar *reason;

  if (g_file_get_contents (path, &library, NULL, &error)) {
    /* Few drivers can be unloaded, and the loader holds the sound ones anyway. */
    gpointer handle = dlopen (g_strstrip (library), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (handle != NULL) {
      dlclose (handle);
      return;
    }
    reason = dlerror ();
  } else {
    reason = error->message;
  }

  g_autofree gchar *sentence =
      g_strdup_printf ("The OpenCL driver that %s names cannot be loaded (%s).", path, reason);
  g_ptr_array_add (faults, g_utf8_make_valid (sentence, -1));
}

guint
ocl_opencl_check_vendors (GPtrArray *faults)
{
  const gchar *folder = g_getenv ("OCL_ICD_VENDORS");
  guint count = 0;

  if (folder == NULL || *folder == '\0')
    folder = g_getenv ("OPENCL_VENDOR_PATH");
  if (folder == NULL || *folder == '\0')
    folder = DEFAULT_FOLDER;

  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  for (const gchar *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;) {
    g_autofree gchar *path = g_build_filename (folder, name, NULL);

    if (g_str_has_suffix (name, ".icd")) {
      check_vendor (path, faults);
      count++;
    }
  }
  return count;
}
