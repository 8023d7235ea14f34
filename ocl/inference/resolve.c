/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the model that a user names to its settings: folders, model.ini, and what wins over what. */
#include <errno.h>

#include "ocl/inference/settings.h"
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
check_one_mean (const OclClassifierSettings *settings, GError **error)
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
  }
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
apply_ini_text (OclClassifierSettings *settings, gchar *text, const gchar *folder, GError **error)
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

    if (!ocl_classifier_settings_set (settings, *name, unquote (value), folder, error))
      return FALSE;
  }
  return check_one_mean (settings, error);
}

static gboolean
apply_ini (OclClassifierSettings *settings, const gchar *path, const gchar *folder, GError **error)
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

/* Sets @path, unless it is set, to the one file in @folder that @matches. No such file is fine. */
static gboolean
find_only (const gchar *folder, gboolean (*matches) (const gchar *name), const gchar *key,
    gchar **path, GError **error)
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
  if (names->len == 1)
    *path = g_build_filename (folder, names->pdata[0], NULL);
  return TRUE;
}

static gboolean
find_files (OclClassifierSettings *settings, const gchar *folder, GError **error)
{
  if (!find_only (folder, is_deploy_definition, "model-file", &settings->model_file, error) ||
      !find_only (folder, is_model, "model-file", &settings->model_file, error))
    return FALSE;
  if (settings->model_file == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NOT_FOUND,
        "The folder %s holds no .prototxt or .onnx file, and no " INI_NAME " that names a "
        "model-file. Set model-file to a model or to its folder.",
        folder);
    return FALSE;
  }
  return has_suffix (settings->model_file, ".onnx") ||
      find_only (folder, is_weights, "weights-file", &settings->weights_file, error);
}

/* The options */

static gboolean
apply_options (OclClassifierSettings *settings, GHashTable *options, GError **error)
{
  GHashTableIter iterator;
  gpointer name = NULL, text = NULL;

  g_hash_table_iter_init (&iterator, options);
  while (g_hash_table_iter_next (&iterator, &name, &text)) {
    if (!g_str_equal (name, "model-file") &&
        !ocl_classifier_settings_set (settings, name, text, NULL, error))
      return FALSE;
  }
  return TRUE;
}

/* An option also wins over other keys that say the same thing. */
static void
withdraw_rivals (OclClassifierSettings *settings, const OclClassifierSettings *chosen)
{
  gboolean has_preset = chosen->preprocess != OCL_PREPROCESS_NONE;

  if (has_preset || chosen->mean.count > 0 || chosen->mean_file != NULL) {
    settings->mean.count = 0;
    g_clear_pointer (&settings->mean_file, g_free);
  }
  if (has_preset) {
    settings->scale.count = 0;
    settings->channel_order = OCL_CHANNEL_ORDER_AUTO;
  }
}

OclClassifierSettings *
ocl_classifier_settings_resolve (GHashTable *options, GError **error)
{
  const gchar *named = g_hash_table_lookup (options, "model-file");
  g_autoptr (OclClassifierSettings) chosen = ocl_classifier_settings_new ();

  if (named == NULL || named[0] == '\0') {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "No model is named. Set model-file to a prototxt, an ONNX file, a " INI_NAME " or a folder "
        "that holds one; gst-oclvision-get-model downloads one.");
    return NULL;
  }
  if (!ocl_classifier_settings_set (chosen, "model-file", named, NULL, error) ||
      !apply_options (chosen, options, error) || !check_one_mean (chosen, error))
    return NULL;

  const gchar *path = chosen->model_file;
  gboolean is_folder = g_file_test (path, G_FILE_TEST_IS_DIR);

  if (!is_folder && !has_suffix (path, ".ini"))
    return g_steal_pointer (&chosen);

  g_autoptr (OclClassifierSettings) settings = ocl_classifier_settings_new ();
  g_autofree gchar *folder = is_folder ? g_strdup (path) : g_path_get_dirname (path);
  g_autofree gchar *ini = is_folder ? g_build_filename (path, INI_NAME, NULL) : g_strdup (path);
  gboolean has_ini = !is_folder || g_file_test (ini, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);

  if (has_ini && !apply_ini (settings, ini, folder, error))
    return NULL;
  if (!has_ini && !g_hash_table_contains (options, "labels-file") &&
      !find_only (folder, is_labels, "labels-file", &settings->labels_file, error))
    return NULL;
  withdraw_rivals (settings, chosen);
  if (!apply_options (settings, options, error) ||
      (settings->model_file == NULL && !find_files (settings, folder, error)))
    return NULL;
  return g_steal_pointer (&settings);
}
