package dev.thaw.storage.replay.changelog;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.replay.changelog.ChangelogState.Position;
import dev.thaw.storage.table.diff.SnapshotComparer;
import java.time.InstantSource;
import java.util.List;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings one changelog up to its source, commit by commit where the snapshots are still there, and
 * by comparing the whole table with the notes where they are not. For one thread.
 */
final class ChangelogUpdater {
  private static final Logger LOG = LoggerFactory.getLogger(ChangelogUpdater.class);

  private final SnapshotComparer snapshots = new SnapshotComparer();
  private final KeyIndex index = new KeyIndex();
  private final InstantSource clock;

  /** Unencodable rows are tried once with each encoding, since replicas may differ in theirs. */
  private @Nullable KeyedRows triedWith;

  ChangelogUpdater(InstantSource clock) {
    this.clock = clock;
  }

  /** Throws {@link ChangelogWriter.OvertakenException} if another replica commits meanwhile. */
  void update(ChangelogTable changelog, SourceHistory source, KeyedRows rows) {
    try {
      follow(changelog, source, rows);
      if (NoteRewrite.isDue(changelog, clock.instant())) {
        new NoteRewrite(changelog, index, clock).keepLatest();
      }
    } catch (KeyIndex.MissingNotesException e) {
      LOG.warn(
          "Rows were deleted from partition {} of {}, which has Thaw's notes. Every key is sent"
              + " again",
          changelog.state().notesPartition(),
          changelog.iceberg().name());
      new NoteRewrite(changelog, index, clock).guessFromRecords();
      follow(changelog, source, rows);
    }
  }

  private void follow(ChangelogTable changelog, SourceHistory source, KeyedRows rows) {
    ChangelogState state = changelog.state();
    Position sent = state.position();
    boolean retries =
        state.badRows().unencodable() > 0
            && state.shape().valueSchemaId() != rows.shape().valueSchemaId()
            && rows != triedWith;
    boolean startsOver =
        retries
            || sent.snapshot() == Position.UNKNOWN
            || !SchemaChanges.keepsRows(state.shape(), rows.shape());
    List<Position> states = startsOver ? List.of(source.current(sent)) : source.after(sent);
    if (states.isEmpty()) {
      return;
    }
    index.catchUp(changelog);
    try (ChangelogWriter writer = new ChangelogWriter(changelog, index, clock)) {
      Steps steps = new Steps(changelog, source.table(), rows, writer);
      for (Position next : states) {
        try {
          steps.advance(next, startsOver);
        } catch (RuntimeException e) {
          if (startsOver || !ErrorCauses.isA(NotFoundException.class, e)) {
            throw e;
          }
          // An earlier snapshot may be in the table's metadata, and yet have lost its files.
          steps.advance(source.current(next), true);
          break;
        }
        writer.commitIfFull();
      }
      writer.commit();
    }
    if (startsOver) {
      triedWith = rows;
    }
  }

  /** The comparisons of one update. */
  private final class Steps {
    private final ChangelogTable changelog;
    private final Table source;
    private final KeyedRows rows;
    private final ChangelogWriter writer;

    Steps(ChangelogTable changelog, Table source, KeyedRows rows, ChangelogWriter writer) {
      this.changelog = changelog;
      this.source = source;
      this.rows = rows;
      this.writer = writer;
    }

    void advance(Position next, boolean readsAll) {
      long id = writer.position().snapshot();
      Snapshot sent = source.snapshot(id);
      if (!readsAll && (sent != null || id == Position.EMPTY)) {
        try (StateComparison comparison = comparison(next)) {
          if (comparison.compareSince(sent)) {
            return;
          }
        }
      }
      writer.commit();
      LOG.info(
          "Comparing all of {} with what {} has sent", source.name(), changelog.iceberg().name());
      try (StateComparison comparison = comparison(next)) {
        comparison.compareWithNotes(changelog);
      }
    }

    private StateComparison comparison(Position next) {
      return new StateComparison(source, rows, snapshots, index, writer, next);
    }
  }
}
