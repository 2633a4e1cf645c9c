package dev.thaw.storage.table.progress;

import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The text form of coverage, in snapshot summaries and table properties. See docs/format.md. */
public final class ProgressFormat {
  /** Identifies an attempt at a commit, so that a retry can tell whether it landed. */
  public static final String COMMIT_ID = "thaw.archive.commit-id";

  /** In table properties only: the snapshot that the checkpoint was written with. */
  public static final String SNAPSHOT_ID = "thaw.archive.snapshot-id";

  public static final String SEQUENCE_NUMBER = "thaw.archive.sequence-number";

  /** In table properties only: the offsets that Kafka compacted before they were archived. */
  public static final String COMPACTED_AWAY = "thaw.archive.compacted-away";

  private static final String ENDS = "thaw.archive.ends";
  private static final String STARTS = "thaw.archive.starts";
  private static final String FIRST_STARTS = "thaw.archive.first-starts";
  private static final String EPOCHS = "thaw.archive.epochs";
  private static final String TRAILING_GAPS = "thaw.archive.trailing-gaps";
  private static final String HOLES = "thaw.archive.holes";
  private static final String UNVERIFIED = "thaw.archive.unverified";

  /** Stands for a partition that is not archived, and for an empty list. */
  private static final String NONE = "-";

  private ProgressFormat() {}

  public static Map<String, String> write(Map<Integer, OffsetCoverage> partitions) {
    SortedMap<Integer, OffsetCoverage> sorted = new TreeMap<>(partitions);
    return Map.of(
        ENDS, numbers(sorted, OffsetCoverage::end),
        STARTS, numbers(sorted, OffsetCoverage::start),
        EPOCHS, numbers(sorted, OffsetCoverage::epoch),
        TRAILING_GAPS, numbers(sorted, coverage -> coverage.end() - coverage.rowsEnd()),
        HOLES, ranges(sorted, OffsetCoverage::holes),
        UNVERIFIED, ranges(sorted, OffsetCoverage::unverified));
  }

  /** Returns a new table's starts. Retention moves the other starts, but never these. */
  public static Map<String, String> writeFirstStarts(Map<Integer, OffsetCoverage> partitions) {
    return Map.of(FIRST_STARTS, numbers(new TreeMap<>(partitions), OffsetCoverage::start));
  }

  /** By partition, the offset below which nothing was ever archived. */
  public static Map<Integer, Long> readFirstStarts(Map<String, String> properties) {
    return numbers(properties, FIRST_STARTS);
  }

  /** Returns {@link #COMPACTED_AWAY}, with the partition's range widened by {@code offsets}. */
  public static Map<String, String> withCompactedAway(
      Map<String, String> properties, int partition, Range offsets) {
    SortedMap<Integer, Range> all = new TreeMap<>(readCompactedAway(properties));
    all.merge(partition, offsets, Range::enclosing);
    return Map.of(COMPACTED_AWAY, ranges(all, range -> List.of(range)));
  }

  public static Map<Integer, Range> readCompactedAway(Map<String, String> properties) {
    return ranges(properties, COMPACTED_AWAY).entrySet().stream()
        .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().get(0)));
  }

  public static int partitionCount(Map<String, String> properties) {
    return numbers(properties, ENDS).keySet().stream().reduce(0, Math::max) + 1;
  }

  /** Whether a snapshot with this summary is Thaw's own. */
  public static boolean isIn(@Nullable Map<String, String> properties) {
    return properties != null && properties.containsKey(ENDS);
  }

  public static Map<Integer, OffsetCoverage> read(Map<String, String> properties) {
    Map<Integer, Long> starts = numbers(properties, STARTS);
    Map<Integer, Long> epochs = numbers(properties, EPOCHS);
    Map<Integer, Long> gaps = numbers(properties, TRAILING_GAPS);
    Map<Integer, List<Range>> holes = ranges(properties, HOLES);
    Map<Integer, List<Range>> unverified = ranges(properties, UNVERIFIED);
    Map<Integer, OffsetCoverage> partitions = new HashMap<>();
    numbers(properties, ENDS)
        .forEach(
            (partition, end) ->
                partitions.put(
                    partition,
                    new OffsetCoverage(
                        entry(starts, partition, STARTS),
                        end,
                        (int) entry(epochs, partition, EPOCHS),
                        end - entry(gaps, partition, TRAILING_GAPS),
                        holes.getOrDefault(partition, List.of()),
                        unverified.getOrDefault(partition, List.of()))));
    return partitions;
  }

  private static String numbers(
      SortedMap<Integer, OffsetCoverage> partitions, ToLongFunction<OffsetCoverage> field) {
    IntFunction<String> text =
        partition -> {
          OffsetCoverage coverage = partitions.get(partition);
          return coverage == null ? NONE : String.valueOf(field.applyAsLong(coverage));
        };
    StringJoiner list = new StringJoiner(",").setEmptyValue(NONE);
    int count = partitions.isEmpty() ? 0 : partitions.lastKey() + 1;
    int partition = 0;
    while (partition < count) {
      String value = text.apply(partition);
      int run = 1;
      while (partition + run < count && text.apply(partition + run).equals(value)) {
        run++;
      }
      list.add(run == 1 ? value : value + "*" + run);
      partition += run;
    }
    return list.toString();
  }

  private static Map<Integer, Long> numbers(Map<String, String> properties, String key) {
    Map<Integer, Long> values = new HashMap<>();
    int partition = 0;
    for (String item : properties.getOrDefault(key, NONE).split(",", -1)) {
      String[] parts = item.split("\\*", 2);
      int end = partition + (parts.length == 1 ? 1 : Math.toIntExact(number(parts[1], key)));
      for (; partition < end; partition++) {
        if (!parts[0].equals(NONE)) {
          values.put(partition, number(parts[0], key));
        }
      }
    }
    return values;
  }

  private static <T> String ranges(
      SortedMap<Integer, T> partitions, Function<T, List<Range>> field) {
    StringJoiner list = new StringJoiner(",").setEmptyValue(NONE);
    for (Map.Entry<Integer, T> partition : partitions.entrySet()) {
      for (Range range : field.apply(partition.getValue())) {
        list.add(partition.getKey() + ":" + range.from() + "-" + (range.to() - 1));
      }
    }
    return list.toString();
  }

  private static Map<Integer, List<Range>> ranges(Map<String, String> properties, String key) {
    Map<Integer, List<Range>> ranges = new HashMap<>();
    String text = properties.getOrDefault(key, NONE);
    if (!text.equals(NONE)) {
      for (String item : text.split(",", -1)) {
        String[] parts = item.split("[:-]", -1);
        if (parts.length != 3) {
          throw damaged(key);
        }
        ranges
            .computeIfAbsent(Math.toIntExact(number(parts[0], key)), partition -> new ArrayList<>())
            .add(new Range(number(parts[1], key), number(parts[2], key) + 1));
      }
    }
    return ranges;
  }

  private static long entry(Map<Integer, Long> values, int partition, String key) {
    Long value = values.get(partition);
    if (value == null) {
      throw damaged(key);
    }
    return value;
  }

  private static long number(String text, String key) {
    try {
      return Long.parseLong(text);
    } catch (NumberFormatException e) {
      throw damaged(key);
    }
  }

  private static UnusableTableException damaged(String key) {
    return new UnusableTableException(
        "the table property " + key + " is damaged. Set it again from an older metadata file");
  }
}
