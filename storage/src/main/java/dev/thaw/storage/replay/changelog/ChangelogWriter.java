package dev.thaw.storage.replay.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.load.BadRows;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.write.DataFileFanout;
import dev.thaw.storage.table.write.RawRowBuilder;
import dev.thaw.storage.table.write.ValueStore;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.DataFile;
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
  private static final long MAX_COMMIT_MILLIS = Duration.ofMinutes(5).toMillis();
  private static final long NO_TIME = -1;

  private final ChangelogTable changelog;
  private final KeyIndex index;
  private final InstantSource clock;
  private final Map<Integer, OffsetCoverage> coverage;

  private ChangelogState committed;
  private RecordSpool spool = new RecordSpool();
  private long lastCommit;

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
    this.coverage = new HashMap<>(changelog.coverage());
    this.committed = changelog.state();
    this.lastCommit = clock.millis();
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
    append(partitionOf(key), timestamp, key, value, null);
  }

  void sendUnencodable(ByteBuffer key, String why, long timestamp) {
    cause = why;
    append(partitionOf(key), timestamp, key, null, UTF_8.encode(why));
  }

  void note(ByteBuffer key, KeyNote note) {
    Digest id = index.idOf(key);
    count(index.get(id), -1);
    count(note, 1);
    int partition = committed.notesPartition();
    index.stage(id, note, append(partition, NO_TIME, null, note.stored(key), null));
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

  /** A larger commit would lose more to a crash, and take more temporary space. */
  void commitIfFull() {
    if (spool.bytes() >= MAX_COMMIT_BYTES || clock.millis() - lastCommit > MAX_COMMIT_MILLIS) {
      commit();
    }
  }

  /** Throws {@link OvertakenException} if another replica came first. */
  void commit() {
    if (spool.bytes() > 0 || !state(committed.revision()).equals(committed)) {
      ChangelogState next = state(committed.revision() + 1);
      changelog.refresh();
      Instant begun = clock.instant();
      // A replica that has already lost writes no file.
      if (changelog.state().revision() != committed.revision()
          || !changelog.commit(next, Map.copyOf(coverage), writeFiles(begun), begun)) {
        throw new OvertakenException();
      }
      committed = next;
      OffsetCoverage notes = requireNonNull(coverage.get(next.notesPartition()));
      index.commitStaged(new Range(notes.start(), notes.end()));
      spool.close();
      spool = new RecordSpool();
    }
    lastCommit = clock.millis();
  }

  @Override
  public void close() {
    spool.close();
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
      @Nullable ByteBuffer why) {
    OffsetCoverage before = requireNonNull(coverage.get(partition));
    long offset = before.end();
    spool.add(new RecordSpool.Entry(partition, offset, timestamp, key, value, why));
    coverage.put(partition, before.advancedTo(offset + 1, OffsetCoverage.NO_EPOCH, offset + 1));
    return offset;
  }

  private List<DataFile> writeFiles(Instant now) {
    RawRowBuilder rows = new RawRowBuilder(changelog.iceberg(), ValueStore.BOTH);
    List<DataFile> written = new ArrayList<>();
    for (RecordSpool.Group group : spool.groups()) {
      try (DataFileFanout files =
          new DataFileFanout(changelog.iceberg(), FILE_SIZE, DataFileFanout.MAX_OPEN)) {
        group.forEach(entry -> rows.write(record(entry), now, files));
        written.addAll(files.finish());
      }
    }
    return written;
  }

  private static ConsumerRecord<ByteBuffer, ByteBuffer> record(RecordSpool.Entry entry) {
    Headers headers = new RecordHeaders();
    if (entry.cause() != null) {
      headers.add(UNENCODABLE_HEADER, Utils.toArray(entry.cause()));
    }
    return new ConsumerRecord<>(
        "",
        entry.partition(),
        entry.offset(),
        entry.timestamp(),
        TimestampType.CREATE_TIME,
        ConsumerRecord.NULL_SIZE,
        ConsumerRecord.NULL_SIZE,
        entry.key(),
        entry.value(),
        headers,
        Optional.empty());
  }
}
