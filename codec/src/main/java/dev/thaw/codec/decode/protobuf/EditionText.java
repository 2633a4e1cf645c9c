package dev.thaw.codec.decode.protobuf;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rewrites a file of a Protobuf edition as proto3, since Wire's parser refuses editions. The two
 * grammars differ in a few statements, and features are ordinary options that the parser keeps.
 */
final class EditionText {
  private static final Set<String> KNOWN = Set.of("2023", "2024");

  /** Matches what the grammar ignores, a string, a word or one other character. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<blank>\\s++|//[^\\n"
              + "]*+|/\\*.*?\\*/)|\"(?:[^\"\\\\]++|\\\\.)*+\"|'(?:[^'\\\\]++|\\\\.)*+'|\\w++|.",
          Pattern.DOTALL);

  private static final Set<String> STATEMENT_ENDS = Set.of(";", "{", "}");

  private final String text;
  private final List<MatchResult> tokens = new ArrayList<>();

  private EditionText(String text) {
    this.text = text;
    for (Matcher token = TOKEN.matcher(text); token.find(); ) {
      if (token.group("blank") == null) {
        tokens.add(token.toMatchResult());
        if (!at(0).equals("edition")) {
          break;
        }
      }
    }
  }

  /** Empty if the file has a syntax, and no edition. Throws if the edition is unknown. */
  static Optional<String> asProto3(String text) {
    EditionText file = new EditionText(text);
    return file.at(0).equals("edition") ? Optional.of(file.rewritten()) : Optional.empty();
  }

  private String rewritten() {
    String edition = at(2).replaceAll("[\"']", "");
    if (!KNOWN.contains(edition)) {
      // A later edition may have other defaults.
      throw new IllegalArgumentException(
          "only the editions 2023 and 2024 are known, not " + edition);
    }
    StringBuilder result = new StringBuilder();
    int copied = 0;
    int statement = 0;
    for (int i = 0; i < tokens.size(); i++) {
      result.append(text, copied, tokens.get(i).start()).append(replacement(statement, i));
      copied = tokens.get(i).end();
      statement = STATEMENT_ENDS.contains(at(i)) ? i + 1 : statement;
    }
    return result.toString();
  }

  /** Rewrites the token at {@code i}, in the statement that starts at {@code start}. */
  private String replacement(int start, int i) {
    String token = at(i);
    if (start == 0) {
      return i == 0 ? "syntax" : i == 2 ? "\"proto3\"" : token;
    }
    if (isBracketOfFeature(i)) {
      return "";
    }
    boolean isDeclaration = at(start + 1).matches("message|enum") && at(start + 3).equals("{");
    return switch (at(start)) {
      case "export", "local" -> i == start && isDeclaration ? "" : token;
      case "import" -> i == start + 1 && token.equals("option") ? "" : token;
      case "reserved" -> i > start && isReservedName(i) ? '"' + token + '"' : token;
      default -> token;
    };
  }

  /** Wire cannot parse the brackets of {@code features.(pb.java).x}, which no reader needs. */
  private boolean isBracketOfFeature(int i) {
    int open = i;
    if (at(i).equals(")")) {
      do {
        open--;
      } while (at(open).matches("\\w+|\\."));
    }
    return at(open).equals("(") && at(open - 1).equals(".") && at(open - 2).equals("features");
  }

  /** Editions write reserved names without quotes. In {@code 5 to max}, no word is a name. */
  private boolean isReservedName(int i) {
    return at(i).matches("[A-Za-z_]\\w*") && at(i - 1).matches("reserved|,");
  }

  private String at(int index) {
    return index >= 0 && index < tokens.size() ? tokens.get(index).group() : "";
  }
}
