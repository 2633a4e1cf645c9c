package dev.thaw.storage.replay;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.kafka.TopicSample;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.settings.FilterSettings;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Reads some of the records of a filter's source, to learn which fields they have. It blocks. */
record SourceSamples(
    FilterSettings settings, FilterService service, Optional<ReplaySnapshot> snapshot) {
  private static final int MAX_BYTES = 8 << 20;

  List<Supplier<List<KafkaRecord>>> newestFirst() {
    return List.of(() -> hot(true), () -> hot(false), () -> cold(true), () -> cold(false));
  }

  private List<KafkaRecord> hot(boolean newest) {
    if (settings.isOverTable()) {
      return List.of();
    }
    Map<Integer, Range> ranges =
        TopicSample.ranges(KafkaTopic.describe(service.admin, settings.source()), newest);
    if (ranges.values().stream().allMatch(Range::isEmpty)) {
      return List.of();
    }
    try (TopicReader reader = new TopicReader(service.clientProperties)) {
      return TopicSample.read(reader, settings.source(), ranges, MAX_BYTES).stream()
          .map(KafkaRecord::of)
          .toList();
    }
  }

  private List<KafkaRecord> cold(boolean newest) {
    List<KafkaRecord> records = new ArrayList<>();
    Map<Integer, OffsetCoverage> all =
        snapshot.map(found -> found.contents().coverage()).orElse(Map.of());
    List<Integer> partitions =
        all.keySet().stream()
            .sorted()
            .filter(
                index ->
                    requireNonNull(all.get(index)).start() < requireNonNull(all.get(index)).end())
            .limit(TopicSample.MAX_PARTITIONS)
            .toList();
    for (int partition : partitions) {
      OffsetCoverage covered = requireNonNull(all.get(partition));
      long from =
          TopicSample.from(new Range(covered.start(), covered.end()), partitions.size(), newest)
              .from();
      ByteBuf batches =
          snapshot
              .orElseThrow()
              .read(partition, from, covered.end(), MAX_BYTES / TopicSample.MAX_PARTITIONS)
              .join()
              .batches();
      try {
        KafkaRecord.parse(batches, from, covered.end())
            .forEach(record -> records.add(record.copy()));
      } finally {
        batches.release();
      }
    }
    return records;
  }
}
