package dev.thaw.storage.replay.changelog;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.DigestMap;
import dev.thaw.storage.table.digest.Digester;
import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.ObjLongConsumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;

/**
 * The latest {@link KeyNote} of each key that the source has, by the digest of the key's bytes. It
 * is a copy of the changelog's notes: it is read from them after a start, and then follows them.
 * The notes of a commit that has not landed are kept apart, so that losing a race costs nothing but
 * them. For one thread.
 */
final class KeyIndex {
  /** Somebody has deleted notes from the changelog. */
  static final class MissingNotesException extends RuntimeException {}

  private static final int ROWS = 0;
  private static final int SENT_HIGH = 1;
  private static final int SENT_LOW = 2;
  private static final int UNENCODABLE = 3;
  private static final int OFFSET = 4;
  private static final int FIELDS = 5;

  private final Digester digester = new Digester();
  private DigestMap committed = new DigestMap(FIELDS);
  private DigestMap staged = new DigestMap(FIELDS);

  /** The offsets of the notes that {@link #committed} has taken in. */
  private Range read = new Range(0, 0);

  Digest idOf(ByteBuffer key) {
    return digester.add(key).finish();
  }

  KeyNote get(Digest key) {
    long slot = staged.find(key);
    return slot != DigestMap.ABSENT ? note(staged, slot) : note(committed, committed.find(key));
  }

  void stage(Digest key, KeyNote note, long offset) {
    put(staged, key, note, offset);
  }

  /** Takes over the staged notes, after a commit that left the notes with these offsets. */
  void commitStaged(Range offsets) {
    staged.forEachSlot(
        slot -> take(staged.key(slot), note(staged, slot), staged.get(slot, OFFSET)));
    read = offsets;
    dropStaged();
  }

  void dropStaged() {
    staged.close();
    staged = new DigestMap(FIELDS);
  }

  /** Reads the notes that others have committed. */
  void catchUp(ChangelogTable changelog) {
    Range stored = offsets(changelog);
    if (stored.from() != read.from()) {
      forget(stored.from());
    }
    Range unread = new Range(read.to(), stored.to());
    try {
      forEachStored(
          changelog,
          unread,
          (note, offset) -> take(idOf(KeyNote.keyOf(note)), KeyNote.of(note), offset));
    } catch (MissingNotesException e) {
      forget(stored.from());
      throw e;
    }
    // After any other failure the same notes are taken again, in order, which does no harm.
    read = stored;
  }

  /** Passes on the bytes and the committed note of each key. The action may stage and commit. */
  void forEachKey(ChangelogTable changelog, BiConsumer<ByteBuffer, KeyNote> action) {
    forEachStored(
        changelog,
        read,
        (note, offset) -> {
          ByteBuffer key = KeyNote.keyOf(note);
          long slot = committed.find(idOf(key));
          if (slot != DigestMap.ABSENT && committed.get(slot, OFFSET) == offset) {
            action.accept(key, KeyNote.of(note));
          }
        });
  }

  /** Starts again, with the notes from this offset. */
  void forget(long offset) {
    committed.close();
    committed = new DigestMap(FIELDS);
    read = new Range(offset, offset);
  }

  static Range offsets(ChangelogTable changelog) {
    OffsetCoverage notes =
        requireNonNull(changelog.coverage().get(changelog.state().notesPartition()));
    return new Range(notes.start(), notes.end());
  }

  private static void forEachStored(
      ChangelogTable changelog, Range offsets, ObjLongConsumer<ByteBuffer> action) {
    if (offsets.isEmpty()) {
      return;
    }
    TableLayout layout = ThawLayout.bind(changelog.iceberg());
    Schema columns =
        TypeUtil.select(changelog.iceberg().schema(), Set.of(layout.offset(), layout.value()));
    FieldAccessor offset = FieldAccessor.of(columns, layout.offset());
    FieldAccessor value = FieldAccessor.of(columns, layout.value());
    GenericReader reader = new GenericReader(changelog.iceberg());
    AtomicLong found = new AtomicLong();
    for (IndexedFile file : changelog.files(changelog.state().notesPartition())) {
      if (file.mayHold(offsets.from(), offsets.to())) {
        reader.read(
            file,
            columns,
            row -> {
              if (offsets.contains(offset.number(row))
                  && value.get(row) instanceof ByteBuffer note) {
                found.incrementAndGet();
                action.accept(note, offset.number(row));
              }
            });
      }
    }
    if (found.get() != offsets.size()) {
      throw new MissingNotesException();
    }
  }

  private void take(Digest key, KeyNote note, long offset) {
    if (note.rows() > 0) {
      put(committed, key, note, offset);
    } else {
      committed.remove(committed.add(key));
    }
  }

  private static void put(DigestMap map, Digest key, KeyNote note, long offset) {
    long slot = map.add(key);
    map.set(slot, ROWS, note.rows());
    map.set(slot, SENT_HIGH, note.sent().high());
    map.set(slot, SENT_LOW, note.sent().low());
    map.set(slot, UNENCODABLE, note.isUnencodable() ? 1 : 0);
    map.set(slot, OFFSET, offset);
  }

  private static KeyNote note(DigestMap map, long slot) {
    return slot == DigestMap.ABSENT
        ? KeyNote.GONE
        : new KeyNote(
            map.get(slot, ROWS),
            new Digest(map.get(slot, SENT_HIGH), map.get(slot, SENT_LOW)),
            map.get(slot, UNENCODABLE) != 0);
  }
}
