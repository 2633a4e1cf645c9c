package dev.thaw.integration.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.app.cli.Main;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The default config in a 512 MiB heap, under more history than its cache holds. */
@Tag("external")
class LoadTest extends EndToEnd {
  private static final int CONNECTIONS = 1000;
  private static final int REPLAYS = 100;
  private static final int STALLED = 20;
  private static final int PARTITIONS = 20;
  private static final int RECORDS = 1000;
  private static final int VALUE_BYTES = 8000;
  private static final double MIB = 1 << 20;

  private final List<KafkaSocket> wires = new ArrayList<>();
  private final ExecutorService readers = Executors.newFixedThreadPool(REPLAYS);
  private TestTopic topic;

  @AfterEach
  void hangUp() throws IOException {
    readers.shutdownNow();
    for (KafkaSocket wire : wires) {
      wire.close();
    }
  }

  @Test
  @Timeout(400)
  void aHundredReplaysAmongAThousandConnectionsLeaveNothingBehind() throws Exception {
    topic = kafka.newTopic("load", PARTITIONS, Map.of("compression.type", "lz4"));
    for (int partition = 0; partition < PARTITIONS; partition++) {
      int index = partition;
      topic.send(
          LongStream.range(0, RECORDS)
              .mapToObj(offset -> topic.record(index, offset, value(index, offset)))
              .toList());
    }
    thaw.topic(topic, TestThaw.TRIM).archive();
    List<String> options =
        List.of(
            "-Xmx512m", "-XX:+ExitOnOutOfMemoryError", "-Dio.netty.leakDetection.level=paranoid");

    try (ChildProcess server =
        ChildProcess.java(
                options,
                Main.class.getName(),
                "serve",
                "--no-archive",
                "--config",
                thaw.plainConfigFile())
            .awaitOutput("Thaw is ready")) {
      List<KafkaSocket> idle = new ArrayList<>();
      while (idle.size() < CONNECTIONS - REPLAYS) {
        idle.add(connect());
      }
      round();
      double heap = liveHeap(server);
      round();
      round();

      assertThat(liveHeap(server)).isLessThan(heap + 16 * MIB);
      assertThat(thaw.metric("thaw_cold_memory_bytes")).isLessThanOrEqualTo(128 * MIB);
      assertThat(thaw.metric("thaw_connections_dropped_total{reason=\"stalled\"}")).isPositive();
      for (KafkaSocket wire : idle) {
        assertThat(Requests.listOffsets(wire, topic, -1, 7).offset()).isEqualTo(RECORDS);
      }
      // The detector reports at an allocation that follows a collection, and those were some.
      assertThat(server.stderr()).doesNotContain("LEAK", "OutOfMemory", "OutOfDirectMemory");

      server.process().destroy();
      assertThat(server.exitCode()).isZero();
      assertThat(idle.get(0).isHungUp()).isTrue();
    }
  }

  /** Those that stop reading stay connected. The others must get all of a partition each. */
  private void round() throws Exception {
    for (int i = 0; i < STALLED; i++) {
      KafkaSocket stalled = connect();
      // Each begins with another partition, and asks for all of it. Clients that share chunks, or
      // get only a small turn, would never use up the budget.
      FetchRequestData fetch = Requests.fetch(topic, new long[PARTITIONS]);
      for (FetchRequestData.FetchPartition partition : fetch.topics().get(0).partitions()) {
        partition
            .setPartition((partition.partition() + i) % PARTITIONS)
            .setPartitionMaxBytes(16 * Requests.MIB);
      }
      for (int pipelined = 0; pipelined < 4; pipelined++) {
        stalled.send(fetch, Requests.FETCH_LATEST);
      }
    }
    List<Callable<Long>> replays =
        IntStream.range(STALLED, REPLAYS)
            .<Callable<Long>>mapToObj(i -> () -> replay(i % PARTITIONS))
            .toList();
    for (Future<Long> replay : readers.invokeAll(replays)) {
      assertThat(replay.get()).isEqualTo(RECORDS);
    }
  }

  private long replay(int partition) throws IOException {
    long next = 0;
    try (KafkaSocket wire = thaw.wire()) {
      while (next < RECORDS) {
        FetchRequestData fetch = Requests.fetch(topic, next).setMaxWaitMs(500);
        fetch.topics().get(0).partitions().get(0).setPartition(partition);
        PartitionData data = Requests.callOne(wire, fetch);
        assertThat(Requests.error(data)).isIn(Errors.NONE, Errors.KAFKA_STORAGE_ERROR);
        for (SeenRecord record :
            SeenRecord.parse(partition, ((MemoryRecords) data.records()).buffer())) {
          // As from a broker, a batch may start before the offset that was asked for.
          if (record.offset() >= next) {
            assertThat(record.value().equals(ByteBuffer.wrap(value(partition, next++)))).isTrue();
          }
        }
      }
    }
    return next;
  }

  private KafkaSocket connect() throws IOException {
    KafkaSocket wire = thaw.wire();
    wires.add(wire);
    Requests.listOffsets(wire, topic, -1, 7);
    return wire;
  }

  private double liveHeap(ChildProcess server) throws Exception {
    String jcmd = InstalledTools.ofJdk("jcmd");
    try (ChildProcess collection =
        new ChildProcess(List.of(jcmd, String.valueOf(server.process().pid()), "GC.run"))) {
      assertThat(collection.exitCode()).isZero();
    }
    double used =
        thaw.http("/metrics")
            .lines()
            .filter(
                line ->
                    line.startsWith("jvm_memory_used_bytes{area=\"heap") && !line.contains("Eden"))
            .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
            .sum();
    assertThat(used).isPositive();

    return used;
  }

  private static byte[] value(int partition, long offset) {
    return ByteBuffer.allocate(VALUE_BYTES).putInt(partition).putLong(offset).array();
  }
}
