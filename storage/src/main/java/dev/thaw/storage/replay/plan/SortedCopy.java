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
 * A split's records as blocks, for all partitions at once. Each bufferful is sorted on its own, so
 * its blocks may overlap, and {@link MergedRun} merges them like those of different files.
 */
final class SortedCopy {
  /** What a record takes on the heap beside its bytes. */
  private static final int RECORD_OVERHEAD = 200;

  private final SortedCopies owner;
  private final Map<Integer, List<SortedBlock>> blocks = new HashMap<>();
  private final AtomicBoolean dropped = new AtomicBoolean();

  SortedCopy(SortedCopies owner) {
    this.owner = owner;
  }

  void fill(Consumer<RecordSource.Sink> reader, long sortBytes) {
    Map<Integer, List<KafkaRecord>> buffer = new HashMap<>();
    AtomicLong buffered = new AtomicLong();
    reader.accept(
        (partition, record) -> {
          buffer.computeIfAbsent(partition, key -> new ArrayList<>()).add(record);
          if (buffered.addAndGet(heapBytes(record)) >= sortBytes) {
            flush(buffer);
            buffered.set(0);
          }
        });
    flush(buffer);
  }

  List<SortedBlock> blocks(int partition) {
    return blocks.getOrDefault(partition, List.of());
  }

  boolean liesIn(Set<SpillFolder.SpillFile> files) {
    return blocks.values().stream()
        .flatMap(List::stream)
        .map(SortedBlock::file)
        .anyMatch(files::contains);
  }

  /** Marks this copy as unreadable. Only the first call returns its blocks. */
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
          List<KafkaRecord> records = KafkaRecord.inOrder(unsorted);
          int from = 0;
          for (int to = 1; to <= records.size(); to++) {
            writer.append(records.get(to - 1));
            if (to == records.size() || writer.size() >= SortedBlock.BYTES) {
              store(partition, records.subList(from, to), writer.finish());
              from = to;
            }
          }
        });
    buffer.clear();
  }

  private void store(int partition, List<KafkaRecord> records, ByteBuffer batches) {
    int size = batches.remaining();
    Optional<SpillFolder.Place> spilled = owner.place(size);
    // The block is listed before it is written, so that a failure gives its room back.
    blocks
        .computeIfAbsent(partition, key -> new ArrayList<>())
        .add(
            new SortedBlock(
                records.get(0).offset(),
                records.get(records.size() - 1).offset(),
                records.stream().mapToLong(KafkaRecord::timestamp).max().orElseThrow(),
                size,
                spilled.isPresent() ? null : ByteBuffer.allocate(size).put(batches).flip(),
                spilled.map(SpillFolder.Place::file).orElse(null),
                spilled.map(SpillFolder.Place::position).orElse(0L)));
    spilled.ifPresent(place -> place.file().write(place.position(), batches));
  }

  private static long heapBytes(KafkaRecord record) {
    long bytes = RECORD_OVERHEAD + size(record.key()) + size(record.value());
    for (Header header : record.headers()) {
      bytes +=
          RECORD_OVERHEAD / 2
              + header.key().length()
              + (header.value() == null ? 0L : header.value().length);
    }
    return bytes;
  }

  private static long size(@Nullable ByteBuffer bytes) {
    return bytes == null ? 0 : bytes.remaining();
  }
}
