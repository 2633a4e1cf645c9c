package dev.thaw.storage.archive.maintain;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.columns.convert.DeclaredType;
import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.columns.table.ColumnReplacement;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.InterceptingCatalog;
import dev.thaw.storage.Settings;
import dev.thaw.storage.StandInCatalog;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.copy.ProblemLog;
import dev.thaw.storage.archive.copy.TopicArchiver;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.inspect.StatusCheck;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.generic.RestoredRowReader;
import dev.thaw.storage.table.index.StoredSize;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.write.ValueStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A column that replaces another has its name only at snapshots in which it has every value. */
class ColumnRefillTest extends ArchiveFixture {
  private static final Settings JSON = KEEP.columns(ColumnSettings.ofValue(PayloadFormat.JSON));
  private static final ObjectMapper MAPPER =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  /** Where the records have each field, and the table its column. */
  private static final List<String> PATHS =
      List.of("price", "id", "mixed", "ship/cost", "items/price", "stock", "seen");

  /** Sums, counts and time ranges follow from each row having exactly its record's values. */
  @ParameterizedTest
  @CsvSource({"1, BOTH", "2, BOTH", "2, COLUMNS"})
  void theSameRecordsGiveTheSameAnswersInAnyOrder(long seed, ValueStore store) {
    topic = kafka.newTopic("orders", 3);
    catalog =
        new InterceptingCatalog(
            real,
            commit -> {
              commit.run();
              assertNoColumnLacksValues();
            });
    Random random = new Random(seed);
    List<String> records =
        new ArrayList<>(IntStream.range(0, 60).mapToObj(ColumnRefillTest::record).toList());
    Collections.shuffle(records, random);

    // The first commits are small, so that they fix types which later records outgrow.
    for (int from = 0, size = 1;
        from < records.size();
        from += size, size += 1 + random.nextInt(4 * size)) {
      records.subList(from, Math.min(records.size(), from + size)).stream()
          .collect(groupingBy(record -> random.nextInt(3)))
          .forEach((partition, some) -> send(partition, some.toArray(String[]::new)));
      assertThat(archive(JSON.store(store)).faults()).isEmpty();
    }

    assertThat(table().schema().columns())
        .extracting(column -> column.name() + " " + column.type().typeId())
        .filteredOn(column -> !column.startsWith("kafka_"))
        .containsExactlyInAnyOrder(
            "price DOUBLE",
            "id LONG",
            "mixed DECIMAL",
            "ship STRUCT",
            "items LIST",
            "stock MAP",
            "seen TIMESTAMP");
    assertThat(ColumnChanges.of(open(real).metadata()).replacements())
        .as("seed %d", seed)
        .isNotEmpty()
        .noneMatch(ColumnReplacement::pending);
    assertThat(rows()).hasSize(60).allMatch(row -> row.getField(ThawLayout.ERROR) == null);
    assertThat(rows().stream().mapToDouble(row -> (Double) row.getField("price")).sum())
        .isEqualTo(1772.5);
    assertThat(replay())
        .isEqualTo(topic.read().stream().filter(record -> record.partition() == 0).toList());
    assertThat(StoredSize.of(table(), files()).storedOnce())
        .isEqualTo(store == ValueStore.BOTH ? 0 : 60);
  }

  /** A REST catalog checks only what a commit says that it needs, and an append needs no schema. */
  @Test
  void anArchiverThatStillHasTheOldColumnCommitsNothingAfterTheNameHasMoved() throws IOException {
    topic = kafka.newTopic("orders", 2);
    send(0, "{'price':10}");
    archive(JSON);
    send(1, "{'price':11}");
    try (StandInCatalog server = new StandInCatalog(real)) {
      Catalog rest = CatalogFactory.open(server.settings());
      InterceptingCatalog delayed = new InterceptingCatalog(rest, Runnable::run);
      TopicArchiver slow = steps(delayed, JSON);
      delayed.aroundNextCommit(
          commit -> {
            send(0, "{'price':10.5}");
            catchUp(steps(rest, JSON), 0);
            commit.run();
          });

      catchUp(slow, 1);
      CatalogFactory.close(rest);
    }

    assertThat(rows())
        .extracting(row -> row.getField("price"))
        .containsExactlyInAnyOrder(10.0, 10.5, 11.0);
  }

  @Test
  void maintenanceFillsItsOwnPartitionsAndTheLastGivesTheName() {
    topic = kafka.newTopic("orders", 2);
    send(0, "{'other':1}");
    archive(JSON);
    String early = firstFile().location();
    send(0, "{'price':10}");
    send(1, "{'price':11}");
    archive(JSON);
    send(1, "{'price':10.5}");
    catchUp(paused(JSON), 1);

    maintain(Set.of(0));
    assertThat(table().schema().findField("price")).isNull();
    try (TopicReader reader = archiver(real).newReader()) {
      assertThat(
              new StatusCheck(archiver(real), reader)
                  .of(topic.name(), ID, Optional.of(JSON.of(topic)))
                  .partitions()
                  .get(0)
                  .notices())
          .anyMatch(
              notice ->
                  notice.message().contains("column price, until the old rows have it as double"));
    }
    maintain(Set.of(1));

    assertThat(rows())
        .extracting(row -> row.getField("price"))
        .containsExactlyInAnyOrder(null, 10.0, 10.5, 11.0);
    assertThat(files()).extracting(file -> file.file().location()).contains(early);
    assertThat(table().schemas().get(table().currentSnapshot().schemaId()).findField("price"))
        .isNotNull();
  }

