/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gst-oclvision-info: what devices there are, and what a model does on one. */
#include <locale.h>

#include "config.h"
#include "tools/info/info.h"

#define EXIT_USAGE 2
#define DEFAULT_RUNS 20

/* MODEL [KEY=VALUE...] as the properties of caffeclassify or visiondetect. */
static GHashTable *
parse_model_options (gchar **words, GError **error)
{
  g_autoptr (GHashTable) options = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  g_hash_table_insert (options, g_strdup ("model-file"), g_strdup (words[0]));
  for (gchar **word = words + 1; *word != NULL; word++) {
    const gchar *equals = strchr (*word, '=');

    if (equals == NULL) {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
          "After the model come KEY=VALUE pairs, such as weights-file=PATH, not '%s'", *word);
      return NULL;
    }
    g_hash_table_insert (options, g_strndup (*word, equals - *word), g_strdup (equals + 1));
  }
  return g_steal_pointer (&options);
}

int
main (int argc, char **argv)
{
  g_autofree gchar *device = NULL;
  g_auto (GStrv) words = NULL;
  gint runs = DEFAULT_RUNS;
  gboolean version = FALSE;
  const GOptionEntry entries[] = {
    { "device", 'd', 0, G_OPTION_ARG_STRING, &device, "As the elements' property (auto)",
        "DEVICE" },
    { "runs", 'r', 0, G_OPTION_ARG_INT, &runs, "Time a model over this many runs (20)", "N" },
    { "version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words, NULL,
        "[MODEL [KEY=VALUE...]]" },
    { NULL },
  };
  g_autoptr (GOptionContext) parser = g_option_context_new (NULL);
  g_autoptr (GHashTable) options = NULL;
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  g_option_context_add_main_entries (parser, entries, NULL);
  g_option_context_set_summary (parser,
      "Lists the devices with their limits, checks every kernel on those that --device allows,\n"
      "and says which one is taken. Paste all of that into a bug report.\n"
      "Given a model, prints its settings and their origins, and its layers with their shapes,\n"
      "memory and time, or why it cannot load.\n"
      "MODEL is what an element's model-file takes, and KEY is any other key of a model.ini.");

  if (g_option_context_parse (parser, &argc, &argv, &error) && runs < 1)
    g_set_error (&error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--runs must be 1 or more");
  if (error == NULL && words != NULL)
    options = parse_model_options (words, &error);
  if (error != NULL) {
    g_printerr ("%s. See gst-oclvision-info --help.\n", error->message);
    return EXIT_USAGE;
  }
  if (version) {
    g_print ("%s %s\n", PACKAGE, PACKAGE_VERSION);
    return EXIT_SUCCESS;
  }

  const gchar *selector = device != NULL ? device : "auto";
  if (options != NULL ? info_print_model (selector, options, runs, &error)
                      : info_print_devices (selector, &error))
    return EXIT_SUCCESS;
  g_printerr ("%s\n", error->message);
  return EXIT_FAILURE;
}
