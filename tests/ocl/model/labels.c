/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The forms of a labels file. */
#include "ocl/model/labels.h"
#include "tests/ocl/model/fixture.h"

#define PETS "cat|big dog"

static const struct
{
  const gchar *text, *expected;
} files[] = {
  { "cat\nbig dog", PETS },
  { "\n  cat \n\nbig dog\t\n\n", PETS },
  { "\"cat\",\n'big dog'\n", PETS },
  { "0: cat\n1: big dog\n", PETS },
  { "1:big dog\n0:cat\n", PETS },
  { "0 cat\n1 big dog\n", PETS },
  { "0,cat\n1,\"big dog\"\n", PETS },
  { "1. cat\n2. big dog\n", PETS },
  { "0\tcat\n1\tbig dog\n", PETS },
  { "0 - cat\n1 - big dog\n", PETS },
  { "cat;big dog\n", PETS },
  { "cat; big dog;\n", PETS },
  { "cat;\nbig dog;\n", PETS },
  { "cat, Felis;dog\n", "cat, Felis|dog" },
  { "\"cat, Felis\", \"dog\"\n", "cat, Felis|dog" },
  { "cat\tbig dog\n", PETS },
  { "cat 0\nbig dog 1\n", PETS },
  { "big dog,2\ncat,1\n", PETS },
  { "\"cat\": 0,\n\"big dog\": 1\n", PETS },
  { "\"0\",\"cat\"\n\"1\",\"big dog\"\n", PETS },
  { "\"cat\";\"0\"\n\"big dog\";\"1\"\n", PETS },
  { "id,name\n0,cat\n1,big dog\n", PETS },
  { "0.0,cat\n1.0,big dog\n", PETS },
  { "id\tname\n2E+00\tbig dog\n1.00E+00\tcat\n", PETS },
  { "0,00;cat\n1,00;big dog\n", PETS },
  { "cat,0.0\nbig dog,1.000e+00\n", PETS },
  { "\"cat\";\"0,0\"\n\"big dog\";\"1,0\"\n", PETS },
  { ",\nid,name\n0,cat\n,\n1,big dog\n,\n", PETS },
  { "cat;0\n\"\";\"\"\nbig dog;1\n;\n", PETS },
  { "cat,\n,\nbig dog,\n", PETS },
  { "name;id\ncat;0\nbig dog;1\n", PETS },
  { "{\"id2label\": {\"0\": \"cat\", \"2\": \"dog\"}}", "cat||dog" },
  { "0:0\n1:10\n", "0|10" },
  { "n02123045 cat\nn02084071 big dog\n", PETS },
  { "0: n02123045 cat\n1: n02084071,big dog\n", PETS },
  { "{0: 'cat',\n 1: \"it's a dog, maybe\"}\n", "cat|it's a dog, maybe" },
  { "{0: 'cat', 1: 'big dog'}", PETS },
  { "['cat', 'big dog']", PETS },
  { "[\n  'cat',\n  'big dog',\n]\n", PETS },
  { "[\"cat\", \"big dog\"]", PETS },
  { "{\"1\": \"big dog\", \"0\": \"cat\"}", PETS },
  { "{\"big dog\": 1, \"cat\": 0}", PETS },
  { "{\"0\": [\"n02123045\", \"cat\"], \"1\": [\"n02084071\", \"big dog\"]}", PETS },
  { "{\"n02123045\": \"cat\", \"n02084071\": \"big dog\"}", PETS },
  { "{\"depths\": [3, 4], \"url\": \"a/b#'\", \"id2label\": {\"0\": \"cat\", \"1\": \"big dog\"}}",
      PETS },
  { "[\"caf\\u00e9\", \"<b>100%\\\"\"]", "café|<b>100%\"" },
  { "[0, 1]", "0|1" },
  { "```json\n[\"cat\", \"big dog\"]\n```\n", PETS },
  { "// exported\n[\"cat\", \"big dog\"]", PETS },
  { "# Pets\n# in order\ncat\nbig dog", PETS },
  { "# \n$\n", "#|$" },

  /* A stray byte costs its own character only */
  { "café\ndog\xff\n", "café|dog\xef\xbf\xbd" },
  { "猫と犬\n\x81 dog\n", "猫と犬|\xef\xbf\xbd dog" },
  { "caf\xe9\nbig dog\n", "café|big dog" },

  /* Labels that only look numbered, or like JSON */
  { "0\n1\n2\n", "0|1|2" },
  { "level 0\nlevel 1\n", "level 0|level 1" },
  { "Boeing 747\nRoute 66\n", "Boeing 747|Route 66" },
  { "a0\nb1\n", "a0|b1" },
  { "cat, Felis\ndog, Canis\nowl\n", "cat, Felis|dog, Canis|owl" },
  { "0-2\n4-6\n", "0-2|4-6" },
  { "0 - 2\n1 - 5\n", "0 - 2|1 - 5" },
  { "1 euro\n2 euros\n", "1 euro|2 euros" },
  { "20 km/h\n50 km/h\n", "20 km/h|50 km/h" },
  { "4:3\n16:9\n", "4:3|16:9" },
  { "0.5 l\n1.5 l\n", "0.5 l|1.5 l" },
  { "0.5,small\n1.0,large\n", "0.5,small|1.0,large" },
  { "cat,1.0\ndog,1.0\n", "cat,1.0|dog,1.0" },
  { "a\n,\n;\n", "a|,|;" },
  { "[0, 2]\n[4, 6]\n", "[0, 2]|[4, 6]" },
  { "[background]\ncat\n", "[background]|cat" },
  { "n02123045\nn02084071\n", "n02123045|n02084071" },

  { " \n\r\n", "!is empty" },
  { ",\n,\n", "!no labels" },
  { "[]", "!no labels" },
  { "[][][$]", "!more text follows" },
  { "0: cat\n2: dog\n", "!none for class 1" },
  { "0: cat\n0: dog\n", "!none for class 1" },
  { "{\"0\": \"cat\", \"5\": \"dog\"}", "!none for class 1" },
  { "{\"model_type\": \"resnet\"}", "!not of labels|id2label" },
  { "[\"cat\",\n \"dog\" \"bird\"]", "!not valid JSON at line 2, column" },
  { "[\"cat\",\n \"do", "!not valid JSON" },
  { "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "!32 levels" },
};

START_TEST (labels_read)
{
  const gchar *path = fixture_write ("labels", files[_i].text, -1);
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) labels = ocl_labels_load (path, FALSE, &error);

  fixture_offer_seed ("labels", path, NULL);
  if (*files[_i].expected == '!') {
    fixture_check_error (error, files[_i].expected + 1);
    return;
  }

  ck_assert_no_error (error);
  g_autofree gchar *joined = g_strjoinv ("|", labels);
  ck_assert_str_eq (joined, files[_i].expected);
}
END_TEST

START_TEST (count_is_reported_with_both_numbers)
{
  const gchar *labels[] = { "cat", "dog", NULL };
  g_autoptr (GError) error = NULL;

  ck_assert (ocl_labels_check_count (labels, "pets.txt", 2, NULL));
  ck_assert (!ocl_labels_check_count (labels, "pets.txt", 3, &error));
  fixture_check_error (error, "pets.txt|2 labels|3 outputs|background");
}
END_TEST

START_TEST (too_many_labels_are_refused)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i <= OCL_MAX_LABELS; i++)
    g_string_append (text, "a\n");
  ck_assert_ptr_null (ocl_labels_load (fixture_write ("labels", text->str, -1), FALSE, &error));
  fixture_check_error (error, "more than 200000 labels");
}
END_TEST

int
main (void)
{
  TCase *tests = fixture_new_case ("labels");

  tcase_add_loop_test (tests, labels_read, 0, G_N_ELEMENTS (files));
  tcase_add_test (tests, count_is_reported_with_both_numbers);
  tcase_add_test (tests, too_many_labels_are_refused);
  return test_run ("labels", tests);
}
