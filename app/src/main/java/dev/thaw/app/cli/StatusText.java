package dev.thaw.app.cli;

import static java.util.stream.Collectors.joining;

import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.inspect.LatestStatus;
import dev.thaw.storage.inspect.TopicStatus;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.StoredSize;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes {@code thaw status} as text: a table for each topic, followed by its notices. */
final class StatusText {
  private StatusText() {}

  static String of(
      List<TopicStatus> topics, List<FilterStatus> filters, List<LatestStatus> latest) {
    return topics.isEmpty() && filters.isEmpty()
        ? "No topic of the config has a table.\n"
        : Stream.of(
                topics.stream().map(StatusText::topic),
                latest.stream().map(StatusText::latest),
                filters.stream().map(StatusText::filter))
            .flatMap(paragraphs -> paragraphs)
            .collect(joining("\n"));
  }

  static String of(StoredSize stored) {
    String bytes = String.format(Locale.ROOT, "%,d bytes stored", stored.bytes());
    return stored.hasForms()
        ? String.format(
            Locale.ROOT,
            "%s: %,d rows are stored once, and %,d kept their bytes",
            bytes,
            stored.storedOnce(),
            stored.keptBytes())
        : bytes;
  }

  private static String topic(TopicStatus topic) {
    List<String> lines = new ArrayList<>();
    lines.add(
        "%s, table %s%s"
            .formatted(topic.topic(), topic.table(), ArchiveCommand.undecoded(topic.undecoded())));
    if (!topic.partitions().isEmpty()) {
      List<List<String>> rows = new ArrayList<>();
      rows.add(List.of("partition", "cold", "hot", "lag", "holes"));
      topic.partitions().forEach(partition -> rows.add(cells(partition)));
      lines.addAll(aligned(rows));
    }
    topic.stored().ifPresent(stored -> lines.add("  " + of(stored)));
    topic.partitions().stream()
        .flatMap(partition -> partition.notices().stream())
        .forEach(notice -> lines.add((notice.kind().isFault() ? "  fault: " : "  ") + notice));
    if (topic.unplaced() > 0) {
      lines.add(
          "  rows without a partition or an offset, which are not served: " + topic.unplaced());
    }
    topic.warnings().forEach(warning -> lines.add("  " + warning));
    topic.fault().ifPresent(fault -> lines.add("  fault: " + fault));
    return lines.stream().map(line -> SafeText.of(line) + "\n").collect(joining());
  }

  private static String latest(LatestStatus rows) {
    List<String> lines = new ArrayList<>();
    lines.add("%s, latest rows in table %s".formatted(rows.topic(), rows.table()));
    if (rows.fault().isPresent()) {
      lines.add("  fault: " + rows.fault().get());
    } else if (rows.isBuilt()) {
      lines.add(String.format(Locale.ROOT, "  %,d offsets behind the archive", rows.lag()));
    } else {
      lines.add("  waits for an archiver to build it");
    }
    rows.notices().forEach(notice -> lines.add("  " + notice));
    return lines.stream().map(line -> SafeText.of(line) + "\n").collect(joining());
  }

  private static String filter(FilterStatus filter) {
    return "%s, a filter of %s\n".formatted(filter.topic(), filter.source())
        + filter.fault().map(fault -> "  fault: " + SafeText.of(fault) + "\n").orElse("");
  }

  private static List<String> cells(TopicStatus.Partition partition) {
    return List.of(
        String.valueOf(partition.partition()),
        partition.cold().map(StatusText::range).orElse("-"),
        range(partition.hot()),
        String.valueOf(partition.lag()),
        partition.holes().isEmpty()
            ? "-"
            : partition.holes().stream().map(Range::toString).collect(joining(", ")));
  }

  private static String range(Range range) {
    return range.isEmpty() ? "-" : range.toString();
  }

  private static List<String> aligned(List<List<String>> rows) {
    String format =
        IntStream.range(0, rows.get(0).size())
            .map(column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0))
            .mapToObj(width -> "  %-" + width + "s")
            .collect(joining());
    return rows.stream().map(row -> format.formatted(row.toArray()).stripTrailing()).toList();
  }
}
