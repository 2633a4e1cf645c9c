package dev.thaw.storage.replay.changelog;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.storage.archive.commit.StaleFilesException;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.changelog.ChangelogState.Position;
import dev.thaw.storage.replay.load.ArchiveContentsReader;
import dev.thaw.storage.replay.load.BadRows;
import dev.thaw.storage.replay.load.ContentsReader;
import dev.thaw.storage.replay.load.ReplayFidelity;
import dev.thaw.storage.replay.load.TopicContents;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.parquet.ParquetResources;
import dev.thaw.storage.table.plan.TablePlanner;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Works out the contents of a topic with {@code changes}. It has the {@link ChangelogUpdater} write
 * the source's new changes into the topic's {@link ChangelogTable}, and starts again from that
 * table if another replica commits first. It serves only what is committed there, as an archive, so
 * all replicas agree on every offset, whatever becomes of the source's snapshots. It blocks, and
 * only the table's running load calls it.
 *
 * <p>The changelog has the name of the topic's ledger. A topic therefore has one or the other, and
 * no change of config, on any replica or in any release, can give its offsets a second meaning.
 */
public final class ChangelogReader implements ContentsReader {
  private static final Logger LOG = LoggerFactory.getLogger(ChangelogReader.class);
  private static final int MAX_ROUNDS = 20;

  /**
   * What all changelogs of a process share.
   *
   * @param upkeep runs their maintenance. Without it nothing is written, and a topic is read as its
   *     changelog has it.
   */
  public record Resources(
      PayloadEncoders encoders,
      ParquetResources reads,
      Optional<Executor> upkeep,
      InstantSource clock) {}

  private final ChangelogContract contract;
  private final Resources resources;
  private final TableIdentifier id;
  private final ArchiveContentsReader archive;
  private final ChangelogUpdater updater;
  private final Optional<ChangelogUpkeep> upkeep;

  private @Nullable ChangelogTable changelog;
  private @Nullable KeyedRows rows;
  private @Nullable TableMetadata served;
  private long revision;
  private BadRows reported = BadRows.NONE;

  public ChangelogReader(TableBinding source, Resources resources, TablePlanner planner) {
    this.contract = new ChangelogContract(source);
    this.resources = resources;
    this.id = contract.changelog();
    this.archive =
        new ArchiveContentsReader(TableBinding.of(source.topic(), id), resources.encoders, planner);
    this.updater = new ChangelogUpdater(resources.clock);
    this.upkeep =
        resources.upkeep.map(threads -> new ChangelogUpkeep(id, threads, resources.clock));
  }

  /** Wraps the reader of a topic without {@code changes}, to say so if it once had them. */
  public static ContentsReader explainingRemoval(TableBinding source, ContentsReader reader) {
    ChangelogContract contract = new ChangelogContract(source);
    return (catalog, table) -> {
      try {
        return reader.read(catalog, table);
      } catch (UnusableTableException e) {
        boolean hadChanges =
            load(catalog, contract.changelog()).filter(ChangelogTable::isOne).isPresent();
        throw hadChanges ? contract.refusal("`changes`") : e;
      }
    };
  }

  @Override
  public TopicContents read(Catalog catalog, Table source) {
    served = null;
    SourceHistory history = new SourceHistory(source, contract.topic().asOf());
    for (int round = 0; round < MAX_ROUNDS; round++) {
      ChangelogTable current = open(catalog, source);
      // The source is read after the changelog, so it is at least as new as what has been sent.
      source.refresh();
      ChangelogState state = current.state();
      contract.check(state, source);
      if (rows == null || !rows.fits(source, contract.schema(source), state.shape())) {
        rows = new KeyedRows(contract, resources.encoders, source, Optional.of(state.shape()));
      }
      try {
        if (upkeep.isPresent()) {
          updater.update(current, history, rows);
        }
        return contents(catalog, current, history, rows);
      } catch (ChangelogWriter.OvertakenException | StaleFilesException e) {
        LOG.debug("Another replica has committed to {} first", id, e);
      }
    }
    throw new IllegalStateException("other replicas keep committing first to " + id);
  }

