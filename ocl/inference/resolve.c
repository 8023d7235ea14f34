/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/resolve.h"

#include <errno.h>
#include <limits.h>

#include "ocl/model/text-file.h"

#define INI_NAME "model.ini"
#define INI_GROUP "model"

static gboolean
has_suffix (const gchar *name, const gchar *suffix)
{
  g_autofree gchar *lower = g_ascii_strdown (name, -1);

  return g_str_has_suffix (lower, suffix);
}

static gboolean
check_one_mean (const OclSettings *settings, GError **error)
{
  if (settings->mean.count == 0 || settings->mean_file == NULL)
    return TRUE;
  g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
      "Both mean and mean-file (%s) are set. Keep the one that the model was trained with.",
      settings->mean_file);
  return FALSE;
}

/* model.ini */

/* Other programs' INI files begin comments with a semicolon, which GKeyFile refuses. */
static void
convert_comments (gchar *text)
{
  for (gchar *line = text; line != NULL; line = strchr (line, '\n')) {
    line += strspn (line, " \t\n");
    if (*line == ';')
      *line = '#';
    /* Nor does it take one after a group's name. */
    if (*line == '[') {
      gchar *comment = line + strcspn (line, "#;\n");

      memset (comment, ' ', strcspn (comment, "\n"));
    }
  }
}

static gboolean
names_a_file (const gchar *text, gsize length, const gchar *folder)
{
  g_autofree gchar *name = g_strchomp (g_strndup (text, length));
  g_autofree gchar *path = ocl_settings_make_path_absolute (name, folder);

  return *name != '\0' && g_file_test (path, G_FILE_TEST_EXISTS);
}

/* A comment begins with # or ; after white space, and outside quotes. Of a path in @folder, which
 * is NULL for other values, as much is kept as names a file. */
static void
cut_comment (gchar *value, const gchar *folder)
{
  gchar *quote = value[0] == '"' || value[0] == '\'' ? strchr (value + 1, value[0]) : NULL;
  gchar *start = quote != NULL ? quote + 1 : value, *first = NULL;

  for (gchar *c = value + strlen (value); c >= start; c--) {
    if (*c != '\0' && !((*c == '#' || *c == ';') && (c == start || g_ascii_isspace (c[-1]))))
      continue;
    first = c;
    if (folder != NULL && c - value < PATH_MAX && names_a_file (value, c - value, folder))
      break;
  }
  if (first != NULL)
    *first = '\0';
}

static const gchar *
unquote (gchar *text)
{
  gsize length = strlen (g_strstrip (text));

  if (length < 2 || (text[0] != '"' && text[0] != '\'') || text[length - 1] != text[0])
    return text;
  text[length - 1] = '\0';
  return text + 1;
}

static gboolean
apply_ini_text (OclSettings *settings, gchar *text, const gchar *folder, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GError) syntax = NULL;

  convert_comments (text);
  if (!g_key_file_load_from_data (file, text, -1, G_KEY_FILE_KEEP_TRANSLATIONS, &syntax)) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_FORMAT,
        "%s. It should hold the line [" INI_GROUP "] and then lines of key=value.",
        syntax->message);
    return FALSE;
  }

  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);

  if (g_strv_length (groups) != 1 || g_ascii_strcasecmp (groups[0], INI_GROUP) != 0) {
    g_autofree gchar *found = g_strjoinv ("], [", groups);

    g_set_error (error, OCL_ERROR, OCL_ERROR_FORMAT,
        "Its groups are [%s]. It should have just one, [" INI_GROUP "].", found);
    return FALSE;
  }

  g_auto (GStrv) names = g_key_file_get_keys (file, groups[0], NULL, NULL);

  for (gchar **name = names; *name != NULL; name++) {
    /* Not as a string: a backslash in a path is no escape. */
    g_autofree gchar *value = g_key_file_get_value (file, groups[0], *name, NULL);

    cut_comment (value, g_str_has_suffix (*name, "-file") ? folder : NULL);
    if (!ocl_settings_parse (settings, *name, unquote (value), OCL_ORIGIN_MODEL_INI, error))
      return FALSE;
  }
  ocl_settings_make_paths_absolute (settings, folder);
  return check_one_mean (settings, error);
}

static gboolean
apply_ini (OclSettings *settings, const gchar *path, const gchar *folder, GError **error)
{
  g_autofree gchar *text = ocl_file_read_text (path, "model settings file", error);

  if (text == NULL)
    return FALSE;
  if (!apply_ini_text (settings, text, folder, error)) {
    g_prefix_error (error, "In %s: ", path);
    return FALSE;
  }
  return TRUE;
}

/* Folders that leave the files to be found */

static gboolean
is_deploy_definition (const gchar *name)
{
  return has_suffix (name, ".prototxt") && strstr (name, "deploy") != NULL;
}

/* The hub keeps model_fp16.onnx, model_quantized.onnx and the like beside this one. */
static gboolean
is_hub_model (const gchar *name)
{
  return g_str_equal (name, "model.onnx");
}

static gboolean
is_model (const gchar *name)
{
  return has_suffix (name, ".onnx") ||
      (has_suffix (name, ".prototxt") && strstr (name, "solver") == NULL);
}

static gboolean
is_weights (const gchar *name)
{
  return has_suffix (name, ".caffemodel") || has_suffix (name, ".caffemodel.h5");
}

static gboolean
is_labels (const gchar *name)
{
  return g_str_equal (name, "labels.txt") || g_str_equal (name, "synset_words.txt");
}

static gint
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const gchar *const *) a, *(const gchar *const *) b);
}

/* Sets @path, a field of @settings, to the one file in @folder that @matches, unless it is set. No
 * such file is fine. */
