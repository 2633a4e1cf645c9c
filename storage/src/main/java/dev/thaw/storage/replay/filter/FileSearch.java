package dev.thaw.storage.replay.filter;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.condition.StoredColumn;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileStatistics;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.ManifestScanner;
import dev.thaw.storage.table.parquet.RowGroupSearch;
import dev.thaw.storage.table.parquet.SearchedFile;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Runs a filter on the files of one snapshot. It rules out a file by its manifest's statistics, and
 * has {@link RowGroupSearch} find the rows in each row group. Whatever it cannot decide stays in,
 * and it says what must still be checked on the records. It is thread-safe, and its methods block.
 */
public final class FileSearch {
  /** The rows of a row group that may match, and what their records must still meet. */
  public record Candidates(RoaringBitmap rows, Condition toCheck) {}

  /**
   * A part of a file for the generic reader.
   *
   * @param rows says which of the rows that it gives are wanted, by their order
   */
  public record Split(long start, long length, IntPredicate rows) {}

  private final BoundFilter filter;
  private final SourceTable table;
  private final FileIO io;
  private final GenericReader reader;
  private final SearchCaches caches;
  private final Set<StoredColumn> stored;

  public FileSearch(
      BoundFilter filter, SourceTable table, FileIO io, GenericReader reader, SearchCaches caches) {
    this.filter = filter;
    this.table = table;
    this.io = io;
    this.reader = reader;
    this.caches = caches;
    this.stored =
        filter.fields.values().stream().flatMap(field -> field.stored().stream()).collect(toSet());
  }

  public BoundFilter filter() {
    return filter;
  }

  /** Whether part of the condition needs columns that only the generic reader can test. */
  public boolean needsGenericRows() {
    return filter.kind != SourceTable.Kind.ARCHIVE && !filter.byColumns.conjuncts().isEmpty();
  }

  /** Answers by the manifest alone. */
  public boolean mayMatch(IndexedFile file) {
    DataFile data = file.file();
    String manifest = data.manifestLocation();
    return stored.isEmpty()
        || manifest == null
        || data.pos() == null
        || !caches
            .ruledOut
            .get(new SearchCaches.Key(filter, manifest), () -> ruledOutIn(manifest))
            .contains(Math.toIntExact(data.pos()));
  }

  /** Opens a Parquet file. */
  public SearchedFile open(IndexedFile file) {
    return caches.footers.get(
        new SearchCaches.Key(filter, file.location()),
        () ->
            SearchedFile.open(
                io,
                file.file(),
                reader.foreignIds(),
                stored,
                filter.proof.map(TypedRowsProof::counted).orElse(Set.of()),
                filter.condition(),
                this::columnsOf));
  }

  public Candidates find(SearchedFile file, RowGroupSearch group) {
    if (file.ruledOut().contains(group)) {
      return new Candidates(new RoaringBitmap(), filter.condition());
    }
    boolean isTyped = isTyped(group::nulls, group.rows());
    boolean isArchive = filter.kind == SourceTable.Kind.ARCHIVE;
    // A row that could not be decoded has nulls, but matches no test of its fields.
    boolean isExact =
        isArchive
            && isTyped
            && filter.byColumns.tests().stream()
                .allMatch(
                    test ->
                        columnOf(test, true)
                                .filter(column -> group.canTest(column) || group.lacks(column))
                                .isPresent()
                            && !(test.test().holds(null)
                                && filter
                                    .proof
                                    .orElseThrow()
                                    .mayHaveErrors(group::nulls, group.rows())));
    return new Candidates(
        group.find(filter.condition(), columnsOf(group), isArchive),
        isExact ? filter.byRecord : filter.condition());
  }

