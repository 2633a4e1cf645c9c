package dev.thaw.storage.replay.tabletopic;

import static dev.thaw.storage.Lake.text;
import static dev.thaw.testkit.LakeTable.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.storage.Lake;
import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.AsOf;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import dev.thaw.storage.table.layout.KafkaColumn;
import dev.thaw.storage.table.layout.LayoutSettings;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import dev.thaw.testkit.TestSchemas;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What offsets a table's rows get, and that they keep them. */
class TableTopicsTest {
  private static final Schema SCHEMA = TestSchemas.of("id long, n int");

  private Lake lake;
  private LakeTable table;
  private long nextId;

  private OptionalInt partitions = OptionalInt.empty();
  private Optional<OffsetSource> offsets = Optional.empty();
  private Optional<AsOf> asOf = Optional.empty();
  private Optional<RebuildSettings> rebuild = Optional.empty();
  private LayoutSettings layout = LayoutSettings.DETECT;
  private String name = "events";

  @BeforeEach
  void open(@TempDir Path folder) {
    lake = new Lake(folder);
  }

  @AfterEach
  void close() {
    lake.close();
  }

  @Test
  void aRollbackHidesRowsAndNeverReusesTheirOffsets() {
    create(2);
    append(2);
    long first = table.table().currentSnapshot().snapshotId();
    append(2);
    ReplayService history = lake.history();
    view(history);
    table.compact();
    view(history);

    table.table().manageSnapshots().rollbackTo(first).commit();
    append(1);

    assertThat(Lake.replay(view(history)))
        .extracting(r -> r.offset() + ":" + id(r))
        .containsExactly("0:0", "1:1", "4:4");
  }

  @Test
  void replicasThatStartTogetherWriteOneLedger() {
    create(2);
    for (int round = 0; round < 3; round++) {
      append(3);
      List<CompletableFuture<Optional<ReplaySnapshot>>> loads =
          Stream.generate(lake::history)
              .limit(3)
              .map(history -> history.track(source()).refresh())
              .toList();
      append(3);
      List<SeenRecord> longest = Lake.replay(view(lake.history()));
      assertThat(ids(longest)).isEqualTo(LongStream.range(0, nextId).boxed().toList());
      loads.forEach(
          load ->
              assertThat(longest)
                  .startsWith(Lake.replay(load.join().orElseThrow()).toArray(SeenRecord[]::new)));
    }
  }

  @Test
  void aColumnGivesOffsetsAndAKeyPicksThePartitionAsAProducerWould() {
    create(2);
    offsets = Optional.of(new OffsetSource(OffsetSource.Kind.COLUMN, "id"));
    partitions = OptionalInt.of(4);
    rebuild =
        Optional.of(
            new RebuildSettings(
                Optional.of(
                    new RebuildSettings.PayloadRule(
                        Optional.empty(),
                        Optional.empty(),
                        OptionalInt.empty(),
                        Optional.empty(),
                        List.of("n"),
                        true)),
                Optional.empty()));
    table.append(
        Stream.concat(
                LongStream.range(10, 40).mapToObj(id -> row("id", id, "n", (int) id % 7)),
                Stream.of(row("n", 1)))
            .toList());
    ReplaySnapshot view = view(lake.history());
    List<SeenRecord> before = Lake.replay(view);
    assertThat(before)
        .hasSize(30)
        .allSatisfy(
            record -> {
              assertThat(record.offset()).isEqualTo(id(record));
              assertThat(text(record.key())).isEqualTo("" + id(record) % 7);
              assertThat(record.partition())
                  .isEqualTo(
                      org.apache.kafka.clients.producer.internals.BuiltInPartitioner
                          .partitionForKey(Utils.toArray(record.key()), 4));
            });
    assertThat(view.contents().fidelity().unplaced()).isOne();
    assertThat(view.contents().fidelity().notes())
        .as("what doctor says")
        .anyMatch(
            note -> note.contains("To get every update, serve the table under a new topic name"));

    table
        .table()
        .updateSchema()
        .updateColumn("n", Types.LongType.get())
        .addColumn("more", Types.StringType.get())
        .commit();
    table.compact();
    table.expire();
    assertThat(Lake.replay(view(lake.history()))).isEqualTo(before);
  }

