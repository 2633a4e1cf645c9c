package dev.thaw.storage.replay.tabletopic;

import static dev.thaw.storage.Lake.text;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.thaw.storage.Lake;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A seed changes a table in every way, while two replicas look now and then, and restart. Iceberg's
 * own reader says what the table has. {@code -Dthaw.seeds=100} tries more.
 */
class TableTopicOracleTest extends ServedTable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private record Place(int partition, long offset) {}

  private Random random;
  private int version;
  private long nextId;
  private int nextValue;
  private String extra = "";

  private Map<Place, SeenRecord> served = Map.of();
  private final Map<Integer, Long> ends = new HashMap<>();

  /** By id, how many rows were inserted since the last look. */
  private final Map<Long, Long> inserted = new HashMap<>();

  /** These have had a value in a column that comes and goes, so a rewrite may change them. */
  private final Set<Long> withExtra = new HashSet<>();

  private final Set<Long> withDropped = new HashSet<>();

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("thaw.seeds", 4));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void noRowIsMissedOrRepeatedAndNoOffsetChangesItsRecord(int seed) {
    random = new Random(seed);
    version = new int[] {2, 3, 1, 3}[seed % 4];
    if (seed % 4 == 3) {
      offsets = Optional.of(OffsetSource.of(OffsetSource.Kind.ROW_IDS));
    }
    partitions = OptionalInt.of(3);
    create(version);
    ReplayService[] replicas = {lake.history(), lake.history()};
    insert();
    for (int step = 0; step < 30; step++) {
      change();
      int which = random.nextInt(2);
      if (random.nextInt(8) == 0) {
        replicas[which].close();
        replicas[which] = lake.history();
      }
      if (random.nextInt(5) < 2) {
        // Half of the time, the other replica races this one to the ledger.
        Supplier<ReplaySnapshot> load = () -> view(replicas[1 - which]);
        Supplier<ReplaySnapshot> other = random.nextBoolean() ? supplyAsync(load)::join : load;
        check(view(replicas[which]), "step " + step);
        assertThat(Lake.replay(other.get())).containsExactlyInAnyOrderElementsOf(served.values());
      }
    }
  }

  private void check(ReplaySnapshot view, String step) {
    Map<Place, SeenRecord> now =
        Lake.replay(view).stream()
            .collect(toMap(record -> new Place(record.partition(), record.offset()), identity()));
    Map<Map<String, Long>, Long> inTable = count(tableRows().stream());
    assertThat(contents(now.values())).as("%s serves each row once", step).isEqualTo(inTable);

    List<SeenRecord> kept = new ArrayList<>();
    now.forEach(
        (place, record) -> {
          if (place.offset < ends.getOrDefault(place.partition, 0L)) {
            assertThat(record)
                .as("%s, where a consumer has been", step)
                .isEqualTo(served.get(place));
            kept.add(record);
          }
        });
    Map<Map<String, Long>, Long> keptRows = contents(kept);
    contents(served.values())
        .forEach(
            (row, before) -> {
              long stayed =
                  inTable.getOrDefault(row, 0L) - inserted.getOrDefault(row.get("id"), 0L);
              if (!withDropped.contains(row.get("id"))) {
                assertThat(keptRows.getOrDefault(row, 0L))
                    .as("%s does not repeat %s", step, row)
                    .isGreaterThanOrEqualTo(Math.min(before, stayed));
              }
            });
    view.contents()
        .coverage()
        .forEach(
            (partition, coverage) -> {
              assertThat(coverage.end()).isGreaterThanOrEqualTo(ends.getOrDefault(partition, 0L));
              ends.put(partition, coverage.end());
            });
    served = now;
    inserted.clear();
  }

  private void change() {
    RowEditor editor =
        edit(
            version > 1 && random.nextBoolean()
                ? RowEditor.Mode.MERGE_ON_READ
                : RowEditor.Mode.COPY_ON_WRITE);
    Predicate<Record> some = row -> random.nextInt(6) == 0;
    switch (table.files().isEmpty() ? 0 : random.nextInt(15)) {
      case 0, 1, 2 -> insert();
      case 3 -> table.compact();
      case 4 -> table.expire();
      case 5 -> {
        table.compact();
        table.expire();
      }
      case 6 -> editor.delete(some);
      case 7, 8 -> editor.update(some, this::alter);
      case 9 -> editor.update(some, row -> {});
      case 10 -> {
        if (version > 1) {
          table.deleteEqual("id", random.nextLong(nextId));
        }
      }
      case 11 -> overwrite();
      case 12 -> {
        List<Long> earlier = SnapshotUtil.currentAncestorIds(table.table());
        long target = earlier.get(random.nextInt(Math.min(4, earlier.size())));
        table.table().manageSnapshots().rollbackTo(target).commit();
      }
      default -> changeColumns();
    }
  }

  /** Some rows are equal to others, or to ones that have been deleted. */
  private void insert() {
    long[] ids =
        random
            .longs(2 + random.nextInt(5))
            .map(any -> nextId > 0 && any % 3 == 0 ? random.nextLong(nextId) : nextId++)
            .toArray();
    append(ids);
    for (long id : ids) {
      inserted.merge(id, 1L, Long::sum);
    }
  }

  private void alter(Record row) {
    String column = extra.isEmpty() || random.nextBoolean() ? "n" : extra;
    if (column.equals(extra)) {
      withExtra.add((Long) row.getField("id"));
    }
    nextValue++;
    row.setField(column, isLong(column) ? (Object) (long) nextValue : (Object) nextValue);
  }

  /** Loads most rows anew, without their row ids, and one more. */
  private void overwrite() {
    OverwriteFiles overwrite =
        table.table().newOverwrite().overwriteByRowFilter(Expressions.alwaysTrue());
    List<Record> rows = new ArrayList<>();
    IcebergGenerics.read(table.table()).build().forEach(rows::add);
    rows.removeIf(row -> random.nextInt(8) == 0);
    table.write(table.table().schema(), rows).forEach(overwrite::addFile);
    table.write(List.of(LakeTable.row("id", nextId++))).forEach(overwrite::addFile);
    overwrite.commit();
  }

  private void changeColumns() {
    if (!isLong("n") && random.nextBoolean()) {
      table.table().updateSchema().updateColumn("n", Types.LongType.get()).commit();
    } else if (extra.isEmpty()) {
      extra = "c" + nextValue++;
      table.table().updateSchema().addColumn(extra, Types.IntegerType.get()).commit();
    } else {
      table.table().updateSchema().deleteColumn(extra).commit();
      extra = "";
      withDropped.addAll(withExtra);
    }
  }

  private boolean isLong(String column) {
    return table.table().schema().findType(column).equals(Types.LongType.get());
  }

  private List<Map<String, Long>> tableRows() {
    List<Map<String, Long>> rows = new ArrayList<>();
    IcebergGenerics.read(table.table())
        .build()
        .forEach(row -> rows.add(content(column -> (Number) row.getField(column))));
    return rows;
  }

  private Map<Map<String, Long>, Long> contents(Collection<SeenRecord> records) {
    return count(
        records.stream()
            .map(TableTopicOracleTest::json)
            .map(value -> content(column -> value.path(column).numberValue())));
  }

  /** Has the values in today's columns that are not null. */
  private Map<String, Long> content(Function<String, Number> values) {
    Map<String, Long> content = new TreeMap<>();
    for (Types.NestedField column : table.table().schema().columns()) {
      Optional.ofNullable(values.apply(column.name()))
          .ifPresent(value -> content.put(column.name(), value.longValue()));
    }
    return content;
  }

  private static <T> Map<T, Long> count(Stream<T> items) {
    return items.collect(groupingBy(identity(), counting()));
  }

  private static JsonNode json(SeenRecord record) {
    try {
      return JSON.readTree(text(record.value()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
