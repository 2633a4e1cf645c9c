package dev.thaw.storage.replay.changelog;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.codec.encode.RebuildException;
import dev.thaw.storage.replay.changelog.ChangelogState.Position;
import dev.thaw.storage.replay.changelog.KeyTally.Mark;
import dev.thaw.storage.table.diff.FileDifference;
import dev.thaw.storage.table.diff.SnapshotComparer;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.DigestMap;
import dev.thaw.storage.table.index.IndexedFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/**
 * Takes a changelog from what it has sent to one state of the source, with at most one record for
 * each key. It is used once.
 *
 * <p>A first pass keeps only digests, in a {@link KeyTally}, and decides what each key needs. A
 * second pass reads again the files that have the rows to send. So no more than one commit's
 * records are held anywhere, and a rewrite that changes nothing has no second pass.
 *
 * <p>Of a key's several rows, the one that was added last is sent. That row then stays until
 * another is added or it is removed, since a compaction gives all rows one sequence number.
 */
final class StateComparison implements AutoCloseable {
  private static final Digest NO_KEY = new Digest(0, 0);

  // These are the fields of a removed row.
  private static final int COUNT = 0;
  private static final int KEY_HIGH = 1;
  private static final int KEY_LOW = 2;
  private static final int FILE = 3;

  /** Lists files, in the same order every time. */
  private interface FileList extends Consumer<Consumer<IndexedFile>> {}

  private interface RowSink {
    void accept(IndexedFile file, int number, Record row);
  }

  /** A file list whose files have the numbers from {@code first}. */
  private record NumberedFiles(FileList files, int first) {}

  private final Table source;
  private final KeyedRows rows;
  private final SnapshotComparer snapshots;
  private final KeyIndex index;
  private final ChangelogWriter writer;
  private final Position target;

  private final KeyTally tally = new KeyTally();
  private final List<NumberedFiles> filesRead = new ArrayList<>();
  private final BitSet filesDue = new BitSet();
  private int fileCount;
  private long keyless;
  private long keysStillThere;
  private boolean needsSearch;
  private boolean contradictsNotes;

  /** Whether all rows were counted, and not only those that a commit touched. */
  private boolean isWhole;

  StateComparison(
      Table source,
      KeyedRows rows,
      SnapshotComparer snapshots,
      KeyIndex index,
      ChangelogWriter writer,
      Position target) {
    this.source = source;
    this.rows = rows;
    this.snapshots = snapshots;
    this.index = index;
    this.writer = writer;
    this.target = target;
  }

  /**
   * Reads only the files that differ from the snapshot which was last sent. Returns false, having
   * written nothing, if their rows contradict the notes.
   */
  boolean compareSince(@Nullable Snapshot sent) {
    keyless = writer.keyless();
    tallyDifference(snapshots.compare(source, sent, source.snapshot(target.snapshot())));
    tally.forEach(this::checkForSearch);
    if (needsSearch && !contradictsNotes) {
      searchOtherRows();
    }
    tally.forEach(this::decide);
    if (contradictsNotes) {
      return false;
    }
    writer.leave(rows.shape());
    sendDue();
    return true;
  }

  /** Reads the whole table, and needs no earlier snapshot. The writer must have committed. */
  void compareWithNotes(ChangelogTable changelog) {
    isWhole = true;
    readAll(this::forEachTargetFile, this::tallyAdded);
    tally.forEach(this::decide);
    writer.leave(rows.shape());
    if (keysStillThere < writer.keys()) {
      index.forEachKey(
          changelog,
          (key, note) -> {
            if (tally.find(index.idOf(key)) == null) {
              sendTombstone(key);
              writer.commitIfFull();
            }
          });
    }
    sendDue();
  }

  @Override
  public void close() {
    tally.close();
  }

  /** A row that is both removed and added has only moved. */
  private void tallyDifference(FileDifference difference) {
    try (DigestMap removed = new DigestMap(4)) {
      readAll(
          difference.before()::forEach,
          (file, number, row) -> {
            long slot = removed.add(rows.digest(row));
            ByteBuffer key = rows.key(row);
            Digest id = key == null ? NO_KEY : index.idOf(key);
            removed.set(slot, COUNT, removed.get(slot, COUNT) + 1);
            removed.set(slot, KEY_HIGH, id.high());
            removed.set(slot, KEY_LOW, id.low());
            removed.set(slot, FILE, number);
          });
      readAll(
          difference.after()::forEach,
          (file, number, row) -> {
            long slot = removed.size() == 0 ? DigestMap.ABSENT : removed.find(rows.digest(row));
            if (slot != DigestMap.ABSENT && removed.get(slot, COUNT) > 0) {
              removed.set(slot, COUNT, removed.get(slot, COUNT) - 1);
            } else {
              tallyAdded(file, number, row);
            }
          });
      removed.forEachSlot(slot -> tallyRemoved(removed, slot));
    }
  }

  private void tallyAdded(IndexedFile file, int number, Record row) {
    ByteBuffer key = rows.key(row);
    if (key == null) {
      keyless++;
      return;
    }
    KeyTally.Entry entry = tally.add(index.idOf(key), number);
    entry.addRows(1);
    offer(entry, file, number, row);
  }

