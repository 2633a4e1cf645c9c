package dev.thaw.integration.archive;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.integration.support.Programs;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real PyIceberg, and so Arrow's Parquet writer, with nested columns that the config names. */
@Tag("external")
class PyIcebergWriterTest extends OutsideWriters {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String SETTINGS =
      "table: lake.messages, layout: {partition: origin.shard, offset: origin.position,"
          + " timestamp: origin.at, key: message.id, value: message.body, headers: message.tags}";

  @Test
  void namedNestedColumnsReplayByteForByte() throws Exception {
    TestTopic topic = kafka.newTopic("python", 3);
    List<SeenRecord> before = topic.send(awkward(topic, 3000)).read();
    // The later records are committed first, with their partitions interleaved.
    write(
        List.of(
            before.stream()
                .filter(record -> record.offset() >= 500)
                .sorted(Comparator.comparingLong(SeenRecord::offset))
                .toList(),
            before.stream().filter(record -> record.offset() < 500).toList()));
    trim(topic);

    assertSameRecords(thaw.topic(topic, SETTINGS).start().read(topic), before);
  }

  @ParameterizedTest(name = "{0} partitions")
  @ValueSource(ints = {1, 2})
  void aRowGroupLargerThanTheMemoryBudgetReplays(int partitions) throws Exception {
    TestTopic topic = kafka.newTopic("python", partitions);
    List<SeenRecord> before = topic.send(awkward(topic, 1000)).send(bulky(topic, 20_000)).read();
    write(List.of(before.stream().sorted(Comparator.comparingLong(SeenRecord::offset)).toList()));
    try (CloseableIterable<FileScanTask> tasks = table("lake.messages").newScan().planFiles()) {
      assertThat(tasks)
          .singleElement()
          .satisfies(
              task -> {
                assertThat(task.file().splitOffsets()).as("row groups").hasSize(1);
                assertThat(task.file().fileSizeInBytes()).isGreaterThan(17 << 20);
              });
    }
    trim(topic);

    thaw.topic(topic, SETTINGS).with("replay: {memory: 16MiB}").start();
    assertSameRecords(thaw.read(topic), before);
    // Two partitions are interleaved, and so not in order.
    if (partitions == 1) {
      assertEveryFileTakesTheTunedPath();
    }
  }

  private void write(List<List<SeenRecord>> commits) throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Programs.python().toString(),
                Programs.script("write_table.py"),
                catalogFile.toString(),
                warehouse.toString()));
    for (List<SeenRecord> records : commits) {
      Path file = Files.createTempFile(thaw.folder, "records", ".jsonl");
      command.add(
          Files.write(file, records.stream().map(PyIcebergWriterTest::json).toList()).toString());
    }
    try (ChildProcess python = new ChildProcess(command)) {
      assertThat(python.exitCode()).as(python::stderr).isZero();
    }
  }

  private static String json(SeenRecord record) {
    ObjectNode line =
        JSON.createObjectNode()
            .put("partition", record.partition())
            .put("offset", record.offset())
            .put("timestamp", record.timestamp())
            .put("key", hex(Utils.toNullableArray(record.key())))
            .put("value", hex(Utils.toNullableArray(record.value())));
    ArrayNode headers = line.putArray("headers");
    for (Header header : record.headers()) {
      headers.addArray().add(header.key()).add(hex(header.value()));
    }
    return line.toString();
  }

  private static String hex(byte[] bytes) {
    return bytes == null ? null : HexFormat.of().formatHex(bytes);
  }
}