  /**
   * Reads a split with the generic reader, and passes on the records that match.
   *
   * @param records reads a part of it, and gives each wanted row's partition and record to a sink
   */
  public void read(
      IndexedFile file,
      long start,
      long length,
      BiConsumer<Split, BiConsumer<Integer, KafkaRecord>> records,
      BiConsumer<Integer, KafkaRecord> sink) {
    if (!mayMatch(file)) {
      return;
    }
    Condition toCheck =
        filter.kind == SourceTable.Kind.ARCHIVE ? filter.condition() : filter.byRecord;
    for (Range bytes : partsThatMayMatch(file, new Range(start, start + length))) {
      Optional<RoaringBitmap> rows =
          needsGenericRows()
              ? Optional.of(
                  new RowSearch(filter, table.schema()).matchingRows(reader, file, bytes, Set.of()))
              : Optional.empty();
      if (rows.filter(RoaringBitmap::isEmpty).isEmpty()) {
        Split split =
            new Split(
                bytes.from(), bytes.size(), row -> rows.isEmpty() || rows.get().contains(row));
        filter.withMatcher(
            matcher ->
                records.accept(
                    split,
                    (partition, record) ->
                        matcher.keep(
                            partition, record, toCheck, kept -> sink.accept(partition, kept))));
      }
    }
  }

  /** Neighbouring row groups are joined, since the generic reader opens the file for each part. */
  private List<Range> partsThatMayMatch(IndexedFile file, Range split) {
    if (stored.isEmpty() || file.file().format() != FileFormat.PARQUET) {
      return List.of(split);
    }
    SearchedFile opened = open(file);
    List<RowGroupSearch> groups =
        opened.rowGroups().stream().filter(group -> split.contains(group.split().from())).toList();
    List<Range> ruledOut =
        groups.stream()
            .filter(group -> find(opened, group).rows().isEmpty())
            .map(RowGroupSearch::split)
            .toList();
    return split.without(ruledOut).stream()
        .filter(part -> groups.stream().anyMatch(group -> part.contains(group.split().from())))
        .toList();
  }

  private RoaringBitmap ruledOutIn(String location) {
    RoaringBitmap ruledOut = new RoaringBitmap();
    // A table topic can serve files of other snapshots, and those stay in.
    ManifestFile manifest =
        Stream.ofNullable(table.metadata().currentSnapshot())
            .flatMap(snapshot -> snapshot.dataManifests(io).stream())
            .filter(listed -> listed.path().equals(location))
            .findFirst()
            .orElse(null);
    if (manifest != null) {
      ManifestScanner.statistics(
          io,
          table.metadata().specsById(),
          manifest,
          statistics -> {
            if (!mayMatch(statistics)) {
              ruledOut.add(Math.toIntExact(statistics.file().pos()));
            }
            return true;
          });
    }
    return ruledOut;
  }

  private boolean mayMatch(FileStatistics statistics) {
    DataFile file = statistics.file();
    boolean isTyped = isTyped(statistics::nulls, file.recordCount());
    return filter
        .condition()
        .mayHold(
            test ->
                columnOf(test, isTyped)
                    .map(
                        column ->
                            column.mayPass(
                                test.test(),
                                statistics.nulls(column.fieldId()),
                                file.recordCount(),
                                bound(column, file.lowerBounds()),
                                bound(column, file.upperBounds())))
                    .orElse(true));
  }

  private static @Nullable Object bound(
      StoredColumn column, @Nullable Map<Integer, ByteBuffer> bounds) {
    ByteBuffer bound = bounds == null ? null : bounds.get(column.fieldId());
    return bound == null ? null : column.ofBound(bound);
  }

  private Function<Condition.Test, Optional<StoredColumn>> columnsOf(RowGroupSearch group) {
    boolean isTyped = isTyped(group::nulls, group.rows());
    return test -> columnOf(test, isTyped);
  }

  private boolean isTyped(IntFunction<@Nullable Long> nulls, long rows) {
    return filter.proof.map(proof -> proof.holds(nulls, rows)).orElse(true);
  }

  /** A record can lack a part that its row has, such as a timestamp of -1. */
  private Optional<StoredColumn> columnOf(Condition.Test test, boolean isTyped) {
    BoundField field = filter.field(test.field());
    return field
        .stored()
        .filter(column -> field instanceof BoundField.Part ? !test.test().holds(null) : isTyped);
  }
}
