package dev.thaw.storage.archive.maintain;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.Settings;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.write.PartitionBy;
import dev.thaw.testkit.SeenRecord;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class RetypeTest extends ArchiveFixture {
  private static final Settings JSON = TRIM.columns(ColumnSettings.ofValue(PayloadFormat.JSON));

  @Test
  void typesOldRowsFromAPointInTimeAndLeavesTheirBytes() {
    send("{'a': 1}", "{'a': 2, 'b': {'c': 'x'}}", "not json", "{'a': 4, 'b': {'d': [true]}}");
    List<SeenRecord> before = topic.read();
    archive(TRIM);

    assertThat(retype(catalog, Optional.of(Instant.ofEpochMilli(1000))))
        .isEqualTo(new TableRetyper.Result(3, 1));

    assertThat(rows())
        .extracting(
            row -> row.getField("a"),
            row -> String.valueOf(row.getField("b")),
            row -> row.getField(ThawLayout.ERROR) != null)
        .containsExactly(
            tuple(null, "null", false),
            tuple(2L, "Record(x, null)", false),
            tuple(null, "null", true),
            tuple(4L, "Record(null, [true])", false));
    assertThat(replay()).isEqualTo(before);
  }

  @Test
  void keepsAColumnThatAUserFilled() throws IOException {
    send("{'a': 1}");
    archive(TRIM);
    table().updateSchema().addColumn("label", Types.StringType.get()).commit();
    TestTable.rewrite(
        table(),
        FileFormat.PARQUET,
        row -> {
          row.setField("label", "mine");
          return true;
        },
        true);

    retype(catalog, Optional.empty());

    assertThat(rows())
        .extracting(row -> row.getField("a"), row -> row.getField("label"))
        .containsExactly(tuple(1L, "mine"));
  }

  @Test
  void followsRowsThatAreCompactedDeletedOrAddedMeanwhile() {
    smallCommits(12, () -> {});

    topic.send(List.of(topic.record(0, 1, "{\"n\":12}".getBytes(UTF_8))));
    archive(JSON.withoutMaintenance());
    catalog.aroundNextCommit(
        commit -> {
          topic.send(List.of(topic.record(0, 1, "{\"n\":13}".getBytes(UTF_8))));
          archiveWith(real, JSON);
          TestTable.deleteOffsets(table(), List.of(3L));
          commit.run();
        });

    retype(catalog, Optional.empty());

    List<Long> expected = range(0, 14).stream().filter(offset -> offset != 3).toList();
    assertThat(offsets()).isEqualTo(expected);
    assertThat(rows()).extracting(row -> row.getField("n")).isEqualTo(expected);
  }

  @Test
  void aTableIsPartitionedByATypedColumnAsSoonAsItHasOne() {
    send("{'a': 1}");
    archive(JSON.partitionBy(new PartitionBy("region", "identity")));
    send("{'region': 'north/../east'}", "{'region': 'south'}", "{'region': 'south'}");

    archive(JSON.partitionBy(new PartitionBy("region", "identity")));

    assertThat(files())
        .extracting(file -> file.file().partition().get(0, Object.class))
        .containsExactly(0, "north/../east", "south");
    assertThat(files()).noneMatch(file -> file.file().location().contains("north"));
    assertThat(SeenRecord.offsets(replay())).isEqualTo(range(0, 4));
  }

  private void send(String... values) {
    topic.send(
        IntStream.range(0, values.length)
            .mapToObj(i -> topic.record(0, 1000L * i, values[i].replace('\'', '"').getBytes(UTF_8)))
            .toList());
  }

  private TableRetyper.Result retype(Catalog through, Optional<Instant> from) {
    return archiver(through).retype(JSON.of(topic), from).run((done, total) -> {});
  }
}
