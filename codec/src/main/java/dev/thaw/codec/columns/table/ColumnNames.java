package dev.thaw.codec.columns.table;

import java.util.Locale;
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

  /** It ends the name of a {@link ColumnReplacement} that some rows still lack. */
  static final String PENDING = "_pending";

  private static final int MAX_LENGTH = 128;
  private static final Pattern RESERVED = Pattern.compile("(?i)(?:value_)*+kafka_");

  private ColumnNames() {}

  /**
   * The source for a top-level field of the value. Names that start with {@code kafka_} are Thaw's,
   * so they get a prefix, and so do those that would then be confused with them.
   */
  public static String sourceOf(String field) {
    // This runs for each field of each record, and the pattern is slow.
    boolean mayBeReserved = field.length() > 5 && field.charAt(5) == '_';
    return mayBeReserved && RESERVED.matcher(field).lookingAt() ? "value_" + field : field;
  }

  /** Whether a mapped column can have this name as it is. */
  public static boolean isFree(String name) {
    return plain(name).equals(name) && sourceOf(name).equals(name) && !isMetadata(name);
  }

  /** The name of a field's column, unless that is taken. */
  public static String firstChoice(String field, boolean isTopLevel) {
    return choices(isTopLevel ? sourceOf(field) : field, isTopLevel, null)
        .findFirst()
        .orElseThrow();
  }

  /**
   * The names to try, in order.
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

  /** Whether {@code name} is the field's in another case, or as its column spells it. */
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

  /** What follows the name of a second column for one field. */
  public static String word(Type type) {
    return type.isNestedType() || type instanceof Types.DecimalType
        ? type.typeId().name().toLowerCase(Locale.ROOT)
        : type.toString();
  }

  /** Names that differ only in case have the same one. */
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
