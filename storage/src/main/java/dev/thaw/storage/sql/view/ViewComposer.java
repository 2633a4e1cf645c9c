package dev.thaw.storage.sql.view;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.sql.hot.HotFileCache;
import dev.thaw.storage.sql.hot.HotFileRange;
import dev.thaw.storage.sql.hot.HotLog;
import dev.thaw.storage.sql.hot.HotRowWriter;
import dev.thaw.storage.sql.settings.ViewDefinition;
import dev.thaw.storage.sql.settings.ViewKind;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the files of one name's views, so that each record shows once. A view uses the table's
 * own files where it can, hides their unwanted rows with position deletes, and adds hot files for
 * the offsets that only Kafka has. A load gives nothing if Kafka's log moved or a column was
 * replaced meanwhile, and the caller then tries again.
 *
 * <p>What it caches holds only while the table's field ids stay the same: see {@link #refresh}. It
 * is not thread-safe, and runs under the lock of its {@link ViewLoader}.
 */
final class ViewComposer {
  private record PerView(ViewSnapshotWriter snapshots, PositionDeleteCache deleteCache) {}

  private final ViewDefinition definition;
  private final ViewResources resources;
  private final TableKind kind;
  private final ShadowTable shadow;
  private final Optional<RefilledCopies> refilled;
  private final Map<ViewKind, PerView> views = new EnumMap<>(ViewKind.class);
  private @Nullable TopicFiles files;
  private @Nullable HotFileCache hotFiles;

  /** The topic and the newest replacement column that {@link #hotFiles} were written for. */
  private @Nullable TopicIdentity hotFilesTopic;

  private int hotFilesReplacement;

  ViewComposer(
      ViewDefinition definition,
      ViewResources resources,
      TableMetadata source,
      FileIO io,
      TableKind kind) {
    this.definition = definition;
    this.resources = resources;
    this.kind = kind;
    this.shadow =
        new ShadowTable(
            source,
            json -> kind.withHotSchema(json, source.schema()),
            resources.scratch(),
            folder(definition.name()),
            io);
    this.refilled =
        definition
            .topic()
            .filter(topic -> kind.hasOwnColumns() && topic.columns().isTyped())
            .map(topic -> new RefilledCopies(topic, shadow, resources));
  }

  /** Takes in the real table's metadata. Returns false if this composer must be replaced. */
  boolean refresh(TableMetadata source, FileIO io) {
    return shadow.refresh(source, io)
        && views.values().stream().noneMatch(view -> view.snapshots.isLost());
  }

  Optional<Table> hotset(HotLog log, Optional<Table> table) {
    ViewFileSet fileSet = newFileSet(ViewKind.HOTSET);
    fileSet.isFilled = refilled.isPresent();
    // A new row writer can replace columns, and that decides which of the table's files fit.
    hotFiles(log);
    int newest = shadow.newestReplacement();
    Map<Integer, List<Range>> covered = new HashMap<>();
    if (table.isPresent()) {
      int offsetColumn = kind.layout(shadow.table()).offset();
      Predicate<DataFile> isFilled = refilled.map(RefilledCopies::areFilled).orElse(file -> true);
      for (ExactFiles.ExactFile exact : kind.exactFiles(table.get(), log, resources.consumers())) {
        if (isFilled.test(exact.file())) {
          List<Range> wanted = List.of(log.ranges().get(exact.partition()));
          fileSet.addOnly(wanted, exact.file(), exact.offsets(), offsetColumn);
          covered.computeIfAbsent(exact.partition(), key -> new ArrayList<>()).add(exact.offsets());
        }
      }
    }
    return addHotFiles(log, partition -> covered.getOrDefault(partition, List.of()), fileSet)
            && newest == shadow.newestReplacement()
        ? serve(ViewKind.HOTSET, fileSet)
        : Optional.empty();
  }

  Optional<Table> merged(Optional<HotLog> log, Optional<Table> table) {
    ViewFileSet fileSet = newFileSet(ViewKind.MERGED);
    IntFunction<List<Range>> covered = partition -> List.of();
    if (table.isPresent() && definition.topic().isPresent()) {
      CoverageComparison coverage =
          kind.coverage(table.get(), () -> files().scanOffsets(table.get()));
      log.ifPresent(held -> requireSameLog(coverage, held));
      coverage.holes(log).ifPresent(text -> fileSet.properties.put(CoverageComparison.HOLES, text));
      files().hideOthersAndRepeats(table.get(), fileSet);
      covered = coverage.covered();
    }
    if (log.isPresent() && !addHotFiles(log.get(), covered, fileSet)) {
      return Optional.empty();
    }
    int newest = shadow.newestReplacement();
    Supplier<List<IndexedFile>> archive = () -> table.map(files()::ofTopic).orElse(List.of());
    fileSet.isFilled = refilled.isPresent() && refilled.get().swapInto(fileSet, archive);
    return newest == shadow.newestReplacement()
        ? serve(ViewKind.MERGED, fileSet)
        : Optional.empty();
  }

