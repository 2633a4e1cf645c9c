package dev.thaw.storage.archive.latest;

import dev.thaw.codec.columns.table.CommitRetry;
import dev.thaw.storage.archive.commit.FencedTable;
import dev.thaw.storage.archive.commit.StagedTable;
import dev.thaw.storage.latest.LatestLayout;
import dev.thaw.storage.latest.LatestState;
import dev.thaw.storage.table.catalog.TableCreator;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;

/**
 * A table of latest rows, and the gate that applies each change exactly once. For one thread.
 *
 * <p>Every snapshot has the {@link LatestState} of its rows. A commit says which state it needs to
 * find, and the catalog accepts it only if no other has landed since that was checked. A commit
 * whose outcome is unknown needs no care, since the next step starts from what the table has.
 */
final class LatestTable implements FencedTable {
  private static final CommitRetry RETRY =
      new CommitRetry(50, 640, CommitFailedException.class::isInstance);

  /**
   * One snapshot to commit.
   *
   * @param written its new files
   * @param edit changes the metadata in the same commit, before the snapshot is made
   */
  record Commit(
      LatestState state,
      List<? extends ContentFile<?>> written,
      Function<Table, SnapshotUpdate<?>> update,
      UnaryOperator<TableMetadata> edit) {}

  private final Table table;
  private final String topic;
  private final UUID uuid;
  private FileIndex index = FileIndex.EMPTY;

  /** Creates the table if there is none. */
  LatestTable(Catalog catalog, TableIdentifier id, String topic) {
    TableCreator.createIfMissing(catalog, id, LatestLayout.newTable(catalog, id, topic));
    this.table = catalog.loadTable(id);
    this.topic = topic;
    this.uuid = table.uuid();
    LatestLayout.require(table, topic);
  }

  @Override
  public Table iceberg() {
    return table;
  }

  @Override
  public FileIndex index() {
    index = index.updated(table, TableLayout.NONE);
    return index;
  }

  @Override
  public void reload() {
    table.refresh();
    if (!uuid.equals(table.uuid())) {
      throw new IllegalStateException("table %s was replaced".formatted(table.name()));
    }
    LatestLayout.require(table, topic);
  }

  @Override
  public boolean isOwn(Snapshot snapshot) {
    return LatestState.isIn(snapshot);
  }

  /** A REST catalog would let a stalled commit through after any change but a snapshot. */
  @Override
  public void raiseFence(long number) {
    UnaryOperator<TableMetadata> raise =
        base ->
            TableMetadata.buildFrom(base)
                .setProperties(Map.of(FENCE, String.valueOf(number)))
                .build();
    commit(
        () ->
            LatestState.of(table)
                .filter(state -> fence() < number)
                .map(state -> new Commit(state, List.of(), Table::newAppend, raise)));
    if (fence() < number) {
      throw new IllegalStateException(
          "table %s is not cleaned up until it is built again".formatted(table.name()));
    }
  }

  @Override
  public void edit(Consumer<TableMetadata.Builder> edit) {
    RETRY.get(
        table.name(),
        attempt -> {
          reload();
          TableMetadata base = metadata();
          TableMetadata.Builder edited = TableMetadata.buildFrom(base);
          edit.accept(edited);
          operations().commit(base, edited.build());
          return base;
        });
  }

  @Override
  public void restate(Supplier<Optional<Function<Table, SnapshotUpdate<?>>>> plan) {
    commit(
        () ->
            LatestState.of(table)
                .flatMap(
                    state ->
                        plan.get()
                            .map(
                                it -> new Commit(state, List.of(), it, UnaryOperator.identity()))));
  }

  /**
   * Commits what {@code plan} makes of the reloaded table, if anything, and says whether it did.
   */
  boolean commit(Supplier<Optional<Commit>> plan) {
    return RETRY.get(
        table.name(),
        attempt -> {
          reload();
          Optional<Commit> commit = plan.get().filter(this::passesFence);
          commit.ifPresent(this::attempt);
          return commit.isPresent();
        });
  }

  private boolean passesFence(Commit commit) {
    FileNames names = FileNames.of(table);
    return commit.written.stream()
        .allMatch(file -> names.numberOf(file.location()).orElse(-1) > fence());
  }

  private void attempt(Commit commit) {
    TableMetadata base = metadata();
    TableMetadata edited = commit.edit.apply(base);
    Snapshot snapshot =
        new StagedTable(table).snapshot(edited, commit.update, commit.state.toSummary(), fence());
    operations()
        .commit(
            base,
            TableMetadata.buildFrom(edited)
                .setBranchSnapshot(snapshot, SnapshotRef.MAIN_BRANCH)
                .build());
  }

  private TableOperations operations() {
    return ((HasTableOperations) table).operations();
  }
}
