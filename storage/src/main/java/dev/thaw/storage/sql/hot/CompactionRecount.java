package dev.thaw.storage.sql.hot;

import dev.thaw.storage.kafka.TopicReader;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Counts the records that Kafka still has in hot ranges. Compaction leaves no other trace. */
final class CompactionRecount implements TopicReader.Sink {
  private final int partition;
  private final List<HotFileRange> hotRanges;
  private final long[] counts;
  private int current;

  /** The ranges must be in order, and there must be at least one. */
  CompactionRecount(int partition, List<HotFileRange> hotRanges) {
    this.partition = partition;
    this.hotRanges = hotRanges;
    this.counts = new long[hotRanges.size()];
  }

  @Override
  public int partition() {
    return partition;
  }

  @Override
  public OffsetAndMetadata start() {
    return new OffsetAndMetadata(hotRanges.get(0).offsets().from());
  }

  @Override
  public void take(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records, OffsetAndMetadata next) {
    for (ConsumerRecord<ByteBuffer, ByteBuffer> record : records) {
      advanceTo(record.offset());
      if (!isDone() && hotRanges.get(current).offsets().contains(record.offset())) {
        counts[current]++;
      }
    }
    advanceTo(next.offset());
  }

  @Override
  public boolean isDone() {
    return current == hotRanges.size();
  }

  /** Returns the ranges that have lost records, or could not be counted. */
  List<HotFileRange> outdated() {
    return IntStream.range(0, counts.length)
        .filter(i -> counts[i] != hotRanges.get(i).rows())
        .mapToObj(hotRanges::get)
        .toList();
  }

  private void advanceTo(long offset) {
    while (!isDone() && hotRanges.get(current).offsets().to() <= offset) {
      current++;
    }
  }
}