  private void tallyRemoved(DigestMap removed, long slot) {
    long count = removed.get(slot, COUNT);
    Digest key = new Digest(removed.get(slot, KEY_HIGH), removed.get(slot, KEY_LOW));
    if (key.equals(NO_KEY)) {
      keyless -= count;
    } else if (count > 0) {
      KeyTally.Entry entry = tally.add(key, (int) removed.get(slot, FILE));
      entry.addRows(-count);
      KeyNote note = index.get(key);
      if (removed.key(slot).equals(note.sent())) {
        entry.set(Mark.LOST_SENT_ROW, true);
      } else if (note.rows() <= 1) {
        contradictsNotes = true;
      }
    }
  }

  private void offer(KeyTally.Entry entry, IndexedFile file, int number, Record row) {
    Digest digest = rows.digest(row);
    entry.offer(digest, requireNonNullElse(file.file().dataSequenceNumber(), 0L), number);
    if (digest.equals(index.get(entry.key()).sent())) {
      entry.set(Mark.HAS_SENT_ROW, true);
    }
  }

  private void checkForSearch(KeyTally.Entry entry) {
    if (rowsOf(entry) > 0 && entry.newest() == null && entry.is(Mark.LOST_SENT_ROW)) {
      entry.set(Mark.NEEDS_SEARCH, true);
      needsSearch = true;
    }
  }

  /** A duplicate may be in any file, so only a table that has them pays for this. */
  private void searchOtherRows() {
    readAll(
        this::forEachTargetFile,
        (file, number, row) -> {
          KeyTally.Entry entry = entryOf(rows.key(row));
          if (entry != null && entry.is(Mark.NEEDS_SEARCH)) {
            offer(entry, file, number, row);
          }
        });
  }

  /** Leaves an offer only where its row is to be sent. */
  private void decide(KeyTally.Entry entry) {
    KeyNote note = index.get(entry.key());
    long count = rowsOf(entry);
    Digest newest = entry.newest();
    keysStillThere += note.rows() > 0 ? 1 : 0;
    contradictsNotes |= count < 0 || (newest == null && entry.is(Mark.NEEDS_SEARCH));
    boolean sawAllRows = isWhole || entry.is(Mark.NEEDS_SEARCH);
    boolean keepsRow =
        note.sent().equals(newest)
            || (sawAllRows && entry.is(Mark.HAS_SENT_ROW) && count <= note.rows());
    // The value's schema may have changed since the row was last tried.
    if (keepsRow && !(isWhole && note.isUnencodable())) {
      entry.dropOffers();
    }
    if (entry.newest() != null || count != note.rows()) {
      entry.set(Mark.DUE, true);
      filesDue.set(entry.file());
    }
  }

  private long rowsOf(KeyTally.Entry entry) {
    return isWhole ? entry.rows() : index.get(entry.key()).rows() + entry.rows();
  }

  private void sendDue() {
    if (!filesDue.isEmpty()) {
      for (NumberedFiles list : filesRead) {
        forEachFile(
            list,
            (file, number) -> {
              if (filesDue.get(number)) {
                rows.read(source, file, row -> sendIfDue(number, row));
              }
            });
      }
    }
    writer.reach(target, keyless);
  }

  private void sendIfDue(int file, Record row) {
    ByteBuffer key = rows.key(row);
    KeyTally.Entry entry = entryOf(key);
    if (key != null && entry != null && entry.is(Mark.DUE) && entry.file() == file) {
      Digest newest = entry.newest();
      if (newest == null || newest.equals(rows.digest(row))) {
        entry.set(Mark.DUE, false);
        long count = rowsOf(entry);
        if (count == 0) {
          sendTombstone(key);
        } else if (newest == null) {
          writer.note(key, index.get(entry.key()).withRows(count));
        } else {
          sendRow(key, row, new KeyNote(count, newest, false), index.get(entry.key()));
        }
      }
    }
    writer.commitIfFull();
  }

  private void sendTombstone(ByteBuffer key) {
    writer.send(key, null, target.time());
    writer.note(key, KeyNote.GONE);
  }

  /** If the row cannot be encoded, a tombstone keeps its key's older row from looking current. */
  private void sendRow(ByteBuffer key, Record row, KeyNote note, KeyNote last) {
    long timestamp = rows.timestamp(row, target.time());
    ByteBuffer value;
    try {
      value = rows.value(row);
    } catch (RebuildException e) {
      KeyNote failed = new KeyNote(note.rows(), note.sent(), true);
      if (!last.isUnencodable()) {
        writer.sendUnencodable(key, String.valueOf(e.getMessage()), timestamp);
      }
      if (!failed.equals(last)) {
        writer.note(key, failed);
      }
      return;
    }
    writer.send(key, value, timestamp);
    writer.note(key, note);
  }

  private KeyTally.@Nullable Entry entryOf(@Nullable ByteBuffer key) {
    return key == null ? null : tally.find(index.idOf(key));
  }

  private void forEachTargetFile(Consumer<IndexedFile> action) {
    snapshots.forEachFile(source, source.snapshot(target.snapshot()), action);
  }

  private void readAll(FileList files, RowSink sink) {
    NumberedFiles list = new NumberedFiles(files, fileCount);
    filesRead.add(list);
    forEachFile(
        list,
        (file, number) -> {
          fileCount++;
          rows.read(source, file, row -> sink.accept(file, number, row));
        });
  }

  private static void forEachFile(NumberedFiles list, ObjIntConsumer<IndexedFile> action) {
    AtomicInteger next = new AtomicInteger(list.first);
    list.files.accept(file -> action.accept(file, next.getAndIncrement()));
  }
}