static gboolean
find_only (OclSettings *settings, const gchar *folder, gboolean (*matches) (const gchar *name),
    const gchar *key, gchar **path, GError **error)
{
  if (*path != NULL)
    return TRUE;

  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);

  if (listing == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_READ,
        "Cannot list the model folder %s: %s. Check its permissions.", folder, g_strerror (errno));
    return FALSE;
  }

  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  /* Archives from macOS hold a hidden "._" twin of each file. */
  for (const gchar *name; (name = g_dir_read_name (listing)) != NULL;) {
    if (name[0] != '.' && matches (name))
      g_ptr_array_add (names, g_strdup (name));
  }
  if (names->len > 1) {
    g_ptr_array_sort (names, compare_names);
    g_ptr_array_add (names, NULL);
    g_autofree gchar *list = g_strjoinv (", ", (gchar **) names->pdata);

    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "The folder %s holds several files that could be the %s: %s. Set %s to one of them.",
        folder, key, list, key);
    return FALSE;
  }
  if (names->len == 1) {
    *path = g_build_filename (folder, names->pdata[0], NULL);
    ocl_settings_set_origin (settings, path, OCL_ORIGIN_FOLDER);
  }
  return TRUE;
}

static gboolean
holds_any (const gchar *folder, gboolean (*matches) (const gchar *name))
{
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);

  for (const gchar *name; listing != NULL && (name = g_dir_read_name (listing)) != NULL;) {
    if (name[0] != '.' && matches (name))
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_pytorch_weights (const gchar *name)
{
  return has_suffix (name, ".safetensors") || has_suffix (name, ".pt") ||
      g_str_equal (name, "pytorch_model.bin");
}

static gboolean
is_no_variant (const gchar *name)
{
  return is_model (name) &&
      !(g_str_has_prefix (name, "model") && has_suffix (name, ".onnx") &&
          strspn (name + strlen ("model"), "_-.") > 0);
}

static gboolean
find_model (OclSettings *settings, const gchar *folder, GError **error)
{
  gchar **path = &settings->model_file;

  if (!find_only (settings, folder, is_deploy_definition, "model-file", path, error))
    return FALSE;
  if (*path == NULL && !holds_any (folder, is_no_variant) &&
      !find_only (settings, folder, is_hub_model, "model-file", path, error))
    return FALSE;
  return find_only (settings, folder, is_model, "model-file", path, error);
}

static gboolean
find_files (OclSettings *settings, const gchar *folder, GError **error)
{
  g_autofree gchar *inner = g_build_filename (folder, "onnx", NULL);

  if (!find_model (settings, folder, error) ||
      (g_file_test (inner, G_FILE_TEST_IS_DIR) && !find_model (settings, inner, error)))
    return FALSE;
  if (settings->model_file == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NOT_FOUND,
        "The folder %s holds no .prototxt or .onnx file, and no " INI_NAME " that names a "
        "model-file. %s.",
        folder,
        holds_any (folder, is_pytorch_weights)
            ? "Export its PyTorch weights to ONNX, as with \"optimum-cli export onnx\""
            : "Set model-file to a model or to its folder");
    return FALSE;
  }
  return has_suffix (settings->model_file, ".onnx") ||
      find_only (settings, folder, is_weights, "weights-file", &settings->weights_file, error);
}

/* Precedence */

/* Lays a source of higher precedence over @settings. Its values also win over other settings that
 * say the same thing. */
static void
apply_source (OclSettings *settings, const OclSettings *source)
{
  gboolean has_preset = source->preprocess != OCL_PREPROCESS_NONE;

  if (has_preset || source->mean.count > 0 || source->mean_file != NULL) {
    ocl_settings_reset (settings, &settings->mean);
    ocl_settings_reset (settings, &settings->mean_file);
  }
  if (has_preset) {
    ocl_settings_reset (settings, &settings->scale);
    ocl_settings_reset (settings, &settings->channel_order);
  }
  ocl_settings_override (settings, source);
}

OclSettings *
ocl_settings_resolve (const OclSettings *given, GError **error)
{
  if (given->model_file == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "No model is named. Set model-file to a prototxt, an ONNX file, a " INI_NAME " or a folder "
        "that holds one; gst-oclvision-get-model downloads one.");
    return NULL;
  }

  g_autoptr (OclSettings) chosen = ocl_settings_copy (given);

  ocl_settings_make_paths_absolute (chosen, NULL);
  if (!check_one_mean (chosen, error))
    return NULL;

  g_autofree gchar *path = g_strdup (chosen->model_file);
  gboolean is_folder = g_file_test (path, G_FILE_TEST_IS_DIR);

  if (!is_folder && !has_suffix (path, ".ini"))
    return g_steal_pointer (&chosen);
  ocl_settings_reset (chosen, &chosen->model_file);

  g_autoptr (OclSettings) settings = ocl_settings_new (given->task);
  g_autofree gchar *folder = is_folder ? g_strdup (path) : g_path_get_dirname (path);
  g_autofree gchar *ini = is_folder ? g_build_filename (path, INI_NAME, NULL) : g_strdup (path);
  gboolean has_ini = !is_folder || g_file_test (ini, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);

  if (has_ini && !apply_ini (settings, ini, folder, error))
    return NULL;
  if (!has_ini && ocl_settings_get_origin (chosen, &chosen->labels_file) == OCL_ORIGIN_DEFAULT &&
      !find_only (settings, folder, is_labels, "labels-file", &settings->labels_file, error))
    return NULL;
  apply_source (settings, chosen);
  if (settings->model_file == NULL && !find_files (settings, folder, error))
    return NULL;
  return g_steal_pointer (&settings);
}
