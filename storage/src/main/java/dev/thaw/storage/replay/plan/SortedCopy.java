package dev.thaw.storage.replay.plan;

import dev.thaw.storage.record.BatchWriter;
import dev.thaw.storage.record.KafkaRecord;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A part's records as blocks, for all partitions at once. Each bufferful is sorted on its own, so
 * blocks may overlap, like those of different files, and are merged like them.
 */
final class SortedCopy {
  /** What a row takes on the heap beside its bytes. */
  private static final int ROW_OVERHEAD = 200;

  private final SortedCopies space;
  private final Map<Integer, List<SortedBlock>> blocks = new HashMap<>();
  private final AtomicBoolean dropped = new AtomicBoolean();

  SortedCopy(SortedCopies space) {
    this.space = space;
  }

  void fill(Consumer<RecordSource.Sink> rows, long sortBytes) {
    Map<Integer, List<KafkaRecord>> buffer = new HashMap<>();
    AtomicLong buffered = new AtomicLong();
    rows.accept(
        (partition, row) -> {
          buffer.computeIfAbsent(partition, key -> new ArrayList<>()).add(row);
          if (buffered.addAndGet(heapBytes(row)) >= sortBytes) {
            flush(buffer);
            buffered.set(0);
          }
        });
    flush(buffer);
  }

  List<SortedBlock> blocks(int partition) {
    return blocks.getOrDefault(partition, List.of());
  }

  boolean liesIn(Set<SpillFolder.Segment> segments) {
    return blocks.values().stream()
        .flatMap(List::stream)
        .map(SortedBlock::segment)
        .anyMatch(segments::contains);
  }

  /** Marks it as unreadable. Returns its blocks the first time. */
  List<SortedBlock> drop() {
    return dropped.getAndSet(true)
        ? List.of()
        : blocks.values().stream().flatMap(List::stream).toList();
  }

  boolean isDropped() {
    return dropped.get();
  }

  private void flush(Map<Integer, List<KafkaRecord>> buffer) {
    BatchWriter writer = new BatchWriter(2 * SortedBlock.BYTES);
    buffer.forEach(
        (partition, unsorted) -> {
          List<KafkaRecord> rows = KafkaRecord.inOrder(unsorted);
          int from = 0;
          for (int to = 1; to <= rows.size(); to++) {
            writer.append(rows.get(to - 1));
            if (to == rows.size() || writer.size() >= SortedBlock.BYTES) {
              store(partition, rows.subList(from, to), writer.finish());
              from = to;
            }
          }
        });
    buffer.clear();
  }

  private void store(int partition, List<KafkaRecord> rows, ByteBuffer batches) {
    int size = batches.remaining();
    Optional<SpillFolder.Place> spilled = space.place(size);
    // Listed before it is written, so that a failure gives its room back.
    blocks
        .computeIfAbsent(partition, key -> new ArrayList<>())
        .add(
            new SortedBlock(
                rows.get(0).offset(),
                rows.get(rows.size() - 1).offset(),
                rows.stream().mapToLong(KafkaRecord::timestamp).max().orElseThrow(),
                size,
                spilled.isPresent() ? null : ByteBuffer.allocate(size).put(batches).flip(),
                spilled.map(SpillFolder.Place::segment).orElse(null),
                spilled.map(SpillFolder.Place::position).orElse(0L)));
    spilled.ifPresent(place -> place.segment().write(place.position(), batches));
  }

  private static long heapBytes(KafkaRecord row) {
    long bytes = ROW_OVERHEAD + size(row.key()) + size(row.value());
    for (Header header : row.headers()) {
      bytes +=
          ROW_OVERHEAD / 2
              + header.key().length()
              + (header.value() == null ? 0L : header.value().length);
    }
    return bytes;
  }

  private static long size(@Nullable ByteBuffer bytes) {
    return bytes == null ? 0 : bytes.remaining();
  }
}
