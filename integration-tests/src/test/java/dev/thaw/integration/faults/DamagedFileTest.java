package dev.thaw.integration.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.app.cli.Main;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.StoreMode;
import dev.thaw.testkit.TestTopic;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A damaged file stops consumers with an error that names it, until {@code thaw hole}. */
class DamagedFileTest extends EndToEnd {
  private static final long EPOCH = 1_700_000_000_000L;
  private static final int ROWS = 40;
  private static final String TRIM = "trim-kafka: {keep-records: 0}";

  private enum Harm {
    TRUNCATED,
    MISSING,
    PAGE,
    FOOTER
  }

  private final SeededRecords seeded = new SeededRecords(6);
  private TestTopic topic;

  @ParameterizedTest(name = "{0}, generic reader: {1}")
  @CsvSource({"BYTES, false", "BYTES, true", "COLUMNS, false", "COLUMNS, true"})
  void fetchesAndLookUpsFailUntilTheFileIsRestored(StoreMode mode, boolean generic)
      throws IOException {
    archiveFiles(1, mode, TRIM);
    DataFile file = files().get(0);
    if (generic) {
      new LakeTable(thaw.table(topic)).deleteNoKey(file);
      new LakeTable(thaw.table(topic)).deletePosition(file, 0);
    }
    byte[] sound = Files.readAllBytes(path(file));

    for (Harm harm : Harm.values()) {
      harm(file, harm);
      try (CapturedLogs logs = CapturedLogs.ofThaw();
          KafkaSocket wire = thaw.start().wire()) {
        assertThat(Requests.error(fetch(wire, ROWS - 1)))
            .as("%s", harm)
            .isEqualTo(Errors.KAFKA_STORAGE_ERROR);
        assertThat(Requests.listOffsets(wire, topic, EPOCH + ROWS - 1, 7).errorCode())
            .as("%s", harm)
            .isEqualTo(Errors.KAFKA_STORAGE_ERROR.code());
        assertThat(logs.lines().stream().filter(line -> line.startsWith("Cannot serve")))
            .isNotEmpty()
            .allSatisfy(
                line ->
                    assertThat(line)
                        .contains("cannot read " + file.location())
                        .endsWith(
                            "`thaw hole --config FILE %s --file %s`"
                                .formatted(topic.name(), file.location())));

        Files.write(path(file), sound);
        assertThat(Requests.offsets(fetch(wire, ROWS - 1))).as("%s", harm).endsWith(ROWS - 1L);
      } finally {
        thaw.close();
      }
    }
  }