  /** Serves another writer's table as it is, unless a snapshot has rows of other topics. */
  Optional<Table> coldset(Table table) {
    ViewFileSet fileSet = newFileSet(ViewKind.COLDSET);
    files().hideOthers(table, fileSet);
    if (!fileSet.files().isEmpty() || files().historyHasOthers(table, fileSet.deleteCache)) {
      return serve(ViewKind.COLDSET, fileSet);
    }
    fileSet.deleteCache.forgetUnused();
    return Optional.of(ReadOnlyTables.coldset(table, definition.name(), resources.scratch()));
  }

  private void requireSameLog(CoverageComparison coverage, HotLog log) {
    Set<Integer> diverged = coverage.diverged(log, resources.consumers());
    if (!diverged.isEmpty()) {
      throw new UnusableTableException(
          "its table has offsets that Kafka gives to other records, in partitions %s: the log was truncated, or the topic re-created. Roll the table back, or set `table:` to another"
              .formatted(diverged));
    }
  }

  /** Adds what Kafka has beyond {@code covered}. Returns false if the load must start again. */
  private boolean addHotFiles(HotLog log, IntFunction<List<Range>> covered, ViewFileSet fileSet) {
    Map<Integer, List<Range>> wanted = new HashMap<>();
    for (int partition = 0; partition < log.ranges().size(); partition++) {
      wanted.put(partition, log.ranges().get(partition).without(covered.apply(partition)));
    }
    Optional<Map<Integer, List<HotFileRange>>> found = hotFiles(log).cover(log, wanted);
    // A consumer knows a topic only by its name, which a new topic may have taken meanwhile.
    if (found.isEmpty()
        || !log.topic().isUnchanged()
        || hotFilesReplacement != shadow.newestReplacement()) {
      return false;
    }
    int offsetColumn = kind.layout(shadow.table()).offset();
    for (Map.Entry<Integer, List<HotFileRange>> partition : found.get().entrySet()) {
      List<Range> offsets = requireNonNull(wanted.get(partition.getKey()));
      for (HotFileRange hot : partition.getValue()) {
        hot.files().forEach(file -> fileSet.addOnly(offsets, file, hot.offsets(), offsetColumn));
      }
    }
    return true;
  }

  private HotFileCache hotFiles(HotLog log) {
    if (hotFiles == null
        || !log.topic().identity().equals(hotFilesTopic)
        || hotFilesReplacement != shadow.newestReplacement()) {
      ColumnSettings columns = definition.topic().orElseThrow().columns();
      HotRowWriter rowWriter = kind.rowWriter(shadow.table(), columns, resources.registry());
      hotFiles =
          new HotFileCache(
              rowWriter,
              resources.consumers(),
              resources.scratch(),
              folder(definition.name()),
              resources.limits());
      hotFilesTopic = log.topic().identity();
      rowWriter.prepare();
      hotFilesReplacement = shadow.newestReplacement();
    }
    return hotFiles;
  }

  private TopicFiles files() {
    if (files == null) {
      files = new TopicFiles(kind.layout(shadow.table()), resources);
    }
    return files;
  }

  private ViewFileSet newFileSet(ViewKind view) {
    return new ViewFileSet(view != ViewKind.HOTSET, perView(view).deleteCache);
  }

  private Optional<Table> serve(ViewKind view, ViewFileSet fileSet) {
    fileSet.deleteCache.forgetUnused();
    return perView(view).snapshots.serve(fileSet);
  }

  private PerView perView(ViewKind view) {
    return views.computeIfAbsent(
        view,
        key ->
            new PerView(
                new ViewSnapshotWriter(view, definition.name(), shadow, resources.scratch()),
                new PositionDeleteCache(resources.scratch(), shadow.table())));
  }

  /** The views of one name share their hot files. */
  static String folder(String name) {
    return "rows/" + name;
  }
}
