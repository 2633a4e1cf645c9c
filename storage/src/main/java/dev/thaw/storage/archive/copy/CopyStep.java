package dev.thaw.storage.archive.copy;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.thaw.codec.RegistryUnavailableException;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.CoverageAdvance;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.safety.tombstones.LostTombstones;
import dev.thaw.storage.table.write.DataFileFanout;
import dev.thaw.storage.table.write.PartitionSpecUpdater;
import dev.thaw.storage.table.write.RecordRowWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.function.ToLongFunction;

/**
 * Reads as much of a plan as one commit should hold, within limits of bytes, files and time. {@link
 * TopicReader#readInto} polls Kafka and gives each partition's records to a {@link
 * PartitionWriter}. The step commits nothing: its caller passes the result to {@link
 * ArchiveTable#append}.
 */
final class CopyStep {

  /** Each partition being read holds a row group and a fetch in memory. */
  private static final int PARTITIONS_AT_ONCE = 8;

  private static final int MAX_FILES = 2000;

  private final ArchiveTable table;
  private final RecordRowWriter rows;
  private final long fileSize;
  private final InstantSource clock;
  private final TombstoneWatch tombstones;
  private final Duration maxTime;
  private Instant deadline = Instant.MAX;
  private final List<CoverageAdvance> advances = new ArrayList<>();
  private Optional<RegistryUnavailableException> interruption = Optional.empty();
  private long bytes;
  private long files;
  private long offsets;

  CopyStep(
      ArchiveTable table,
      RecordRowWriter rows,
      TombstoneWatch tombstones,
      ArchiveSettings settings,
      InstantSource clock) {
    this.tombstones = tombstones;
    this.table = table;
    this.rows = rows;
    this.fileSize = settings.fileSize();
    this.clock = clock;
    this.maxTime = settings.maxStepTime();
  }

  /** {@code goOn} is told how many offsets have been read, and can end the step early. */
  List<CoverageAdvance> copyToFiles(
      List<PartitionCopyTask> tasks, TopicReader reader, LongPredicate goOn) {
    int atOnce = PartitionSpecUpdater.fansOut(table.iceberg()) ? 1 : PARTITIONS_AT_ONCE;
    for (int i = 0; i < tasks.size() && hasRoom(List.of()) && goOn.test(offsets); i += atOnce) {
      List<PartitionCopyTask> together = tasks.subList(i, Math.min(tasks.size(), i + atOnce));
      // A search for lost tombstones can take longer than files may wait for their commit.
      if (i > 0 && together.stream().anyMatch(tombstones::isOverdue)) {
        break;
      }
      Map<PartitionCopyTask, LostTombstones> lost =
          together.stream().collect(toMap(task -> task, task -> tombstones.before(task, reader)));
      if (i == 0) {
        deadline = clock.instant().plus(maxTime);
      }
      List<PartitionWriter> writers = new ArrayList<>();
      for (PartitionCopyTask task : together) {
        DataFileFanout out =
            new DataFileFanout(table.iceberg(), fileSize, DataFileFanout.MAX_OPEN / atOnce);
        writers.add(new PartitionWriter(task, rows, out, requireNonNull(lost.get(task)), clock));
      }
      try {
        reader.readInto(
            table.topic().name(),
            writers,
            () ->
                goOn.test(offsets + sum(writers, PartitionWriter::offsetsRead))
                    && hasRoom(writers));
        writers.forEach(this::finish);
      } finally {
        writers.forEach(PartitionWriter::close);
      }
    }
    return advances;
  }

  /** The registry outage that stopped some partition early, if there was one. */
  Optional<RegistryUnavailableException> interruption() {
    return interruption;
  }

  private boolean hasRoom(List<PartitionWriter> writers) {
    return bytes + sum(writers, writer -> writer.files().bytes()) < 2 * fileSize
        && files + sum(writers, writer -> writer.files().count()) < MAX_FILES
        && clock.instant().isBefore(deadline);
  }

  private void finish(PartitionWriter writer) {
    writer.finish().ifPresent(advances::add);
    bytes += writer.files().bytes();
    files += writer.files().count();
    offsets += writer.offsetsRead();
    interruption = interruption.or(writer::interruption);
    tombstones.after(writer.partition(), writer.position());
  }

  private static long sum(List<PartitionWriter> writers, ToLongFunction<PartitionWriter> figure) {
    return writers.stream().mapToLong(figure).sum();
  }
}