  @Test
  void aWaitingConsumerGoesOnOnlyOnceTheHoleIsRecorded() throws IOException {
    archiveFiles(3, StoreMode.COLUMNS, "");
    topic.deleteBefore(ROWS + 10);
    DataFile file = files().get(1);
    assertThat(run(1, "hole", topic.name(), "--file", file.location())).isEmpty();
    harm(file, Harm.PAGE);
    thaw.reconfigure()
        .topic(topic, "watermark: archive-end, " + StoreMode.COLUMNS.settings("json", ""))
        .start();

    try (var consumer = thaw.consumerAt(topic, 0, Map.of("auto.offset.reset", "latest"))) {
      List<SeenRecord> seen = Clients.pollUntil(consumer, records -> records.size() >= ROWS);
      assertThat(run(1, "verify")).contains("thaw hole --config FILE " + topic.name());
      assertThat(run(0, "hole", topic.name(), "--file", file.location()))
          .contains(
              "had 40 rows, and cannot be read: a page fails its checksum\n",
              "offsets 50-79 would be copied again from Kafka",
              "offsets 40-49 would become a hole. Records lost for good: up to 10",
              "Nothing was changed");
      double errors = thaw.metric("thaw_cold_errors_total", topic);
      await()
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(10))
          .until(
              () -> {
                assertThat(consumer.poll(Duration.ofMillis(50))).isEmpty();
                return thaw.metric("thaw_cold_errors_total", topic) >= errors + 2;
              });

      assertThat(run(0, "hole", topic.name(), "--file", path(file).toString(), "--yes"))
          .contains("offsets 40-49 are now a hole");
      seen.addAll(Clients.readToEnd(consumer));

      assertThat(SeenRecord.offsets(seen))
          .isEqualTo(Stream.concat(range(0, 40).stream(), range(50, 120).stream()).toList());
    }
    assertThat(thaw.metric("thaw_holes_skipped_total", topic)).isPositive();
    assertThat(run(0, "status")).contains("40-49");
    assertThat(run(1, "verify"))
        .endsWith("and compared 70 records with Kafka\n  partition 0: a hole at offsets 40-49\n");
    thaw.reconfigure().topic(topic, StoreMode.COLUMNS.settings("json", TRIM)).archive();
    assertThat(topic.starts()).containsExactly(120L);
    StoreMode.COLUMNS.assertHolds(thaw.table(topic));
  }

  @Test
  void onHoleFailStillServesTheRowsOfOtherFilesInsideAHole() throws IOException {
    archiveFiles(1, StoreMode.BYTES, TRIM + ", partition-by: [\"truncate(1, kafka_key)\"]");
    DataFile odd = files().get(1);
    harm(odd, Harm.MISSING);
    assertThat(run(0, "hole", topic.name(), "--file", odd.location(), "--yes"))
        .contains("offsets 1-39 are now a hole. Records lost for good: up to 20");

    try (KafkaSocket wire = thaw.reconfigure().topic(topic, "on-hole: fail").start().wire()) {
      assertThat(Requests.offsets(fetch(wire, 0))).containsExactly(0L);
      assertThat(Requests.error(fetch(wire, 1))).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
      assertThat(Requests.offsets(fetch(wire, 2))).containsExactly(2L);
      assertThat(Requests.error(fetch(wire, 3))).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    }
  }

  private void archiveFiles(int count, StoreMode mode, String archiveKeys) {
    topic = kafka.newTopic("damaged", 1);
    thaw.topic(topic, mode.settings("json", archiveKeys));
    for (int file = 0; file < count; file++) {
      topic.send(IntStream.range(file * ROWS, (file + 1) * ROWS).mapToObj(this::record).toList());
      thaw.archive();
    }
    mode.assertHolds(thaw.table(topic));
  }

  private ProducerRecord<byte[], byte[]> record(int offset) {
    String value = "{\"noise\":\"%s\"}".formatted(HexFormat.of().formatHex(seeded.bytes(500)));
    return new ProducerRecord<>(
        topic.name(),
        0,
        EPOCH + offset,
        new byte[] {(byte) (offset % 2)},
        value.getBytes(StandardCharsets.UTF_8));
  }

  private List<DataFile> files() {
    Table table = thaw.table(topic);
    return FileIndex.EMPTY.updated(table, ThawLayout.bind(table)).all().stream()
        .sorted(IndexedFile.BY_OFFSET)
        .map(IndexedFile::file)
        .toList();
  }

  private static void harm(DataFile file, Harm harm) throws IOException {
    byte[] bytes = Files.readAllBytes(path(file));
    switch (harm) {
      case TRUNCATED -> Files.write(path(file), Arrays.copyOf(bytes, bytes.length / 2));
      case MISSING -> Files.delete(path(file));
      case PAGE -> flip(file, bytes, bytes.length / 2);
      case FOOTER -> flip(file, bytes, greatestOffsetInFooter(bytes));
    }
  }

  private static void flip(DataFile file, byte[] bytes, int position) throws IOException {
    bytes[position] ^= 1;
    Files.write(path(file), bytes);
  }

  /** Lower by one, it still parses, and hides the last record. */
  private static int greatestOffsetInFooter(byte[] bytes) {
    ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    return IntStream.iterate(bytes.length - Long.BYTES, at -> at >= 0, at -> at - 1)
        .filter(at -> file.getLong(at) == ROWS - 1)
        .findFirst()
        .orElseThrow();
  }

  private static Path path(DataFile file) {
    return Path.of(URI.create(file.location()));
  }

  /** A failure is held back for the fetch's whole wait, so that is short. */
  private PartitionData fetch(KafkaSocket wire, long offset) {
    return await()
        .pollDelay(Duration.ZERO)
        .until(
            () -> Requests.callOne(wire, Requests.fetch(topic, offset).setMaxWaitMs(200)),
            data -> data.errorCode() != 0 || data.records().sizeInBytes() > 0);
  }

  /** Runs a command in this JVM, which is seconds quicker, and returns its stdout. */
  private String run(int exitCode, String... arguments) {
    PrintStream stdout = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, StandardCharsets.UTF_8));
    try {
      String[] all =
          Stream.concat(Stream.of(arguments), Stream.of("--config", thaw.plainConfigFile()))
              .toArray(String[]::new);
      assertThat(Main.commandLine().execute(all)).as("%s", printed).isEqualTo(exitCode);
    } finally {
      System.setOut(stdout);
    }
    return printed.toString(StandardCharsets.UTF_8);
  }
}
