package dev.thaw.storage.sql.view;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.sql.hot.ArchiveRowWriter;
import dev.thaw.storage.sql.hot.ForeignRowWriter;
import dev.thaw.storage.sql.hot.HotFileCache;
import dev.thaw.storage.sql.hot.HotFileRange;
import dev.thaw.storage.sql.hot.HotLog;
import dev.thaw.storage.sql.hot.HotRowWriter;
import dev.thaw.storage.sql.settings.ViewDefinition;
import dev.thaw.storage.sql.settings.ViewKind;
import dev.thaw.storage.table.layout.BoundLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.offsets.TableOffsets;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Puts a name's views together, for as long as its table's field ids stay the same. For one thread.
 */
final class ViewComposer {
  private record Served(ViewSnapshotWriter states, PositionDeleteCache cuts) {}

  private final ViewDefinition listed;
  private final ViewResources backends;
  private final Optional<BoundLayout> foreignLayout;
  private final ExactFiles exactFiles;
  private final ShadowTable draft;
  private final Optional<RefilledCopies> refilled;
  private final Map<ViewKind, Served> served = new EnumMap<>(ViewKind.class);
  private @Nullable ArchiveFiles files;
  private @Nullable HotFileCache rendered;
  private @Nullable TopicIdentity renderedFrom;
  private int renderedThrough;

  /**
   * @param foreignLayout present if the topic's table is another writer's
   */
  ViewComposer(
      ViewDefinition listed,
      ViewResources backends,
      TableMetadata source,
      FileIO io,
      Optional<BoundLayout> foreignLayout) {
    this.listed = listed;
    this.backends = backends;
    this.foreignLayout = foreignLayout;
    this.exactFiles =
        new ExactFiles(listed.topic().filter(topic -> topic.columns().isTyped()).isPresent());
    this.draft =
        new ShadowTable(
            source, foreignLayout.map(BoundLayout::layout), backends.scratch(), folder(), io);
    this.refilled =
        listed
            .topic()
            .filter(topic -> foreignLayout.isEmpty() && topic.columns().isTyped())
            .map(topic -> new RefilledCopies(topic, draft, backends));
  }

  /** Returns false if what it has made is of no more use. */
  boolean follow(TableMetadata source, FileIO io) {
    return draft.follow(source, io)
        && served.values().stream().noneMatch(view -> view.states.isLost());
  }

  /**
   * Nothing if Kafka's log moved meanwhile, or a record made a column change its type, as for
   * {@link #merged}.
   */
  Optional<Table> hotset(HotLog log, Optional<Table> table) {
    ViewFileSet recipe = new ViewFileSet(false);
    recipe.isFilled = refilled.isPresent();
    // A renderer that starts can replace columns, and so decides which files serve.
    rendered(log);
    int newest = draft.newestReplacement();
    PositionDeleteCache cuts = served(ViewKind.HOTSET).cuts;
    Map<Integer, List<Range>> covered = new HashMap<>();
    if (table.isPresent() && foreignLayout.isEmpty()) {
      int offsetColumn = offsetColumn();
      Predicate<DataFile> isFilled = refilled.map(RefilledCopies::areFilled).orElse(file -> true);
      for (ExactFiles.Exact exact :
          exactFiles.of(table.get(), log, backends.readers()).stream()
              .filter(exact -> isFilled.test(exact.file()))
              .toList()) {
        recipe.add(
            exact.file(),
            cuts.keeping(
                exact.file(),
                offsetColumn,
                exact.offsets(),
                List.of(log.ranges().get(exact.partition()))));
        covered
            .computeIfAbsent(exact.partition(), partition -> new ArrayList<>())
            .add(exact.offsets());
      }
    }
    return addRest(log, partition -> covered.getOrDefault(partition, List.of()), cuts, recipe)
            && newest == draft.newestReplacement()
        ? serve(ViewKind.HOTSET, recipe)
        : Optional.empty();
  }

  Optional<Table> merged(Optional<HotLog> log, Optional<Table> table) {
    ViewFileSet recipe = new ViewFileSet(true);
    PositionDeleteCache cuts = served(ViewKind.MERGED).cuts;
    IntFunction<List<Range>> covered = partition -> List.of();
    if (table.isPresent() && foreignLayout.isPresent()) {
      files().hideOthersAndRepeats(table.get(), cuts, backends.limits(), recipe);
      TableOffsets surveyed = files().survey(table.get());
      join(new CoverageComparison(new ArchiveProgress(surveyed.coverage(), Map.of())), log, recipe);
      covered = partition -> ArchiveFiles.spanned(surveyed, partition);
    } else if (table.isPresent() && listed.topic().isPresent()) {
      CoverageComparison archived = new CoverageComparison(ExactFiles.progress(table.get()));
      join(archived, log, recipe);
      files().hideOthersAndRepeats(table.get(), cuts, backends.limits(), recipe);
      covered = archived::offsets;
    }
    if (log.isPresent() && !addRest(log.get(), covered, cuts, recipe)) {
      return Optional.empty();
    }
    int newest = draft.newestReplacement();
    recipe.isFilled = refilled.filter(copies -> copies.swapInto(recipe)).isPresent();
    return newest == draft.newestReplacement() ? serve(ViewKind.MERGED, recipe) : Optional.empty();
  }

