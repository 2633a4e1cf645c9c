package dev.thaw.storage.replay.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.load.BadRows;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.write.DataFileFanout;
import dev.thaw.storage.table.write.RawRowBuilder;
import dev.thaw.storage.table.write.ValueStore;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Gives records and notes their offsets, writes them into files, and commits those with the state
 * that they lead to. A key's record and its note are always in the same commit, so after any commit
 * the notes say exactly what has been sent. Nothing counts until it is committed, and closing drops
 * the rest. For one thread.
 */
final class ChangelogWriter implements AutoCloseable {
  /** Another replica has committed since this writer began. */
  static final class OvertakenException extends RuntimeException {}

  static final long FILE_SIZE = 128 << 20;

  /** Marks a tombstone that stands for a row which cannot be encoded. Its value is the cause. */
  private static final String UNENCODABLE_HEADER = "thaw.unencodable";

  private static final long MAX_COMMIT_BYTES = 256 << 20;
  private static final int MAX_COMMIT_FILES = 5000;
  private static final long MAX_COMMIT_MILLIS =
      MaintenanceSettings.DEFAULTS.maxStepTime().toMillis();
  private static final int ROWS_PER_CHECK = 1024;
  private static final long NO_TIME = -1;

  private final ChangelogTable changelog;
  private final KeyIndex index;
  private final InstantSource clock;
  private final RawRowBuilder rows;
  private final Map<Integer, OffsetCoverage> coverage;

  private ChangelogState committed;
  private DataFileFanout files;
  private Instant begun;
  private long uncheckedRows;
  private boolean hasRows;

  // These make up the next state.
  private ChangelogState.Shape shape;
  private ChangelogState.Position position;
  private long keys;
  private long duplicateKeys;
  private long keyless;
  private long unencodable;
  private String cause;
  private long notesSince;

  ChangelogWriter(ChangelogTable changelog, KeyIndex index, InstantSource clock) {
    this.changelog = changelog;
    this.index = index;
    this.clock = clock;
    this.rows = new RawRowBuilder(changelog.iceberg(), ValueStore.BOTH);
    this.coverage = new HashMap<>(changelog.coverage());
    this.committed = changelog.state();
    this.files = newFiles();
    this.begun = clock.instant();
    this.shape = committed.shape();
    this.position = committed.position();
    this.keys = committed.keys();
    this.duplicateKeys = committed.badRows().duplicateKeys();
    this.keyless = committed.badRows().keyless();
    this.unencodable = committed.badRows().unencodable();
    this.cause = committed.badRows().cause();
    this.notesSince = committed.notesSince();
  }

  ChangelogState.Position position() {
    return position;
  }

  long keys() {
    return keys;
  }

  long keyless() {
    return keyless;
  }

  /** From here until {@link #reach}, what has been sent is no snapshot's rows. */
  void leave(ChangelogState.Shape newShape) {
    shape = newShape;
    position = position.unknown();
  }

  void reach(ChangelogState.Position reached, long keylessRows) {
    position = reached;
    keyless = keylessRows;
  }

  /** Adds a record, which is a tombstone if it has no value. Its note must follow. */
  void send(ByteBuffer key, @Nullable ByteBuffer value, long timestamp) {
    append(partitionOf(key), timestamp, key, value, new RecordHeaders());
  }

  void sendUnencodable(ByteBuffer key, String why, long timestamp) {
    cause = why;
    Headers headers = new RecordHeaders().add(UNENCODABLE_HEADER, why.getBytes(UTF_8));
    append(partitionOf(key), timestamp, key, null, headers);
  }

  void note(ByteBuffer key, KeyNote note) {
    Digest id = index.idOf(key);
    count(index.get(id), -1);
    count(note, 1);
    int partition = committed.notesPartition();
    index.stage(id, note, append(partition, NO_TIME, null, note.stored(key), new RecordHeaders()));
  }

  /** Drops all the notes so far with the next commit. Those that follow must replace them. */
  void beginNotesAnew() {
    coverage.compute(
        committed.notesPartition(),
        (partition, notes) -> requireNonNull(notes).withoutOffsetsBelow(notes.end()));
    notesSince = clock.millis();
  }

  /** Sets the counts to those of no notes at all. */
  void forgetKeys() {
    index.forget(0);
    keys = 0;
    duplicateKeys = 0;
    unencodable = 0;
  }

  /** A larger commit would lose more to a crash, and clean-up removes files that wait too long. */
  void commitIfFull() {
    if (uncheckedRows >= ROWS_PER_CHECK) {
      uncheckedRows = 0;
      if (files.bytes() >= MAX_COMMIT_BYTES || files.count() >= MAX_COMMIT_FILES) {
        commit();
      }
    }
    if (clock.millis() - begun.toEpochMilli() > MAX_COMMIT_MILLIS) {
      commit();
    }
  }

  /** Throws {@link OvertakenException} if another replica came first. */
  void commit() {
    if (hasRows || !state(committed.revision()).equals(committed)) {
      ChangelogState next = state(committed.revision() + 1);
      // Only files can be too old to commit.
      if (!changelog.commit(
          next, Map.copyOf(coverage), files.finish(), hasRows ? begun : Instant.MAX)) {
        throw new OvertakenException();
      }
      committed = next;
      OffsetCoverage notes = requireNonNull(coverage.get(next.notesPartition()));
      index.commitStaged(new Range(notes.start(), notes.end()));
      files = newFiles();
      hasRows = false;
    }
    begun = clock.instant();
  }

  @Override
  public void close() {
    files.close();
    index.dropStaged();
  }

  private ChangelogState state(long revision) {
    return new ChangelogState(
        revision,
        committed.partitions(),
        committed.settings(),
        shape,
        position,
        keys,
        new BadRows(duplicateKeys, keyless, unencodable, unencodable > 0 ? cause : ""),
        notesSince);
  }

  private void count(KeyNote note, int sign) {
    keys += note.rows() > 0 ? sign : 0;
    duplicateKeys += note.rows() > 1 ? sign : 0;
    unencodable += note.isUnencodable() ? sign : 0;
  }

  private int partitionOf(ByteBuffer key) {
    return Utils.toPositive(Utils.murmur2(Utils.toArray(key))) % committed.partitions();
  }

  private long append(
      int partition,
      long timestamp,
      @Nullable ByteBuffer key,
      @Nullable ByteBuffer value,
      Headers headers) {
    if (!hasRows) {
      hasRows = true;
      begun = clock.instant();
    }
    OffsetCoverage before = requireNonNull(coverage.get(partition));
    long offset = before.end();
    rows.write(
        new ConsumerRecord<>(
            "",
            partition,
            offset,
            timestamp,
            TimestampType.CREATE_TIME,
            ConsumerRecord.NULL_SIZE,
            ConsumerRecord.NULL_SIZE,
            key,
            value,
            headers,
            Optional.empty()),
        begun,
        files);
    coverage.put(partition, before.advancedTo(offset + 1, OffsetCoverage.NO_EPOCH, offset + 1));
    uncheckedRows++;
    return offset;
  }

  private DataFileFanout newFiles() {
    return new DataFileFanout(changelog.iceberg(), FILE_SIZE, DataFileFanout.MAX_OPEN);
  }
}