  @Test
  void aTopicCanBePinned() {
    create(2);
    append(1);
    Snapshot first = table.table().currentSnapshot();
    table
        .table()
        .manageSnapshots()
        .createTag("then", first.snapshotId())
        .createBranch("side", first.snapshotId())
        .commit();
    await().until(() -> System.currentTimeMillis() > first.timestampMillis());
    table.table().updateSchema().addColumn("later", Types.StringType.get()).commit();
    append(1);
    table
        .table()
        .newAppend()
        .appendFile(table.write(List.of(row("id", 9L))).get(0))
        .toBranch("side")
        .commit();

    for (AsOf pin :
        List.of(
            new AsOf.SnapshotId(first.snapshotId()),
            new AsOf.Time(Instant.ofEpochMilli(first.timestampMillis())),
            new AsOf.Ref("then", true))) {
      assertThat(pinned(pin))
          .extracting(r -> text(r.value()))
          .containsExactly("{\"id\":0,\"n\":1}");
    }
    assertThat(ids(pinned(new AsOf.Ref("side", false)))).containsExactly(0L, 9L);
    assertThatThrownBy(() -> pinned(new AsOf.Ref("side", true)))
        .rootCause()
        .hasMessageContaining("has no tag side. Correct `as-of`");
    assertThatThrownBy(() -> pinned(new AsOf.Time(Instant.EPOCH)))
        .rootCause()
        .hasMessageContaining("no snapshot as old as");
  }

  @Test
  void whatWasFixedAtFirstUseCannotChange() {
    create(2);
    append(1);
    view(lake.history());

    partitions = OptionalInt.of(2);
    assertRefused("first served with `partitions: 1`");
    partitions = OptionalInt.empty();
    offsets = Optional.of(new OffsetSource(OffsetSource.Kind.COLUMN, "id"));
    assertRefused("first served with `offsets` from append-order");
    offsets = Optional.empty();
    rebuild =
        Optional.of(
            new RebuildSettings(
                Optional.of(
                    RebuildSettings.PayloadRule.of(dev.thaw.codec.format.PayloadFormat.STRING)),
                Optional.empty()));
    assertRefused("first served with the settings {rebuild.value.format=json}");
    rebuild = Optional.empty();
    lake.catalog.dropTable(Lake.ID);
    create(2);
    assertRefused("first served with another table");
  }

  @Test
  void aLedgerThatIsDroppedUnderARunningReplicaIsNotBegunAnew() {
    create(2);
    append(1);
    ReplayService running = lake.history();
    view(running);
    append(1);

    lake.catalog.dropTable(TableIdentifier.of("coldset", "thaw_ledger_events"));
    assertThatThrownBy(() -> view(running)).rootCause().hasMessageContaining("was dropped");
  }

  @Test
  void lookingWritesNoLedger() {
    create(2);
    append(2);
    assertThat(
            Lake.replay(
                view(lake.history(16 << 20, 0, ContentsReaderFactory.readOnly(Optional.empty())))))
        .hasSize(2);
    assertThat(lake.catalog.tableExists(TableIdentifier.of("coldset", "thaw_ledger_events")))
        .isFalse();
  }

  @Test
  void anotherWritersArchiveKeepsItsOffsetsUnderANewName() {
    List<SeenRecord> records = Lake.records(1, 2, 30);
    table = lake.create(SparkRows.SCHEMA, spec -> spec, Map.of());
    table.append(SparkRows.of("gone", records));
    assertThat(Lake.replay(view(lake.history()))).isEqualTo(records);

    table.append(SparkRows.of("secrets", Lake.records(2, 3, 40)));
    assertThat(Lake.replay(view(lake.history()))).isEqualTo(records);
    name = "unclear";
    assertRefused(
        "has the topics [gone, secrets]. Say which one to serve as unclear in `layout.topic-name`");
  }

