/* Finds all matches of some patterns in generated text, with both of PCRE2's matchers; prints counts and checksums. */
#include <stdio.h>
#include <string.h>
#include "pcre2.h"
#include "text.h"

static const char *const patterns[] = {
  "\\b(\\w+)\\s+\\1\\b", "(?i)[aeiou]{2,}\\w*?\\s", "^(?:\\S+ ){3,5}", "(?<=\\s)[a-m]+(?=\\s[n-z])",
  "(*UTF)\\p{L}{7,}+|\\d+", "(\\w)(?:(?R)|\\w?)\\1",
};

int main(void) {
  static unsigned char text[1 << 14];
  fill_text(text, sizeof text);
  pcre2_match_data *match = pcre2_match_data_create(16, NULL);
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
    int error, workspace[1000];
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)patterns[i], PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE, &error, &offset, NULL);
    if (!code) return 1;
    for (int dfa = 0; dfa < 2; dfa++) {
      unsigned long count = 0, sum = 0;
      int status;
      for (offset = 0;; count++) {
        status = dfa ? pcre2_dfa_match(code, text, sizeof text, offset, 0, match, NULL, workspace, 1000)
                     : pcre2_match(code, text, sizeof text, offset, 0, match, NULL);
        if (status < 0) break;
        offset = pcre2_get_ovector_pointer(match)[1];
        sum = sum * 31 + offset;
      }
      printf("%zu %d %lu %lx\n", i, status, count, sum);
    }
    pcre2_code_free(code);
  }
  pcre2_match_data_free(match);
}
