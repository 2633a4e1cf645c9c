package dev.thaw.storage.damage;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.archive.ArchivedTopic;
import dev.thaw.storage.archive.Archiver;
import dev.thaw.storage.archive.Plan;
import dev.thaw.storage.commit.ArchiveTable;
import dev.thaw.storage.commit.Change;
import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.generic.RowTimes;
import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.progress.Coverage;
import dev.thaw.storage.progress.Progress;
import dev.thaw.storage.topic.Notice;
import dev.thaw.storage.topic.TopicReader;
import dev.thaw.storage.write.RecordRows;
import dev.thaw.storage.write.RowFiles;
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
public final class WriteOff {
  /** {@code rowsEnd} is one past the last row that was copied again, or 0. */
  private record Refilled(Vacancy vacancy, Loss loss, long rowsEnd) {}

  private final Archiver archiver;
  private final ArchivedTopic topic;
  private final TopicReader reader;
  private final ArchiveTable table;
  private final Set<String> locations;
  private final List<Damage> damage;
  private final List<Vacancy> vacancies = new ArrayList<>();

  /** Examines the files, and throws unless each is in the table and damaged. */
  public WriteOff(Archiver archiver, ArchivedTopic topic, TopicReader reader, List<String> named) {
    this.archiver = archiver;
    this.topic = topic;
    this.reader = reader;
    this.table = archiver.open(topic.name(), topic.table());
    Progress progress = table.refresh();
    List<IndexedFile> files = named.stream().map(this::find).distinct().toList();
    this.locations = files.stream().map(file -> file.file().location()).collect(toSet());
    Examination examination = new Examination(table.iceberg(), others());
    this.damage = files.stream().map(file -> requireDamage(examination, file.file())).toList();
    new TreeMap<>(progress.partitions())
        .forEach((partition, coverage) -> addVacancy(partition, coverage, files));
    requireSoundLog();
  }

  public List<Damage> damage() {
    return damage;
  }

  /** Whether Kafka may have cleaned away records that the files had. */
  public boolean isCompacted() {
    return table.topic().cleanupPolicy().compacts();
  }

  /** What a commit would do, if Kafka drops nothing more. */
  public List<Loss> preview() {
    long[] logStarts = table.topic().logStarts();
    return vacancies.stream()
        .map(vacancy -> vacancy.lossGiven(vacancy.from(logStarts[vacancy.partition()])))
        .toList();
  }

  /**
   * The files go, the copies come and the holes are recorded in one snapshot. So the table never
   * vouches for an offset that only Kafka has, and trimming needs no rule of its own.
   */
  public List<Loss> commit() {
    Instant begun = archiver.clock().instant();
    List<DataFile> added = new ArrayList<>();
    List<Refilled> refilled = refill(added);
    requireSoundLog();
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
                    ? Optional.of(new Change(withHoles(progress, refilled), added, begun, update))
                    : Optional.empty());
    if (!committed) {
      throw new IllegalStateException(
          "nothing was changed, because another commit has changed these offsets of table %s. Run the command again"
              .formatted(topic.table()));
    }
    return refilled.stream().map(Refilled::loss).toList();
  }

  /** By its location, or by the end of that: a path without its scheme, or the file's name. */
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

  private static Damage requireDamage(Examination examination, DataFile file) {
    return examination
        .of(file)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "nothing was changed, because %s reads whole".formatted(file.location())));
  }

  private void addVacancy(int partition, Coverage coverage, List<IndexedFile> files) {
    List<IndexedFile> damaged =
        files.stream().filter(file -> file.partitions().contains(partition)).toList();
    if (damaged.isEmpty()) {
      return;
    }
    try {
      vacancies.add(
          new Vacancy(partition, coverage, damaged, others(), new RowTimes(table.iceberg())));
    } catch (UnreadableFileException e) {
      throw new IllegalStateException(
          "nothing was changed, because another file with offsets in that range is unreadable. If"
              + " it is damaged too, name it with a second --file",
          e);
    }
  }

  /** After a truncation, Kafka has other records at these offsets. */
  private void requireSoundLog() {
    List<Notice> faults =
        Plan.check(table, reader, vacancies.stream().map(Vacancy::partition).collect(toSet()))
            .faults();
    if (!faults.isEmpty()) {
      throw new IllegalStateException("nothing was changed, because " + faults.get(0));
    }
  }

  private List<Refilled> refill(List<DataFile> added) {
    RecordRows rows =
        new RecordRows(
            table.iceberg(), topic.settings().partitionBy(), topic.columns(), archiver.registry());
    rows.prepare();
    List<Refilled> refilled = new ArrayList<>();
    for (Vacancy vacancy : vacancies) {
      try (RowFiles files =
          new RowFiles(table.iceberg(), topic.settings().fileSize(), RowFiles.MAX_OPEN)) {
        Refill refill = new Refill(vacancy, rows, files, archiver.clock());
        Loss loss = vacancy.lossGiven(refill.run(table.topic(), reader));
        added.addAll(files.finish());
        refilled.add(new Refilled(vacancy, loss, refill.rowsEnd()));
      }
    }
    return refilled;
  }

  private boolean isStillValid(Progress progress) {
    List<IndexedFile> others = others();
    return table.index().all().size() - others.size() == locations.size()
        && vacancies.stream()
            .allMatch(
                vacancy ->
                    progress
                        .of(vacancy.partition())
                        .filter(coverage -> vacancy.holdsFor(coverage, others))
                        .isPresent());
  }

  private Map<Integer, Coverage> withHoles(Progress progress, List<Refilled> refilled) {
    Map<Integer, Coverage> partitions = new HashMap<>(progress.partitions());
    for (Refilled one : refilled) {
      int partition = one.vacancy.partition();
      Coverage coverage = requireNonNull(partitions.get(partition));
      // Or once the history has expired, the last rows would seem to have vanished unexplained.
      long rowsEnd =
          one.vacancy.hadLastRow(coverage)
              ? Math.max(one.rowsEnd, provenRowsEnd(partition, coverage))
              : coverage.rowsEnd();
      partitions.put(
          partition,
          coverage
              .advancedTo(coverage.end(), coverage.epoch(), rowsEnd)
              .withHoles(one.loss.holes()));
    }
    return partitions;
  }

  private long provenRowsEnd(int partition, Coverage coverage) {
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
