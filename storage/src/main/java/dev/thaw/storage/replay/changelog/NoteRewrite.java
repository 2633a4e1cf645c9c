package dev.thaw.storage.replay.changelog;

import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;

/** Replaces all of a changelog's notes by new ones, in one commit. */
record NoteRewrite(ChangelogTable changelog, KeyIndex index, InstantSource clock) {
  /** A removed key's bytes stay in the notes for at most this long. */
  private static final Duration MAX_AGE = Duration.ofDays(1);

  private static final long MIN_OUTDATED = 10_000;

  /** Waiting until half are outdated keeps the cost in proportion to the changes. */
  static boolean isDue(ChangelogTable changelog, Instant now) {
    ChangelogState state = changelog.state();
    long outdated = KeyIndex.offsets(changelog).size() - state.keys();
    return outdated > Math.max(MIN_OUTDATED, state.keys())
        || (outdated > 0 && now.toEpochMilli() - state.notesSince() > MAX_AGE.toMillis());
  }

  /** Keeps the latest note of each key that the source still has. */
  void keepLatest() {
    index.catchUp(changelog);
    try (ChangelogWriter writer = new ChangelogWriter(changelog, index, clock)) {
      writer.beginNotesAnew();
      index.forEachKey(changelog, writer::note);
      writer.commit();
    }
  }

  /**
   * Notes each key whose last record has a value, with a digest that no row has. The next
   * comparison then sends every row, and a tombstone for each of those keys that is gone.
   */
  void guessFromRecords() {
    TableLayout layout = ThawLayout.bind(changelog.iceberg());
    Schema columns =
        TypeUtil.select(changelog.iceberg().schema(), Set.of(layout.key(), layout.value()));
    FieldAccessor keys = FieldAccessor.of(columns, layout.key());
    FieldAccessor values = FieldAccessor.of(columns, layout.value());
    GenericReader reader = new GenericReader(changelog.iceberg());
    ChangelogState state = changelog.state();
    try (ChangelogWriter writer = new ChangelogWriter(changelog, index, clock)) {
      writer.leave(state.shape());
      writer.forgetKeys();
      writer.beginNotesAnew();
      for (int partition = 0; partition < state.partitions(); partition++) {
        for (IndexedFile file : changelog.files(partition)) {
          reader.read(
              file,
              columns,
              row -> {
                if (keys.get(row) instanceof ByteBuffer key) {
                  writer.note(key, values.get(row) == null ? KeyNote.GONE : KeyNote.UNKNOWN_ROW);
                }
              });
        }
      }
      writer.commit();
    }
  }
}
