package dev.thaw.codec.columns.table;

import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Names columns so that every engine can refer to them without quotes or ambiguity. */
public final class ColumnNames {
  public static final String ERROR = "kafka_error";
  public static final String KEY = "kafka_key_decoded";
  public static final String VALUE = "kafka_value_decoded";
  public static final String DOCUMENT = "kafka_document";

  /** The suffix of a {@link ColumnReplacement} that some rows still lack. */
  static final String PENDING = "_pending";

  private static final int MAX_LENGTH = 128;
  private static final Pattern RESERVED = Pattern.compile("(?i)(?:value_)*+kafka_");

  private ColumnNames() {}

  /**
   * Returns the source for a top-level field of the value. A name that starts with {@code kafka_}
   * is Thaw's, and gets a prefix, as does any name that would then be confused with it.
   */
  public static String sourceOf(String field) {
    // This runs for each field of each record, and the pattern is slow.
    boolean mayBeReserved = field.length() > 5 && field.charAt(5) == '_';
    return mayBeReserved && RESERVED.matcher(field).lookingAt() ? "value_" + field : field;
  }

  /** Reverses {@link #sourceOf}. Returns nothing for one of Thaw's own columns. */
  public static Optional<String> fieldOf(String source) {
    return !RESERVED.matcher(source).lookingAt()
        ? Optional.of(source)
        : source.startsWith("value_")
            ? Optional.of(source.substring("value_".length()))
            : Optional.empty();
  }

  /** Whether a mapped column can have this name unchanged. */
  public static boolean isFree(String name) {
    return plain(name).equals(name) && sourceOf(name).equals(name) && !isMetadata(name);
  }

  /** Returns the name that a field's column gets if no other column has taken it. */
  public static String firstChoice(String field, boolean isTopLevel) {
    return choices(isTopLevel ? sourceOf(field) : field, isTopLevel, null)
        .findFirst()
        .orElseThrow();
  }

  /**
   * Returns the names to try for a new column, in order.
   *
   * @param type a word for the column's type if its source has other columns, or else null
   */
  static Stream<String> choices(String source, boolean isTopLevel, @Nullable String type) {
    String plain = plain(source);
    // A field such as kafka.offset takes on the reserved prefix only here.
    String name =
        isTopLevel && !plain.equals(source) && !plain.regionMatches(true, 0, "value_", 0, 6)
            ? sourceOf(plain)
            : plain;
    String stem = type == null ? name : name + "_" + type;
    return Stream.concat(Stream.of(name), numbered(stem))
        .filter(choice -> !isTopLevel || !isMetadata(choice));
  }

  /** Returns the first of {@code stem}, {@code stem_2}, {@code stem_3} and so on that is free. */
  public static String firstFree(String stem, Predicate<String> isFree) {
    return numbered(stem).filter(isFree).findFirst().orElseThrow();
  }

  private static Stream<String> numbered(String name) {
    return Stream.iterate(1, n -> n + 1).map(n -> n == 1 ? name : name + "_" + n);
  }

  /** Whether {@code name} is the field's name, ignoring case and with {@code _} for any symbol. */
  public static boolean isSpelledAlike(String field, String name) {
    if (field.length() != name.length()) {
      return false;
    }
    for (int i = 0; i < field.length(); i++) {
      if (!field.regionMatches(true, i, name, i, 1)
          && (name.charAt(i) != '_' || Character.isLetterOrDigit(field.charAt(i)))) {
        return false;
      }
    }
    return true;
  }

  /** Returns the suffix that tells a field's second column from its first. */
  public static String typeSuffix(Type type) {
    return type.isNestedType() || type instanceof Types.DecimalType
        ? type.typeId().name().toLowerCase(Locale.ROOT)
        : type.toString();
  }

  /** Returns one form for all the names that differ only in case. */
  public static String folded(String name) {
    return name.toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT);
  }

  private static boolean isMetadata(String name) {
    return MetadataColumns.isMetadataColumn(folded(name));
  }

  private static String plain(String source) {
    StringBuilder name = new StringBuilder();
    source
        .chars()
        .limit(MAX_LENGTH)
        .forEach(c -> name.append(Character.isLetterOrDigit(c) ? (char) c : '_'));
    return name.isEmpty() || Character.isDigit(name.charAt(0)) ? "_" + name : name.toString();
  }
}
