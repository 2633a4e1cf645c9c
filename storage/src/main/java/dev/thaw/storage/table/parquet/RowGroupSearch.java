package dev.thaw.storage.table.parquet;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.condition.StoredColumn;
import dev.thaw.storage.record.Range;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.Statistics;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the rows of one row group that may match a condition, with as little reading as it can.
 * Statistics and Bloom filters can rule out the whole group, and page indexes parts of it. Only
 * pages that are left are read, and each test sees only the rows that earlier ones have passed. It
 * is thread-safe, and blocks.
 */
public final class RowGroupSearch {
  private final Range split;
  private final long rows;
  private final Map<StoredColumn, SearchedColumn> columns = new HashMap<>();
  private final Set<Integer> missing = new HashSet<>();
  private final Map<Integer, Long> nulls = new HashMap<>();

  RowGroupSearch(
      InputFile file,
      MetadataChecksums checksums,
      org.apache.parquet.format.RowGroup group,
      Map<Integer, LeafColumn> leaves,
      Collection<StoredColumn> searched,
      Set<Integer> counted) {
    List<ColumnChunk> chunks = group.getColumns();
    this.split = ColumnPages.split(chunks);
    this.rows = group.getNum_rows();
    // In a file with columns that have no ids, a field may be there under its name.
    boolean hasAllIds = leaves.size() == chunks.size();
    for (StoredColumn column : searched) {
      LeafColumn leaf = leaves.get(column.fieldId());
      if (leaf != null) {
        SearchedColumn.of(file, checksums, chunks.get(leaf.index()), rows, leaf, column)
            .ifPresent(found -> columns.put(column, found));
      } else if (hasAllIds) {
        missing.add(column.fieldId());
      }
    }
    for (int id : counted) {
      LeafColumn leaf = leaves.get(id);
      Statistics statistics =
          leaf == null ? null : chunks.get(leaf.index()).getMeta_data().getStatistics();
      if (leaf == null && hasAllIds) {
        nulls.put(id, rows);
      } else if (statistics != null && statistics.isSetNull_count()) {
        nulls.put(id, statistics.getNull_count());
      }
    }
  }

  /** See {@link ColumnPages#split}. */
  public Range split() {
    return split;
  }

  public long rows() {
    return rows;
  }

  /** Counts a leaf's nulls, if the file says. All rows are null in a leaf that the file lacks. */
  public @Nullable Long nulls(int fieldId) {
    return nulls.get(fieldId);
  }

  /** Whether the column's values can be tested here. */
  public boolean canTest(StoredColumn column) {
    return columns.containsKey(column);
  }

  public boolean lacks(StoredColumn column) {
    return missing.contains(column.fieldId());
  }

  /** About the most memory that {@link #find} takes. */
  public long workingBytes() {
    return columns.values().stream().mapToLong(SearchedColumn::workingBytes).max().orElse(0);
  }

  /**
   * Locates the Bloom filters that {@link #mayMatch} needs. {@code columnOf} is as for {@link
   * #find}.
   */
  Stream<ByteRanges.Extent> bloomFilters(
      Condition condition, Function<Condition.Test, Optional<StoredColumn>> columnOf) {
    return condition.tests().stream()
        .flatMap(
            test ->
                columnOf
                    .apply(test)
                    .map(columns::get)
                    .flatMap(column -> column.bloomFilter(test.test()))
                    .stream());
  }

  /** Answers by the statistics, and by the Bloom filters if their bytes are given. */
  boolean mayMatch(
      Condition condition,
      Function<Condition.Test, Optional<StoredColumn>> columnOf,
      @Nullable ByteRanges filters) {
    return condition.mayHold(
        test ->
            columnOf
                .apply(test)
                .map(columns::get)
                .map(
                    column ->
                        column.mayPassByStatistics(test.test())
                            && (filters == null
                                || column.mayPassByBloomFilter(test.test(), filters)))
                .orElse(true));
  }

  /**
   * Returns the rows that may match, counted from the group's start.
   *
   * @param columnOf gives the column to run a test on. Without one, or if the group cannot test it,
   *     every row passes.
   * @param isMissingNull whether a column that the file lacks is null, and no constant or default
   */
  public RoaringBitmap find(
      Condition condition,
      Function<Condition.Test, Optional<StoredColumn>> columnOf,
      boolean isMissingNull) {
    Predicate<Condition.Test> passesIfMissing =
        test ->
            !isMissingNull
                || test.test().holds(null)
                || columnOf.apply(test).filter(this::lacks).isEmpty();
    Map<StoredColumn, SearchedColumn.Reading> readings = new HashMap<>();
    RoaringBitmap left = RoaringBitmap.bitmapOfRange(0, rows);
    // The page indexes of all columns come before the values of any.
    for (boolean readsValues : List.of(false, true)) {
      left =
          narrow(
              condition,
              left,
              (test, among) ->
                  columnOf
                      .apply(test)
                      .filter(this::canTest)
                      .map(
                          column ->
                              readings.computeIfAbsent(
                                  column, key -> requireNonNull(columns.get(key)).newReading()))
                      .map(
                          reading ->
                              readsValues
                                  ? reading.passing(test.test(), among)
                                  : reading.inPagesThatMayPass(test.test(), among))
                      .orElseGet(() -> passesIfMissing.test(test) ? among : new RoaringBitmap()));
    }
    return left;
  }

  int columnCount() {
    return columns.size() + nulls.size() / 16;
  }

  private static RoaringBitmap narrow(
      Condition condition,
      RoaringBitmap among,
      BiFunction<Condition.Test, RoaringBitmap, RoaringBitmap> tests) {
    RoaringBitmap left = among;
    if (among.isEmpty()) {
      return among;
    } else if (condition instanceof Condition.Test test) {
      left = tests.apply(test, among);
    } else if (condition instanceof Condition.All all) {
      for (Condition part : all.parts()) {
        left = narrow(part, left, tests);
      }
    } else if (condition instanceof Condition.Any any) {
      left = new RoaringBitmap();
      for (Condition part : any.parts()) {
        left.or(narrow(part, RoaringBitmap.andNot(among, left), tests));
      }
    }
    return left;
  }
}