  @Test
  void compactionDoesNotPassUnfilledRowsOffAsFilled() {
    send(0, "{'n':-1}");
    archive(JSON);
    TopicArchiver paused = paused(JSON);
    for (int i = 0; i < 9; i++) {
      send(0, "{'n':0.5}");
      catchUp(paused, 0);
    }
    new TableMaintenance(open(real), MaintenanceSettings.DEFAULTS, 1 << 20, Optional.empty(), clock)
        .finish(Set.of(0));
    assertThat(files()).hasSize(1);

    maintain(Set.of(0));

    assertThat(rows()).extracting(row -> row.getField("n")).startsWith(-1.0, 0.5);
  }

  @Test
  void aRowKeepsItsOtherColumnsAndWithoutItsBytesItsNumber() throws IOException {
    send(0, "{'price':10,'name':'Ada'}", "{'price':11,'name':'Bo'}", "{'price':12}");
    archive(JSON);
    TestTable.rewrite(
        table(),
        FileFormat.PARQUET,
        row -> {
          row.setField(row.getField("price").equals(10L) ? "name" : ThawLayout.VALUE, null);
          return true;
        },
        true);
    TestTable.deleteOffsets(table(), List.of(2L));
    send(0, "{'price':10.5}");

    archive(JSON.withoutMaintenance());

    assertThat(rows())
        .extracting(row -> row.getField("price"), row -> row.getField("name"))
        .containsExactly(tuple(10.0, null), tuple(11.0, "Bo"), tuple(10.5, null));
  }

  @Test
  void aRollbackToUnfilledFilesIsFilledAgain() {
    send(0, "{'price':10}");
    archive(JSON);
    long before = table().currentSnapshot().snapshotId();
    send(0, "{'price':10.5}");
    archive(JSON);
    send(0, "{'price':9007199254740993}");
    archive(JSON);
    table().manageSnapshots().rollbackTo(before).commit();
    // Any commit on top must not make the rollback look filled.
    open(real).raiseFence(open(real).metadata().lastSequenceNumber());
    assertThat(table().schema().findField("price")).isNull();

    archive(JSON);

    assertThat(rows())
        .extracting(row -> comparable(row.getField("price").toString()))
        .containsExactly(comparable("10"), comparable("10.5"), comparable("9007199254740993"));
  }

  @Test
  void theOldColumnStaysIfItHasNumbersThatTheNewOneCannotHold() {
    send(0, "{'p':0.5}", "{'p':6.02e23}");
    archive(JSON);
    send(0, "{'p':9007199254740993}");

    archive(JSON);

    assertThat(rows())
        .extracting(
            row -> row.getField("p") != null,
            row -> row.getField("p_double"),
            row -> row.getField(ThawLayout.ERROR))
        .containsExactly(
            tuple(true, 0.5, null),
            tuple(false, 6.02e23, "p: no type holds this number together with the others"),
            tuple(true, null, null));
  }

  @Test
  void aConfigThatNoLongerSelectsAFieldKeepsItsValues() {
    send(0, "{'id':1,'ship':{'cost':1,'city':'Oslo'}}");
    archive(JSON);
    send(0, "{'id':2,'ship':{'cost':1.5}}");
    catchUp(paused(JSON), 0);

    archive(declaring("id", Types.LongType.get(), Optional.of(false)));

    assertThat(rows())
        .extracting(row -> row.getField("ship").toString())
        .containsExactly("Record(Oslo, 1.0)", "Record(null, 1.5)");
  }

  @Test
  void anArchiverWhoseConfigLacksADeclarationLeavesThatColumnToOthers() {
    Settings declared = declaring("at", Types.TimestampType.withZone(), Optional.empty());
    send(0, "{'at':1700000000}");
    TopicArchiver old = steps(real, JSON);
    catchUp(old, 0);
    catchUp(paused(declared), 0);
    send(0, "{'at':1700000001}");
    catchUp(old, 0);
    assertThat(table().schema().findField("at")).isNull();

    archive(declared);
    send(0, "{'at':1700000002}");
    catchUp(old, 0);

    assertThat(rows())
        .extracting(
            row -> String.valueOf(row.getField("at")),
            row -> row.getField("at_long"),
            row -> row.getField(ThawLayout.ERROR))
        .containsExactly(
            tuple("2023-11-14T22:13:20Z", 1700000000L, null),
            tuple("2023-11-14T22:13:21Z", 1700000001L, null),
            tuple(
                "null",
                1700000002L,
                "at: its type was declared, and the config no longer has that"));
  }

