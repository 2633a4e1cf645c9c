package dev.thaw.storage.failure;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.IntStream;

/** Finds what a mistyped word was meant to be. */
public final class NearestWord {
  private NearestWord() {}

  public static String of(String word, Collection<String> known) {
    return Collections.min(known, nearestFirst(word));
  }

  /** Orders words by their edit distance from {@code word}, ignoring case. */
  public static Comparator<String> nearestFirst(String word) {
    String lowerCase = word.toLowerCase(Locale.ROOT);
    return Comparator.comparingInt(
        known -> editDistance(lowerCase, known.toLowerCase(Locale.ROOT)));
  }

  private static int editDistance(String from, String to) {
    int[] costs = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 1; i <= from.length(); i++) {
      int diagonal = costs[0];
      costs[0] = i;
      for (int j = 1; j <= to.length(); j++) {
        int replace = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
        diagonal = costs[j];
        costs[j] = Math.min(replace, 1 + Math.min(costs[j], costs[j - 1]));
      }
    }
    return costs[to.length()];
  }
}