  @Test
  void aTopicColumnPicksTheRowsInAppendOrderToo() {
    table = lake.create("id long, kind string");
    table.append(List.of(row("id", 0L, "kind", "secrets"), row("id", 1L, "kind", "orders")));
    layout = new LayoutSettings(Optional.empty(), Map.of(), Optional.of("orders"));
    assertRefused("Name it in `layout.topic`");

    layout =
        new LayoutSettings(
            Optional.empty(), Map.of(KafkaColumn.TOPIC, "kind"), Optional.of("orders"));
    assertThat(ids(Lake.replay(view(lake.history())))).containsExactly(1L);
  }

  @Test
  void aColumnsOffsetKeepsItsTypesAndStaysReadableWhenOtherColumnsChange() {
    table =
        lake.create(
            new Schema(
                Types.NestedField.required(1, "id", Types.LongType.get()),
                Types.NestedField.required(2, "gone", Types.StringType.get()),
                Types.NestedField.optional(
                    3, "f", Types.ListType.ofRequired(4, Types.FloatType.get()))),
            spec -> spec,
            Map.of(TableProperties.FORMAT_VERSION, "3"));
    table.append(List.of(row("id", 0L, "gone", "x", "f", List.of(1.1f))));
    offsets = Optional.of(new OffsetSource(OffsetSource.Kind.COLUMN, "id"));
    view(lake.history());

    table
        .table()
        .updateSchema()
        .updateColumn("f.element", Types.DoubleType.get())
        .deleteColumn("gone")
        .commit();
    assertThat(Lake.replay(view(lake.history())))
        .extracting(r -> text(r.value()))
        .containsExactly("{\"id\":0,\"gone\":\"x\",\"f\":[1.1]}");

    table.compact();
    assertThat(Lake.replay(view(lake.history())))
        .extracting(r -> text(r.value()))
        .containsExactly("{\"id\":0,\"gone\":null,\"f\":[1.1]}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"append-order", "row-ids", "column id"})
  void aFileLargerThanTheSpillFolderIsReadARowGroupAtATime(String source) {
    table =
        lake.create(
            SCHEMA,
            spec -> spec,
            Map.of(
                TableProperties.FORMAT_VERSION,
                "3",
                TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
                "20000"));
    append(60_000);
    offsets = Optional.of(OffsetSource.parse(source));
    partitions = OptionalInt.of(2);

    List<SeenRecord> records =
        Lake.replay(
            view(lake.history(2 << 20, 1 << 19, ContentsReaderFactory.serving(Optional.empty()))));

    assertThat(records)
        .hasSize(60_000)
        .allMatch(record -> id(record) == 2 * record.offset() + record.partition());
  }

  private void assertRefused(String message) {
    assertThatThrownBy(() -> view(lake.history())).rootCause().hasMessageContaining(message);
  }

  private List<SeenRecord> pinned(AsOf pin) {
    asOf = Optional.of(pin);
    name = "pinned" + nextId++;
    return Lake.replay(view(lake.history()));
  }

  private void create(int version) {
    table = lake.create(SCHEMA, spec -> spec, Map.of(TableProperties.FORMAT_VERSION, "" + version));
  }

  private void append(int count) {
    table.append(Stream.generate(() -> row("id", nextId++, "n", 1)).limit(count).toList());
  }

  private TableBinding source() {
    return new TableBinding(
        name,
        Lake.ID,
        new ReadSettings(layout, rebuild, false),
        Optional.of(new TableTopicSettings(partitions, offsets, asOf, Namespace.of("coldset"))));
  }

  private ReplaySnapshot view(ReplayService history) {
    return Lake.view(history, source());
  }

  private static List<Long> ids(List<SeenRecord> records) {
    return records.stream().map(TableTopicsTest::id).toList();
  }

  private static long id(SeenRecord record) {
    return Long.parseLong(text(record.value()).replaceFirst("\\{\"id\":(\\d+).*", "$1"));
  }
}