  /** Another writer's table as it is, unless any snapshot has rows of other topics. */
  Optional<Table> coldset(Table table) {
    ViewFileSet recipe = new ViewFileSet(true);
    PositionDeleteCache cuts = served(ViewKind.COLDSET).cuts;
    files().hideOthers(table, cuts, backends.limits(), recipe);
    if (recipe.locations().findAny().isPresent() || files().historyHasOthers(table, cuts)) {
      return serve(ViewKind.COLDSET, recipe);
    }
    cuts.forgetUnused();
    return Optional.of(
        ReadOnlyTables.coldset(table, ViewKind.COLDSET + "." + listed.name(), backends.scratch()));
  }

  /** Checks that the log goes on from the table, and notes what neither has. */
  private void join(CoverageComparison archived, Optional<HotLog> log, ViewFileSet recipe) {
    Set<Integer> diverged =
        log.map(held -> archived.diverged(held, backends.readers())).orElse(Set.of());
    if (!diverged.isEmpty()) {
      throw new UnusableTableException(
          "its table has offsets that Kafka gives to other records, in partitions %s: the log was truncated, or the topic re-created. Roll the table back, or set `table:` to another"
              .formatted(diverged));
    }
    archived.holes(log).ifPresent(holes -> recipe.properties.put(CoverageComparison.HOLES, holes));
  }

  /** Adds scratch files for what Kafka has beyond {@code covered}. */
  private boolean addRest(
      HotLog log, IntFunction<List<Range>> covered, PositionDeleteCache cuts, ViewFileSet recipe) {
    Map<Integer, List<Range>> wanted = new HashMap<>();
    for (int partition = 0; partition < log.ranges().size(); partition++) {
      wanted.put(partition, log.ranges().get(partition).without(covered.apply(partition)));
    }
    Optional<Map<Integer, List<HotFileRange>>> pieces = rendered(log).cover(log, wanted);
    // A consumer knows a topic only by its name, which another may have taken meanwhile.
    if (pieces.isEmpty()
        || !log.topic().isUnchanged()
        || renderedThrough != draft.newestReplacement()) {
      return false;
    }
    int offsetColumn = offsetColumn();
    pieces
        .get()
        .forEach(
            (partition, ofPartition) -> {
              for (HotFileRange piece : ofPartition) {
                for (DataFile file : piece.files()) {
                  recipe.add(
                      file,
                      cuts.keeping(
                          file,
                          offsetColumn,
                          piece.offsets(),
                          requireNonNull(wanted.get(partition))));
                }
              }
            });
    return true;
  }

  private HotFileCache rendered(HotLog log) {
    if (rendered == null
        || !log.topic().identity().equals(renderedFrom)
        || renderedThrough != draft.newestReplacement()) {
      ColumnSettings columns = listed.topic().orElseThrow().columns();
      HotRowWriter renderer =
          foreignLayout
              .filter(found -> !found.writer().equals(ThawLayout.NAME))
              .<HotRowWriter>map(
                  found ->
                      new ForeignRowWriter(
                          draft.table(), found.layout(), columns, backends.registry()))
              .orElseGet(() -> new ArchiveRowWriter(draft.table(), columns, backends.registry()));
      rendered =
          new HotFileCache(
              renderer, backends.readers(), backends.scratch(), folder(), backends.limits());
      renderedFrom = log.topic().identity();
      renderer.prepare();
      renderedThrough = draft.newestReplacement();
    }
    return rendered;
  }

  private ArchiveFiles files() {
    if (files == null) {
      files =
          new ArchiveFiles(
              foreignLayout
                  .map(BoundLayout::layout)
                  .orElseGet(() -> ThawLayout.bind(draft.table())),
              backends.surveyors());
    }
    return files;
  }

  private int offsetColumn() {
    return foreignLayout
        .map(found -> found.layout().offset())
        .orElseGet(() -> ThawLayout.fieldId(draft.table(), ThawLayout.OFFSET));
  }

  private Optional<Table> serve(ViewKind view, ViewFileSet recipe) {
    served(view).cuts.forgetUnused();
    return served(view).states.serve(recipe);
  }

  private Served served(ViewKind view) {
    return served.computeIfAbsent(
        view,
        key ->
            new Served(
                new ViewSnapshotWriter(view, listed.name(), draft, backends.scratch()),
                new PositionDeleteCache(backends.scratch(), draft.table())));
  }

  /** The views share their rows. */
  private String folder() {
    return "rows/" + listed.name();
  }
}
