package dev.thaw.storage.archive.repair;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.SnapshotChange;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.copy.CopyPlan;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.table.generic.TimestampScan;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.write.DataFileFanout;
import dev.thaw.storage.table.write.RecordRowWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;

/** Gives up some damaged files of one topic's table. Only {@link #commit} changes anything. */
public final class DamagedFileRemoval {
  /** {@code rowsEnd} is one past the last row that was copied again, or 0. */
  private record Refilled(LostOffsets lost, PartitionLoss loss, long rowsEnd) {}

  private final ArchiverContext context;
  private final ArchivedTopic topic;
  private final TopicReader reader;
  private final ArchiveTable table;
  private final Set<String> locations;
  private final List<FileDamage> damage;
  private final List<LostOffsets> lostOffsets = new ArrayList<>();

  /** Examines the files, and throws unless each is in the table and damaged. */
  public DamagedFileRemoval(
      ArchiverContext context, ArchivedTopic topic, TopicReader reader, List<String> named) {
    this.context = context;
    this.topic = topic;
    this.reader = reader;
    this.table = context.open(topic.name(), topic.table());
    ArchiveProgress progress = table.refresh();
    List<IndexedFile> files = named.stream().map(this::find).distinct().toList();
    this.locations = files.stream().map(file -> file.file().location()).collect(toSet());
    FileDamageCheck check = new FileDamageCheck(table.iceberg(), others());
    this.damage = files.stream().map(file -> requireDamage(check, file.file())).toList();
    new TreeMap<>(progress.coverage())
        .forEach((partition, coverage) -> addLostOffsets(partition, coverage, files));
    requireHealthyLog();
  }

  public List<FileDamage> damage() {
    return damage;
  }

  /** Whether Kafka may have cleaned away records that the files had. */
  public boolean isCompacted() {
    return table.topic().cleanupPolicy().compacts();
  }

  /** What a commit would do, if Kafka drops nothing more. */
  public List<PartitionLoss> preview() {
    long[] logStarts = table.topic().logStarts();
    return lostOffsets.stream()
        .map(lost -> lost.lossGiven(lost.from(logStarts[lost.partition()])))
        .toList();
  }

  /**
   * Removes the files, adds the copies and records the holes in one snapshot. The table therefore
   * never covers an offset that only Kafka has, and trimming needs no special rule.
   */
  public List<PartitionLoss> commit() {
    Instant begun = context.clock().instant();
    List<DataFile> added = new ArrayList<>();
    List<Refilled> refilled = refill(added);
    requireHealthyLog();
    Function<Table, SnapshotUpdate<?>> update =
        staged -> {
          OverwriteFiles overwrite = staged.newOverwrite();
          damage.forEach(one -> overwrite.deleteFile(one.file()));
          added.forEach(overwrite::addFile);
          return overwrite;
        };
    boolean committed =
        table.commit(
            progress ->
                isStillValid(progress)
                    ? Optional.of(
                        new SnapshotChange(withHoles(progress, refilled), added, begun, update)
                            .revising())
                    : Optional.empty());
    if (!committed) {
      throw new IllegalStateException(
          "nothing was changed, because another commit has changed these offsets of table %s. Run the command again"
              .formatted(topic.table()));
    }
    return refilled.stream().map(Refilled::loss).toList();
  }

  /** Finds a file by its location, its path without the scheme, or its name. */
  private IndexedFile find(String named) {
    String ending = named.startsWith("/") ? named : "/" + named;
    List<IndexedFile> found =
        table.index().all().stream()
            .filter(
                file ->
                    file.file().location().equals(named) || file.file().location().endsWith(ending))
            .toList();
    if (found.size() != 1) {
      throw new IllegalArgumentException(
          "table %s has %s data file %s. `thaw verify` names those that cannot be read"
              .formatted(topic.table(), found.isEmpty() ? "no" : "more than one", named));
    }
    return found.get(0);
  }

  private static FileDamage requireDamage(FileDamageCheck check, DataFile file) {
    String whole = "nothing was changed, because %s reads whole".formatted(file.location());
    return check.of(file).orElseThrow(() -> new IllegalArgumentException(whole));
  }

  private void addLostOffsets(int partition, OffsetCoverage coverage, List<IndexedFile> files) {
    List<IndexedFile> damaged =
        files.stream().filter(file -> file.partitions().contains(partition)).toList();
    if (damaged.isEmpty()) {
      return;
    }
    try {
      TimestampScan times = new TimestampScan(table.iceberg());
      lostOffsets.add(new LostOffsets(partition, coverage, damaged, others(), times));
    } catch (UnreadableFileException e) {
      throw new IllegalStateException(
          "nothing was changed, because another file with offsets in that range is unreadable. If"
              + " it is damaged too, name it with a second --file",
          e);
    }
  }

  /** After a truncation, Kafka has other records at these offsets. */
  private void requireHealthyLog() {
    Set<Integer> partitions = lostOffsets.stream().map(LostOffsets::partition).collect(toSet());
    List<PartitionNotice> faults = CopyPlan.check(table, reader, partitions).faults();
    if (!faults.isEmpty()) {
      throw new IllegalStateException("nothing was changed, because " + faults.get(0));
    }
  }

  private List<Refilled> refill(List<DataFile> added) {
    RecordRowWriter rows =
        new RecordRowWriter(
            table.iceberg(),
            topic.settings().partitionBy(),
            topic.columns(),
            topic.settings().store(),
            context.registry());
    rows.prepare();
    List<Refilled> refilled = new ArrayList<>();
    for (LostOffsets lost : lostOffsets) {
      try (DataFileFanout files =
          new DataFileFanout(
              table.iceberg(), topic.settings().fileSize(), DataFileFanout.MAX_OPEN)) {
        KafkaRecopy refill = new KafkaRecopy(lost, rows, files, context.clock());
        PartitionLoss loss = lost.lossGiven(refill.run(table.topic(), reader));
        added.addAll(files.finish());
        refilled.add(new Refilled(lost, loss, refill.rowsEnd()));
      }
    }
    return refilled;
  }

  private boolean isStillValid(ArchiveProgress progress) {
    List<IndexedFile> others = others();
    return table.index().all().size() - others.size() == locations.size()
        && lostOffsets.stream().allMatch(lost -> lost.holdsFor(progress, others));
  }

  private Map<Integer, OffsetCoverage> withHoles(
      ArchiveProgress progress, List<Refilled> refilled) {
    Map<Integer, OffsetCoverage> partitions = new HashMap<>(progress.coverage());
    for (Refilled one : refilled) {
      int partition = one.lost.partition();
      OffsetCoverage coverage = requireNonNull(partitions.get(partition));
      // Otherwise, once the snapshots have expired, the last rows would seem to have vanished.
      long rowsEnd =
          one.lost.hadLastRow(coverage)
              ? Math.max(one.rowsEnd, provenRowsEnd(partition, coverage))
              : coverage.rowsEnd();
      coverage = coverage.advancedTo(coverage.end(), coverage.epoch(), rowsEnd);
      partitions.put(partition, coverage.withHoles(one.loss.holes()));
    }
    return partitions;
  }

  private long provenRowsEnd(int partition, OffsetCoverage coverage) {
    return others().stream()
        .filter(file -> file.partitions().isSingle() && file.partitions().contains(partition))
        .mapToLong(file -> file.offsets().max())
        .filter(last -> last < coverage.end())
        .map(last -> last + 1)
        .reduce(coverage.start(), Math::max);
  }

  private List<IndexedFile> others() {
    return table.index().all().stream()
        .filter(file -> !locations.contains(file.file().location()))
        .toList();
  }
}
