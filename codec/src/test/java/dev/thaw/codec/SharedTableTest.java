package dev.thaw.codec;

import static dev.thaw.codec.Bytes.avro;
import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.json;
import static dev.thaw.codec.Bytes.record;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.format.PayloadFormat;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Other archivers and SQL users change the table too, and its catalog fails. */
class SharedTableTest {
  private static final ColumnSettings JSON = ColumnSettings.ofValue(PayloadFormat.JSON);

  private final TestTable table = new TestTable();

  @Test
  void preparingCommitsOnceAndMakesNoSnapshot() {
    TestTable.Feed feed = table.feed(PayloadFormat.STRING);
    TypedRow first = feed.add(json("é"));
    table.feed(PayloadFormat.STRING);
    table.load().updateSchema().addColumn("note", Types.StringType.get()).commit();
    feed.refresh();

    assertThat(table.commits()).isEqualTo(2);
    assertThat(table.load().snapshots()).isEmpty();
    assertThat(feed.add(new byte[0]).schema()).isSameAs(first.schema());
    assertThat(first.schema().columns())
        .extracting(Types.NestedField::name)
        .containsExactly("kafka_error", "kafka_value_decoded");
    assertThat(table.printedRows())
        .containsExactly("{kafka_value_decoded=é}", "{kafka_value_decoded=}");
  }

  @Test
  void anArchiverWithAStaleTableTakesTheColumnsThatAnotherMade() {
    TestTable.Feed stale = table.feed(JSON);
    table.feed(JSON).json("{'id':1,'x':1}");
    stale.json("{'ID':2,'x':'two','id':3}");

    assertThat(table.printedRows()).containsExactly("{id=1, x=1}", "{id=3, ID_2=2, x_string=two}");
  }

  @Test
  void archiversThatRaceAllGetTheirColumns() {
    ExecutorService threads = Executors.newFixedThreadPool(8);
    try {
      IntStream.range(0, 8)
          .mapToObj(n -> CompletableFuture.runAsync(() -> addOwnAndSharedField(n), threads))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      threads.shutdownNow();
    }

    assertThat(table.columns()).hasSize(9).contains("shared long", "own7 long");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCommitThatLandedButWasReportedAsFailedIsNotRepeated(boolean isUnknown) {
    table.feed(JSON);
    RuntimeException failure =
        isUnknown
            ? new CommitStateUnknownException(new IOException())
            : new CommitFailedException("lost");
    Table lying =
        withCommits(
            commit -> {
              commit.run();
              throw failure;
            });

    table.new Feed(lying, JSON, TestTable.NO_REGISTRY).json("{'a':1}");

    assertThat(table.commits()).isEqualTo(2);
    assertThat(table.printedRows()).containsExactly("{a=1}");
  }

  @Test
  void aCatalogFailureIsThrownAndTheRecordCanBeTriedAgain() {
    table.feed(JSON);
    AtomicBoolean isDown = new AtomicBoolean(true);
    Table failing =
        withCommits(
            commit -> {
              if (isDown.get()) {
                throw new UncheckedIOException(new IOException("disk full"));
              }
              commit.run();
            });
    TestTable.Feed feed = table.new Feed(failing, JSON, TestTable.NO_REGISTRY);

    assertThatThrownBy(() -> feed.json("{'a':1}")).hasMessageContaining("disk full");
    isDown.set(false);
    feed.json("{'a':1}");

    assertThat(table.printedRows()).containsExactly("{a=1}");
  }

  @Test
  void aRenamedColumnStaysFilledAndADroppedOneReturns() throws IOException {
    try (FakeRegistry registry = new FakeRegistry()) {
      String schema = record("R", "a:'int'", "b:'int'");
      byte[] value = framed(registry.register("AVRO", schema), avro(schema, "{'a':1,'b':2}"));
      TestTable.Feed feed =
          table.feed(ColumnSettings.ofValue(PayloadFormat.AVRO), registry.client());
      feed.add(value);
      table
          .load()
          .updateSchema()
          .renameColumn("a", "first")
          .updateColumn("a", Types.LongType.get())
          .deleteColumn("b")
          .commit();
      feed.refresh();
      feed.add(value);
    }

    assertThat(table.columns()).containsExactly("first long", "b int");
    assertThat(table.printedRows()).containsExactly("{first=1}", "{first=1, b=2}");
  }

  @Test
  void aUsersColumnIsFilledOnlyIfItsNameAndTypeSuitAField() {
    table
        .load()
        .updateSchema()
        .addColumn("Amount", Types.DoubleType.get())
        .addColumn("day", Types.DateType.get())
        .addColumn("note", Types.StringType.get())
        .renameColumn("kafka_partition", "part")
        .commit();

    TypedRow row = table.feed(JSON).add(json("{'amount':1,'day':'Monday','part':3}"));

    assertThat(row.schema().columns())
        .extracting(Types.NestedField::name)
        .containsExactly("Amount", "kafka_error", "day_2", "part_2");
    assertThat(table.printedRows()).containsExactly("{Amount=1.0, day_2=Monday, part_2=3}");
  }

  @Test
  void aFieldIsNotNamedLikeAPartitionField() {
    table.load().updateSpec().addField("shard", Expressions.bucket("kafka_offset", 4)).commit();

    table.feed(JSON).columns.decode(TestTable.withValue(json("{'shard':1}")));

    assertThat(table.columns()).containsExactly("shard_2 long");
  }

  @Test
  void columnsAreFoundByNameIfTheirPropertyIsDamaged() {
    table.feed(JSON).json("{'a':{'b':1}}");
    table.load().updateProperties().set("thaw.column-sources", "?").commit();
    table.feed(JSON).json("{'a':{'b':2}}");

    assertThat(table.printedRows()).containsExactly("{a={b=1}}", "{a={b=2}}");
  }

  private void addOwnAndSharedField(int n) {
    TypedColumns columns = new TypedColumns(table.load(), JSON, TestTable.NO_REGISTRY);
    ByteBuffer value = ByteBuffer.wrap(json("{'shared':1,'own%d':2}".formatted(n)));
    TypedRow row = columns.decode(TestTable.withValue(value.array()));
    assertThat(row.values().getField("own" + n)).isEqualTo(2L);
    assertThat(table.load().schema().columns()).containsAll(row.schema().columns());
  }

  private Table withCommits(java.util.function.Consumer<Runnable> around) {
    TableOperations real = ((HasTableOperations) table.load()).operations();
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (!method.getName().equals("commit")) {
            return method.invoke(real, arguments);
          }
          around.accept(
              () -> real.commit((TableMetadata) arguments[0], (TableMetadata) arguments[1]));
          return null;
        };
    return new BaseTable(
        (TableOperations)
            Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {TableOperations.class}, handler),
        "events");
  }
}
