package dev.thaw.app.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.inspect.LatestStatus;
import dev.thaw.storage.inspect.TopicStatus;
import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.StoredSize;
import java.util.List;
import java.util.Locale;

/** Writes {@code thaw status --json}. docs/commands.md describes it, and no key may change. */
final class StatusJson {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

  private StatusJson() {}

  static String of(
      List<TopicStatus> topics, List<FilterStatus> filters, List<LatestStatus> latest) {
    ObjectNode root = JSON.objectNode();
    root.putArray("topics").addAll(topics.stream().map(StatusJson::topic).toList());
    root.putArray("filters").addAll(filters.stream().map(StatusJson::filter).toList());
    root.putArray("latest").addAll(latest.stream().map(StatusJson::latest).toList());
    return root.toPrettyString() + "\n";
  }

  private static ObjectNode latest(LatestStatus rows) {
    return JSON.objectNode()
        .put("topic", rows.topic())
        .put("table", rows.table().toString())
        .put("built", rows.isBuilt())
        .put("lag", rows.lag())
        .put("records_without_key", rows.bad().withoutKey())
        .put("decode_errors", rows.bad().undecoded())
        .put("fault", rows.fault().map(SafeText::of).orElse(null));
  }

  private static ObjectNode filter(FilterStatus filter) {
    return JSON.objectNode()
        .put("topic", filter.topic())
        .put("from", filter.source())
        .put("fault", filter.fault().map(SafeText::of).orElse(null));
  }

  private static ObjectNode topic(TopicStatus topic) {
    ObjectNode node =
        JSON.objectNode()
            .put("topic", topic.topic())
            .put("table", topic.table().toString())
            .put("fault", topic.fault().map(SafeText::of).orElse(null))
            .put("decode_errors", topic.undecoded())
            .put("unplaced_rows", topic.unplaced())
            .put("stored_bytes", topic.stored().map(StoredSize::bytes).orElse(null))
            .put("rows_stored_once", topic.stored().map(StoredSize::storedOnce).orElse(null))
            .put("rows_with_bytes", topic.stored().map(StoredSize::keptBytes).orElse(null));
    topic
        .badRows()
        .ifPresent(
            bad ->
                node.putObject("changes")
                    .put("duplicate_keys", bad.duplicateKeys())
                    .put("keyless_rows", bad.keyless())
                    .put("unencodable_rows", bad.unencodable()));
    node.putArray("partitions")
        .addAll(topic.partitions().stream().map(StatusJson::partition).toList());
    return node;
  }

  private static ObjectNode partition(TopicStatus.Partition partition) {
    ObjectNode node = JSON.objectNode().put("partition", partition.partition());
    node.set("cold", partition.cold().map(StatusJson::range).orElse(null));
    node.set("hot", range(partition.hot()));
    node.put("lag", partition.lag());
    node.putArray("holes").addAll(partition.holes().stream().map(StatusJson::range).toList());
    node.putArray("notices").addAll(partition.notices().stream().map(StatusJson::notice).toList());
    return node;
  }

  private static ObjectNode notice(PartitionNotice notice) {
    return JSON.objectNode()
        .put("kind", notice.kind().name().toLowerCase(Locale.ROOT).replace('_', '-'))
        .put("fault", notice.kind().isFault())
        .put("message", SafeText.of(notice.toString()));
  }

  private static ObjectNode range(Range range) {
    return JSON.objectNode().put("start", range.from()).put("end", range.to());
  }
}