  /** Maintenance and erasure change the changelog while the source stays as it is. */
  @Override
  public boolean isOutdated(Catalog catalog) {
    if (changelog == null) {
      return true;
    }
    upkeep.ifPresent(work -> work.startIfDue(catalog));
    try {
      changelog.iceberg().refresh();
    } catch (RuntimeException e) {
      // A new load says what is wrong.
      return true;
    }
    return changelog.metadata() != served
        || (upkeep.isPresent() && NoteRewrite.isDue(changelog, resources.clock.instant()));
  }

  private ChangelogTable open(Catalog catalog, Table source) {
    Optional<Table> stored = load(catalog, id);
    if (changelog != null) {
      Table known = changelog.iceberg();
      if (stored.filter(table -> table.uuid().equals(known.uuid())).isEmpty()) {
        throw new UnusableTableException(
            "the changelog %s was dropped, so offsets would change. Restore it, or delete the topic too and restart Thaw"
                .formatted(id));
      }
    } else if (stored.isEmpty()) {
      String topic = contract.source().topic();
      ChangelogState first = firstState(source);
      if (upkeep.isEmpty()) {
        return new ChangelogTable(ChangelogTable.preview(topic, first), resources.clock);
      }
      ChangelogTable.createIfMissing(catalog, id, topic, first);
      return open(catalog, source);
    } else if (!ChangelogTable.isOne(stored.get())) {
      throw contract.refusal("no `changes`");
    } else {
      changelog = new ChangelogTable(stored.get(), resources.clock);
    }
    changelog.refresh();
    if (changelog.state().revision() < revision) {
      throw new UnusableTableException(
          "the changelog %s has lost commits whose records were served. Was the catalog restored from a backup? Register its newest metadata file again"
              .formatted(id));
    }
    return changelog;
  }

  private static Optional<Table> load(Catalog catalog, TableIdentifier id) {
    try {
      return Optional.of(catalog.loadTable(id));
    } catch (NoSuchTableException e) {
      return Optional.empty();
    }
  }

  /** It is made only from settings that work, so that a mistake in them is not fixed for ever. */
  private ChangelogState firstState(Table source) {
    rows = new KeyedRows(contract, resources.encoders, source, Optional.empty());
    return new ChangelogState(
        0,
        contract.topic().partitions().orElse(1),
        contract.fixedSettings(),
        rows.shape(),
        new Position(Position.UNKNOWN, 0),
        0,
        BadRows.NONE,
        resources.clock.millis());
  }

  private TopicContents contents(
      Catalog catalog, ChangelogTable current, SourceHistory source, KeyedRows encoding) {
    ChangelogState state = current.state();
    TopicContents stored = archive.read(catalog, resources.reads.attach(current.iceberg()));
    Map<Integer, OffsetCoverage> coverage = new HashMap<>(stored.coverage());
    requireNonNull(coverage.remove(state.notesPartition()));
    List<String> notes = new ArrayList<>();
    notes.add("its changes are kept in table " + id);
    if (state.position().snapshot() != source.currentSnapshot()) {
      notes.add("the table has changes that no `thaw serve` has written there yet");
    }
    notes.addAll(encoding.notes());
    served = current.metadata();
    revision = state.revision();
    if (upkeep.isPresent()) {
      upkeep.get().noteChange();
      upkeep.get().startIfDue(catalog);
      report(state.badRows());
    }
    return new TopicContents(
        Optional.empty(),
        false,
        Optional.of(BatchCodec.NONE),
        coverage,
        stored.filesOf(),
        stored.planned(),
        stored.files(),
        new ReplayFidelity("none", false, List.of(), notes, 0, 0, Optional.of(state.badRows())),
        stored.stored(),
        stored.table());
  }

  /** A count that keeps rising is logged each time that it has doubled. */
  private void report(BadRows now) {
    if (now.total() > 2 * reported.total() || now.warnings().size() != reported.warnings().size()) {
      now.warnings().forEach(line -> LOG.warn("Table {} has {}", contract.source().id(), line));
      reported = now;
    }
  }
}
