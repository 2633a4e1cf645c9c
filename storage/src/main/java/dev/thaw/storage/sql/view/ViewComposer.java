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
  private record Served(ViewSnapshotWriter snapshots, PositionDeleteCache deleteCache) {}

  private final ViewDefinition definition;
  private final ViewResources resources;
  private final Optional<BoundLayout> foreignLayout;
  private final ExactFiles exactFiles;
  private final ShadowTable shadow;
  private final Optional<RefilledCopies> refilled;
  private final Map<ViewKind, Served> served = new EnumMap<>(ViewKind.class);
  private @Nullable ArchiveFiles files;
  private @Nullable HotFileCache hotFiles;
  private @Nullable TopicIdentity hotFilesTopic;
  private int hotFilesReplacement;

  /**
   * @param foreignLayout present if the topic's table is another writer's
   */
  ViewComposer(
      ViewDefinition definition,
      ViewResources resources,
      TableMetadata source,
      FileIO io,
      Optional<BoundLayout> foreignLayout) {
    this.definition = definition;
    this.resources = resources;
    this.foreignLayout = foreignLayout;
    this.exactFiles =
        new ExactFiles(definition.topic().filter(topic -> topic.columns().isTyped()).isPresent());
    this.shadow =
        new ShadowTable(
            source, foreignLayout.map(BoundLayout::layout), resources.scratch(), folder(), io);
    this.refilled =
        definition
            .topic()
            .filter(topic -> foreignLayout.isEmpty() && topic.columns().isTyped())
            .map(topic -> new RefilledCopies(topic, shadow, resources));
  }

  /** Returns false if what it has made is of no more use. */
  boolean refresh(TableMetadata source, FileIO io) {
    return shadow.refresh(source, io)
        && served.values().stream().noneMatch(view -> view.snapshots.isLost());
  }

  /**
   * Nothing if Kafka's log moved meanwhile, or a record made a column change its type, as for
   * {@link #merged}.
   */
  Optional<Table> hotset(HotLog log, Optional<Table> table) {
    ViewFileSet fileSet = new ViewFileSet(false);
    fileSet.isFilled = refilled.isPresent();
    // A renderer that starts can replace columns, and so decides which files serve.
    hotFiles(log);
    int newest = shadow.newestReplacement();
    PositionDeleteCache deleteCache = served(ViewKind.HOTSET).deleteCache;
    Map<Integer, List<Range>> covered = new HashMap<>();
    if (table.isPresent() && foreignLayout.isEmpty()) {
      int offsetColumn = offsetColumn();
      Predicate<DataFile> isFilled = refilled.map(RefilledCopies::areFilled).orElse(file -> true);
      for (ExactFiles.ExactFile exact :
          exactFiles.of(table.get(), log, resources.consumers()).stream()
              .filter(exact -> isFilled.test(exact.file()))
              .toList()) {
        fileSet.add(
            exact.file(),
            deleteCache.keeping(
                exact.file(),
                offsetColumn,
                exact.offsets(),
                List.of(log.ranges().get(exact.partition()))));
        covered
            .computeIfAbsent(exact.partition(), partition -> new ArrayList<>())
            .add(exact.offsets());
      }
    }
    return addHotFiles(
                log, partition -> covered.getOrDefault(partition, List.of()), deleteCache, fileSet)
            && newest == shadow.newestReplacement()
        ? serve(ViewKind.HOTSET, fileSet)
        : Optional.empty();
  }

  Optional<Table> merged(Optional<HotLog> log, Optional<Table> table) {
    ViewFileSet fileSet = new ViewFileSet(true);
    PositionDeleteCache deleteCache = served(ViewKind.MERGED).deleteCache;
    IntFunction<List<Range>> covered = partition -> List.of();
    if (table.isPresent() && foreignLayout.isPresent()) {
      files().hideOthersAndRepeats(table.get(), deleteCache, resources.limits(), fileSet);
      TableOffsets offsets = files().scanOffsets(table.get());
      join(new CoverageComparison(new ArchiveProgress(offsets.coverage(), Map.of())), log, fileSet);
      covered = partition -> ArchiveFiles.spanned(offsets, partition);
    } else if (table.isPresent() && definition.topic().isPresent()) {
      CoverageComparison archived = new CoverageComparison(ExactFiles.progress(table.get()));
      join(archived, log, fileSet);
      files().hideOthersAndRepeats(table.get(), deleteCache, resources.limits(), fileSet);
      covered = archived::offsets;
    }
    if (log.isPresent() && !addHotFiles(log.get(), covered, deleteCache, fileSet)) {
      return Optional.empty();
    }
    int newest = shadow.newestReplacement();
    fileSet.isFilled = refilled.filter(copies -> copies.swapInto(fileSet)).isPresent();
    return newest == shadow.newestReplacement()
        ? serve(ViewKind.MERGED, fileSet)
        : Optional.empty();
  }

  /** Another writer's table as it is, unless any snapshot has rows of other topics. */
  Optional<Table> coldset(Table table) {
    ViewFileSet fileSet = new ViewFileSet(true);
    PositionDeleteCache deleteCache = served(ViewKind.COLDSET).deleteCache;
    files().hideOthers(table, deleteCache, resources.limits(), fileSet);
    if (fileSet.locations().findAny().isPresent() || files().historyHasOthers(table, deleteCache)) {
      return serve(ViewKind.COLDSET, fileSet);
    }
    deleteCache.forgetUnused();
    return Optional.of(
        ReadOnlyTables.coldset(
            table, ViewKind.COLDSET + "." + definition.name(), resources.scratch()));
  }

  /** Checks that the log goes on from the table, and notes what neither has. */
  private void join(CoverageComparison archived, Optional<HotLog> log, ViewFileSet fileSet) {
    Set<Integer> diverged =
        log.map(held -> archived.diverged(held, resources.consumers())).orElse(Set.of());
    if (!diverged.isEmpty()) {
      throw new UnusableTableException(
          "its table has offsets that Kafka gives to other records, in partitions %s: the log was truncated, or the topic re-created. Roll the table back, or set `table:` to another"
              .formatted(diverged));
    }
    archived.holes(log).ifPresent(holes -> fileSet.properties.put(CoverageComparison.HOLES, holes));
  }

  /** Adds scratch files for what Kafka has beyond {@code covered}. */
  private boolean addHotFiles(
      HotLog log,
      IntFunction<List<Range>> covered,
      PositionDeleteCache deleteCache,
      ViewFileSet fileSet) {
    Map<Integer, List<Range>> wanted = new HashMap<>();
    for (int partition = 0; partition < log.ranges().size(); partition++) {
      wanted.put(partition, log.ranges().get(partition).without(covered.apply(partition)));
    }
    Optional<Map<Integer, List<HotFileRange>>> hotRanges = hotFiles(log).cover(log, wanted);
    // A consumer knows a topic only by its name, which another may have taken meanwhile.
    if (hotRanges.isEmpty()
        || !log.topic().isUnchanged()
        || hotFilesReplacement != shadow.newestReplacement()) {
      return false;
    }
    int offsetColumn = offsetColumn();
    hotRanges
        .get()
        .forEach(
            (partition, ofPartition) -> {
              for (HotFileRange hotRange : ofPartition) {
                for (DataFile file : hotRange.files()) {
                  fileSet.add(
                      file,
                      deleteCache.keeping(
                          file,
                          offsetColumn,
                          hotRange.offsets(),
                          requireNonNull(wanted.get(partition))));
                }
              }
            });
    return true;
  }

  private HotFileCache hotFiles(HotLog log) {
    if (hotFiles == null
        || !log.topic().identity().equals(hotFilesTopic)
        || hotFilesReplacement != shadow.newestReplacement()) {
      ColumnSettings columns = definition.topic().orElseThrow().columns();
      HotRowWriter rowWriter =
          foreignLayout
              .filter(found -> !found.writer().equals(ThawLayout.NAME))
              .<HotRowWriter>map(
                  found ->
                      new ForeignRowWriter(
                          shadow.table(), found.layout(), columns, resources.registry()))
              .orElseGet(() -> new ArchiveRowWriter(shadow.table(), columns, resources.registry()));
      hotFiles =
          new HotFileCache(
              rowWriter, resources.consumers(), resources.scratch(), folder(), resources.limits());
      hotFilesTopic = log.topic().identity();
      rowWriter.prepare();
      hotFilesReplacement = shadow.newestReplacement();
    }
    return hotFiles;
  }

  private ArchiveFiles files() {
    if (files == null) {
      files =
          new ArchiveFiles(
              foreignLayout
                  .map(BoundLayout::layout)
                  .orElseGet(() -> ThawLayout.bind(shadow.table())),
              resources.scanThreads());
    }
    return files;
  }

  private int offsetColumn() {
    return foreignLayout
        .map(found -> found.layout().offset())
        .orElseGet(() -> ThawLayout.fieldId(shadow.table(), ThawLayout.OFFSET));
  }

  private Optional<Table> serve(ViewKind view, ViewFileSet fileSet) {
    served(view).deleteCache.forgetUnused();
    return served(view).snapshots.serve(fileSet);
  }

  private Served served(ViewKind view) {
    return served.computeIfAbsent(
        view,
        key ->
            new Served(
                new ViewSnapshotWriter(view, definition.name(), shadow, resources.scratch()),
                new PositionDeleteCache(resources.scratch(), shadow.table())));
  }

  /** The views share their rows. */
  private String folder() {
    return "rows/" + definition.name();
  }
}