  private static Settings declaring(
      String field, Type.PrimitiveType type, Optional<Boolean> otherFields) {
    return KEEP.columns(
        new ColumnSettings(
            PayloadSettings.of(PayloadFormat.BYTES),
            new PayloadSettings(PayloadFormat.JSON, Optional.empty(), otherFields),
            List.of(
                new MappedColumn(
                    field,
                    new FieldPath(FieldPath.Root.VALUE, List.of(field)),
                    Optional.of(new DeclaredType(type, TimeFormat.AUTO))))));
  }

  private static String record(int i) {
    String number = i % 12 == 11 ? i + ".5" : String.valueOf(i);
    return "{'price':%1$s,'id':%2$d,'mixed':%3$s,'ship':{'cost':%4$s},'items':[{'price':%5$d},{'price':%1$s}],'stock':{'sku%5$d':%4$s},'seen':'%6$s'}"
        .formatted(
            number,
            Long.MAX_VALUE - i,
            i % 20 == 7 ? (1L << 53) + i : number,
            i % 15 == 3 ? "0.25" : "1",
            i,
            "2026-12-%02d".formatted(1 + i % 28) + (i % 5 == 0 ? "T10:30:00+01:00" : ""));
  }

  private void assertNoColumnLacksValues() {
    Table table = table();
    Schema schema = table.schema();
    List<Record> rows = new ArrayList<>();
    files()
        .forEach(
            file ->
                RestoredRowReader.ofArchive(table).read(file, schema, row -> rows.add(row.copy())));
    for (Record row : rows) {
      for (String path : PATHS) {
        List<String> steps = List.of(path.split("/", -1));
        // While `stock` is a struct, its fields are columns like any others.
        Types.NestedField column = schema.findField(path.replace('/', '.'));
        if (column != null && !column.type().isStructType()) {
          assertThat(inRow(row, steps).toList())
              .as(path)
              .containsExactlyElementsOf(
                  inRecord(parse((ByteBuffer) row.getField(ThawLayout.VALUE)), steps).toList());
        }
      }
    }
  }

  private static Stream<Object> inRow(Object value, List<String> steps) {
    if (value instanceof Collection<?> list) {
      return list.stream().flatMap(element -> inRow(element, steps));
    } else if (value instanceof Map<?, ?> map) {
      return inRow(map.values(), steps);
    } else if (value instanceof Record struct) {
      return inRow(struct.getField(steps.get(0)), steps.subList(1, steps.size()));
    }
    return Stream.ofNullable(value).map(found -> comparable(found.toString()));
  }

  private static Stream<Object> inRecord(JsonNode value, List<String> steps) {
    if (value.isArray() || (value.isObject() && steps.isEmpty())) {
      return value.valueStream().flatMap(inner -> inRecord(inner, steps));
    }
    return steps.isEmpty()
        ? Stream.of(comparable(value.asText()))
        : inRecord(value.get(steps.get(0)), steps.subList(1, steps.size()));
  }

  private static Object comparable(String text) {
    return text.startsWith("2026-")
        ? OffsetDateTime.parse(text.contains("T") ? text : text + "T00:00Z").toInstant()
        : new BigDecimal(text).stripTrailingZeros();
  }

  private static JsonNode parse(ByteBuffer value) {
    try {
      return MAPPER.readTree(Utils.toArray(value));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** It leaves the old rows alone, as where there are too many to fill at once. */
  private TopicArchiver paused(Settings typed) {
    ArchivedTopic usual = typed.of(topic);
    ArchiveSettings settings = usual.settings();
    return new TopicArchiver(
        archiver(real),
        new ArchivedTopic(
            usual.name(),
            ID,
            Optional.empty(),
            new ArchiveSettings(
                settings.every(),
                settings.from(),
                settings.fileSize(),
                settings.store(),
                settings.partitionBy(),
                settings.bloomFilters(),
                settings.trim(),
                settings.maintenance(),
                Set.of(ArchiverActivity.MAINTENANCE)),
            usual.columns(),
            true,
            Optional.empty()),
        new ArchiverContext.Listener() {},
        new ProblemLog(topic.name()));
  }

  private void maintain(Set<Integer> partitions) {
    archiver(real)
        .maintenance(JSON.of(topic), open(real), MaintenanceSettings.DEFAULTS)
        .finish(partitions);
  }

  private void catchUp(TopicArchiver steps, int partition) {
    try (TopicReader reader = archiver(real).newReader()) {
      boolean more = true;
      while (more) {
        more = steps.step(reader, owned -> owned == partition, () -> false);
      }
    }
  }

  private void send(int partition, String... values) {
    topic.send(
        Stream.of(values)
            .map(value -> topic.record(partition, 1000, value.replace('\'', '"').getBytes(UTF_8)))
            .toList());
  }
}
