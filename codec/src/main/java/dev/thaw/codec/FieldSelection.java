package dev.thaw.codec;

import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.select.FieldTree;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The {@code select} of a filtered topic: what {@link FieldSelector} keeps of a record.
 *
 * @param keepsValue whether the whole value stays as it is
 * @param headers the names of those that stay, even if not all do
 * @param valuePaths the selected fields of the value, with mapped columns replaced by their paths
 */
public record FieldSelection(
    boolean keepsKey,
    boolean keepsValue,
    boolean keepsAllHeaders,
    Set<String> headers,
    List<List<String>> valuePaths) {
  private static final int MAX_ENTRIES = 1000;
  private static final int MAX_LEVELS = 32;
  private static final String KEY = "kafka_key";
  private static final String VALUE = "kafka_value";
  private static final String ALL_HEADERS = "kafka_headers";
  private static final String HEADER = "headers.";

  public FieldSelection {
    headers = Set.copyOf(headers);
    valuePaths = valuePaths.stream().map(List::copyOf).distinct().toList();
  }

  /** Throws {@link IllegalArgumentException} with a message for the user. */
  public static FieldSelection parse(List<String> entries, ColumnSettings settings) {
    if (entries.isEmpty()) {
      throw new IllegalArgumentException(
          "`select` is empty. List the fields to keep, or remove it to keep whole records");
    } else if (entries.size() > MAX_ENTRIES) {
      throw new IllegalArgumentException("`select` has more than 1,000 entries");
    }
    boolean keepsValue = entries.contains(VALUE);
    Set<String> headers = new HashSet<>();
    List<List<String>> paths = new ArrayList<>();
    for (String entry : entries) {
      if (entry.startsWith(HEADER) && entry.length() > HEADER.length()) {
        headers.add(entry.substring(HEADER.length()));
      } else if (!List.of(KEY, VALUE, ALL_HEADERS).contains(entry)) {
        List<String> path = pathOf(entry, settings);
        if (path.isEmpty()) {
          keepsValue = true;
        } else {
          paths.add(path);
        }
      }
    }
    return new FieldSelection(
        entries.contains(KEY), keepsValue, entries.contains(ALL_HEADERS), headers, paths);
  }

  /** Whether a step of a path is exactly the field's name, or exactly its column's. */
  public static boolean names(String step, String field, boolean isTopLevel) {
    return FieldTree.names(step, field, isTopLevel);
  }

  static boolean hasFields(PayloadFormat format) {
    return format != PayloadFormat.BYTES && format != PayloadFormat.STRING;
  }

  /** Returns no steps for a mapped column that reads the whole value. */
  private static List<String> pathOf(String entry, ColumnSettings settings) {
    List<Object> steps =
        new ArrayList<>(
            FieldPath.parse((entry.startsWith("[") ? "value" : "value.") + entry)
                .orElseThrow(() -> invalid(entry, "is not a path such as id or ship.city"))
                .steps());
    Optional<FieldPath> mapped =
        settings.columns().stream()
            .filter(column -> !column.isInPlace() && column.name().equals(steps.get(0)))
            .map(MappedColumn::from)
            .findFirst();
    if (mapped.isPresent()) {
      if (mapped.get().root() != FieldPath.Root.VALUE) {
        throw invalid(
            entry,
            "reads %s, which is not in the value. List %s instead"
                .formatted(
                    mapped.get(), mapped.get().root() == FieldPath.Root.KEY ? KEY : mapped.get()));
      }
      steps.remove(0);
      steps.addAll(0, mapped.get().steps());
    }
    PayloadFormat format = settings.value().format();
    if (!steps.isEmpty() && !hasFields(format)) {
      throw invalid(
          entry,
          "is a field, but a value in the format %s has none. Set the source topic's `value`, or list %s"
              .formatted(format, VALUE));
    } else if (!steps.stream().allMatch(String.class::isInstance)) {
      throw invalid(entry, "picks one element of a list. A path without the index covers each");
    } else if (steps.size() > MAX_LEVELS) {
      throw invalid(entry, "has more than %d levels".formatted(MAX_LEVELS));
    }
    return steps.stream().map(String.class::cast).toList();
  }

  private static IllegalArgumentException invalid(String entry, String problem) {
    return new IllegalArgumentException("`%s` in `select` %s".formatted(entry, problem));
  }
}
