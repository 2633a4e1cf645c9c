package dev.thaw.storage.archive.maintain;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.Settings;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.archive.ArchiveReport;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.SeenRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.StreamSupport;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A deleted row's bytes leave storage, however the engine deleted it. */
class ErasureTest extends ArchiveFixture {
  private static final String SECRET = "Zebulon";
  private static final Duration ERASE_WITHIN = Duration.ofHours(4);
  private static final Settings TYPED =
      TRIM.columns(ColumnSettings.ofValue(PayloadFormat.STRING))
          .maintenance(new MaintenanceSettings(Optional.empty(), ERASE_WITHIN, 100));

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "position", "equality"})
  void theBytesAreInNoFileOfAnyKindOnceTheTimeHasPassed(String kind) throws IOException {
    topic = kafka.newTopic("erasure", 2);
    archive(TYPED);
    // So that a search can see into the data files.
    table().updateProperties().set(TableProperties.PARQUET_COMPRESSION, "uncompressed").commit();
    // The last row, whose absence must not be taken for a loss later. Each is a file, then
    // compacted.
    for (String value : List.of("a", "b", "c", "d", "e", "f", "g", "h", "i", SECRET)) {
      topic.send(List.of(topic.record(0, 1, value.getBytes(UTF_8))));
      if (value.equals(SECRET)) {
        // A live file keeps the manifest in use that has the secret's statistics.
        topic.send(List.of(topic.record(1, 1, new byte[0])));
      }
      archive(TYPED);
    }
    assertThat(open(real).index().files(0)).hasSize(1);
    switch (kind) {
      case "position" ->
          TestTable.deletePositions(
              table(), open(real).index().files(0).get(0).file(), List.of(9L));
      case "equality" -> TestTable.deleteWhere(table(), "kafka_value_decoded", List.of(SECRET));
      default ->
          TestTable.rewrite(
              table(),
              FileFormat.PARQUET,
              row -> !row.getField(ThawLayout.OFFSET).equals(9L),
              true);
    }
    assertThat(SeenRecord.offsets(replay())).isEqualTo(range(0, 9));
    assertThat(filesWithTheSecret())
        .anyMatch(file -> file.toString().endsWith(".parquet"))
        .anyMatch(file -> file.toString().endsWith(".avro"));

    TableMaintenance maintenance =
        new TableMaintenance(
            open(real), TYPED.maintenance().orElseThrow(), 128 << 20, Optional.empty(), clock);
    while (clockAhead.compareTo(ERASE_WITHIN.dividedBy(8).multipliedBy(7)) < 0) {
      clockAhead = clockAhead.plus(ERASE_WITHIN.dividedBy(8));
      maintenance.finish(Set.of(0));
    }

    assertThat(filesWithTheSecret()).isEmpty();
    assertThat(offsets()).isEqualTo(range(0, 9));
    assertThat(archive(TYPED)).isEqualTo(new ArchiveReport(0, 0, 0, List.of()));
  }

  private List<Path> filesWithTheSecret() throws IOException {
    List<Path> found = new ArrayList<>();
    for (Path file : storedFiles()) {
      if (text(file).contains(SECRET)) {
        found.add(file);
      }
    }
    return found;
  }

  private static String text(Path file) throws IOException {
    if (!file.toString().endsWith(".avro")) {
      return Files.readString(file, ISO_8859_1);
    }
    try (DataFileStream<Object> entries =
        new DataFileStream<>(Files.newInputStream(file), new GenericDatumReader<>())) {
      return StreamSupport.stream(entries.spliterator(), false)
          .map(Object::toString)
          .collect(joining());
    }
  }
}
