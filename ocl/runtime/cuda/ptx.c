/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/cuda/ptx.h"

#include <gio/gio.h>

#include "ocl/base/error.h"

/* LATE_OPTION() of kernels/cuda/builtins.h writes this, the option's name and a semicolon. */
#define LATE_PREFIX "OCL_OPTION_"

/* build-aux/ptx.py opens the body of each kernel with this. */
#define KERNEL_START "// start\n"

/* From the name of each "-DNAME=VALUE" to its value, "1" for a bare "-DNAME", and NULL for
 * "-UNAME".
 */
static GHashTable *
parse_options (const gchar *options)
{
  GHashTable *values = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_auto (GStrv) words = g_strsplit (options != NULL ? options : "", " ", -1);

  for (gchar **word = words; *word != NULL; word++) {
    gboolean defines = g_str_has_prefix (*word, "-D");

    if (defines || g_str_has_prefix (*word, "-U")) {
      const gchar *name = *word + 2, *end = name + strcspn (name, "=");

      g_hash_table_insert (values, g_strndup (name, end - name),
          defines ? g_strdup (*end == '=' ? end + 1 : "1") : NULL);
    }
  }
  return values;
}

static gboolean
fits (const OclPtxVariant *variant, GHashTable *wanted)
{
  g_autoptr (GHashTable) fixed = parse_options (variant->options);
  GHashTableIter iter;
  gpointer name, value;

  g_hash_table_iter_init (&iter, fixed);
  while (g_hash_table_iter_next (&iter, &name, &value)) {
    if (g_strcmp0 (g_hash_table_lookup (wanted, name), value) != 0)
      return FALSE;
  }
  return TRUE;
}

const OclPtxVariant *
ocl_ptx_find (const gchar *program, const gchar *defines, guint capability)
{
  g_autoptr (GHashTable) wanted = parse_options (defines);
  const gchar *limit = g_hash_table_lookup (wanted, "NVIDIA_CAPABILITY");
  const OclPtxProgram *compiled = ocl_ptx_programs;

  while (compiled->name != NULL && !g_str_equal (compiled->name, program))
    compiled++;
  if (limit != NULL)
    capability = MIN (capability, g_ascii_strtoull (limit, NULL, 10));

  for (const OclPtxVariant *variant = compiled->variants;
       variant != NULL && variant->options != NULL; variant++) {
    if (variant->capability <= capability && fits (variant, wanted))
      return variant;
  }
  return NULL;
}

static gchar *
unpack (const OclPtxVariant *variant, GError **error)
{
  g_autoptr (GZlibDecompressor) zlib = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB);
  g_autofree gchar *text = g_malloc0 (variant->size + 1);
  gsize read, written;

  if (g_converter_convert (G_CONVERTER (zlib), variant->packed, variant->packed_size, text,
          variant->size, G_CONVERTER_INPUT_AT_END, &read, &written, NULL) != G_CONVERTER_FINISHED) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_BUILD, "its PTX is damaged; install the plugin again");
    return NULL;
  }
  return g_steal_pointer (&text);
}

/* A kernel waits for the one before it. If it has no more than 128 groups, it then lets the next
 * one in, which hides that one's start. A larger kernel needs the room for its own groups. */
#define OVERLAPPING_START \
  "griddepcontrol.wait;\n" \
  "{\n" \
  ".reg .u32 side, groups;\n" \
  ".reg .pred is_small;\n" \
  "mov.u32 groups, %nctaid.x;\n" \
  "mov.u32 side, %nctaid.y;\n" \
  "mul.lo.u32 groups, groups, side;\n" \
  "mov.u32 side, %nctaid.z;\n" \
  "mul.lo.u32 groups, groups, side;\n" \
  "setp.le.u32 is_small, groups, 128;\n" \
  "@is_small griddepcontrol.launch_dependents;\n" \
  "}\n"

static void
allow_overlap (GString *ptx, guint capability)
{
  g_autofree gchar *head = g_strdup_printf (".version 7.0\n.target sm_%u\n", capability);

  g_string_replace (ptx, head, ".version 7.8\n.target sm_90\n", 1);
  g_string_replace (ptx, KERNEL_START, OVERLAPPING_START, 0);
}

gchar *
ocl_ptx_specialize (
    const OclPtxVariant *variant, const gchar *defines, gboolean overlaps, GError **error)
{
  g_autoptr (GHashTable) values = parse_options (defines);
  g_autofree gchar *text = unpack (variant, error);

  if (text == NULL)
    return NULL;

  g_autoptr (GString) ptx = g_string_sized_new (variant->size);
  const gchar *rest = text;

  for (const gchar *mark; (mark = strstr (rest, LATE_PREFIX)) != NULL;) {
    const gchar *start = mark + strlen (LATE_PREFIX), *end = start + strcspn (start, ";");
    g_autofree gchar *name = g_strndup (start, end - start);
    const gchar *value = g_hash_table_lookup (values, name);

    if (value == NULL ||
        !g_ascii_string_to_signed (value, 10, G_MININT32, G_MAXINT32, NULL, NULL)) {
      g_set_error (error, OCL_ERROR, OCL_ERROR_BUILD, "it needs a number for the option %s", name);
      return NULL;
    }
    g_string_append_len (ptx, rest, mark - rest);
    g_string_append (ptx, value);
    rest = end;
  }
  g_string_append (ptx, rest);
  if (overlaps)
    allow_overlap (ptx, variant->capability);
  return g_string_free (g_steal_pointer (&ptx), FALSE);
}
