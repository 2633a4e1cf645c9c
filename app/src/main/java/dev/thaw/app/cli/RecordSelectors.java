package dev.thaw.app.cli;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.TimeParser;
import dev.thaw.app.config.TopicRules;
import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.proxy.route.served.FilteredTopic;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.condition.Comparison;
import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.condition.ConditionException;
import dev.thaw.storage.condition.ConditionParser;
import dev.thaw.storage.condition.FieldName;
import dev.thaw.storage.replay.filter.RecordPart;
import dev.thaw.storage.replay.settings.FilterSettings;
import dev.thaw.storage.table.layout.ThawLayout;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that pick some of a topic's records. */
final class RecordSelectors {
  @Option(names = "--key", paramLabel = "KEY", description = "Only the records with this key.")
  @Nullable String key;

  @Option(
      names = "--where",
      paramLabel = "SQL",
      description = "Only the records that meet this condition, such as \"amount > 100\".")
  @Nullable String where;

  @Option(names = "--partition", paramLabel = "N", description = "Only this partition.")
  @Nullable Integer partition;

  @Option(
      names = "--from",
      paramLabel = "TIME",
      description =
          "Only the records with a timestamp at or after this date or time. The default zone is"
              + " UTC.")
  @Nullable String from;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      description = "Only the records with a timestamp before this date or time.")
  @Nullable String until;

  /** Narrows a topic by every option but the partition, and to all of its history. */
  FilteredTopic narrow(FilteredTopic topic) {
    List<Condition> parts = new ArrayList<>();
    FieldName time = FieldName.of(ThawLayout.TIMESTAMP);
    Optional.ofNullable(key)
        .ifPresent(given -> parts.add(hasKey(given, topic.filter().formats().key().format())));
    from().ifPresent(first -> parts.add(Condition.comparing(time, Comparison.AT_LEAST, first)));
    time("--until", until)
        .ifPresent(end -> parts.add(Condition.comparing(time, Comparison.LESS, end)));
    try {
      Optional.ofNullable(where).map(ConditionParser::parse).ifPresent(parts::add);
      FilterSettings filter = topic.filter().and(new Condition.All(parts));
      RecordPart.requireFit(filter.where());
      TopicRules.requireFormat(filter);
      return new FilteredTopic(
          filter, topic.source(), ServedTopic.Compression.NONE, ServedTopic.Earliest.ARCHIVE);
    } catch (ConditionException e) {
      throw new ConfigException("--where, " + e.getMessage());
    }
  }

  Optional<Instant> from() {
    return time("--from", from);
  }

  List<Integer> partitions(String topic, int count) {
    if (partition != null && (partition < 0 || partition >= count)) {
      throw new ConfigException(
          "--partition must be from 0 to %d for %s, not %d".formatted(count - 1, topic, partition));
    }
    return partition == null ? IntStream.range(0, count).boxed().toList() : List.of(partition);
  }

  /**
   * People give a key as they read it: without a schema's framing, or the quotes of a JSON string.
   */
  private static Condition hasKey(String key, PayloadFormat format) {
    Condition asItIs =
        Condition.comparing(
            FieldName.of(format.hasSchema() ? ColumnNames.KEY : ThawLayout.KEY),
            Comparison.EQUAL,
            key);
    return format == PayloadFormat.JSON
        ? new Condition.Any(
            List.of(
                asItIs,
                Condition.comparing(
                    FieldName.of(ThawLayout.KEY),
                    Comparison.EQUAL,
                    TextNode.valueOf(key).toString())))
        : asItIs;
  }

  private static Optional<Instant> time(String option, @Nullable String text) {
    return Optional.ofNullable(text)
        .map(
            given ->
                TimeParser.parse(given)
                    .orElseThrow(
                        () ->
                            new ConfigException(
                                "%s must be %s, not \"%s\""
                                    .formatted(option, TimeParser.EXAMPLE, given))));
  }
}
