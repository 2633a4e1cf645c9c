package dev.thaw.integration.security;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.FrameDamage;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeededFrames;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.io.EOFException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.junit.jupiter.api.Test;

/**
 * Absurd and damaged requests of the types that Thaw looks into, for served topics on a real
 * broker. Each is answered or hung up on. {@code -Dseeds=N} tries more.
 */
class RelayFuzzTest extends EndToEnd {
  private static final int SEEDS = Integer.getInteger("seeds", 4);
  private static final long MAX_ALLOCATION = 32 << 20;

  /** Key, version and correlation id. Damage must not turn a request into an admin call. */
  private static final int HEAD = 8;

  /** ApiVersions v0, with the correlation id 2. */
  private static final byte[] LAST = HexFormat.of().parseHex("0012000000000002ffff");

  private static final List<ApiKeys> ROUTED =
      List.of(
          ApiKeys.FETCH,
          ApiKeys.LIST_OFFSETS,
          ApiKeys.PRODUCE,
          ApiKeys.DELETE_RECORDS,
          ApiKeys.OFFSET_FOR_LEADER_EPOCH,
          ApiKeys.ADD_PARTITIONS_TO_TXN,
          ApiKeys.METADATA,
          ApiKeys.API_VERSIONS,
          ApiKeys.SASL_HANDSHAKE);

  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private long[] relayThreads;
  private int answered;
  private int hungUp;

  @Test
  void noRequestHangsAllocatesMuchOrHarmsOthers() throws IOException {
    TestTopic topic = kafka.newTopic("fuzzed", 2).append(5);
    List<SeenRecord> history = topic.read();
    LakeTable.create(thaw.newCatalog(), "lake.things", TestSchemas.of("id long"));
    thaw.entry("name: %s-table, source: table, table: lake.things".formatted(topic.name()));
    served(topic);
    TestTopic table = kafka.topic(topic.name() + "-table");
    assertThat(thaw.read(topic)).isEqualTo(history);
    relayThreads =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().startsWith("thaw-relay"))
            .mapToLong(Thread::getId)
            .toArray();
    assertThat(relayThreads).isNotEmpty();
    double coldBytes = thaw.metric("thaw_cold_bytes_total", topic);

    try (CapturedLogs logs = CapturedLogs.ofThaw();
        CapturedLogs brokers = CapturedLogs.of("kafka", "off")) {
      for (int seed = 0; seed < SEEDS; seed++) {
        Random random = new Random(seed);
        SeededFrames frames = new SeededFrames(random, plausible(topic, table));
        for (ApiKeys api : ROUTED) {
          for (short version : SeededFrames.versions(api)) {
            byte[] absurd = frames.request(api, version, 1);
            send(absurd, seed);
            send(FrameDamage.to(absurd, HEAD, random), seed);
          }
        }
      }
      assertThat(logs.lines())
          .as("causes that Thaw did not foresee")
          .noneMatch(line -> line.matches("(?s).*(NullPointer|IndexOutOf|Illegal|Negative).*"));
    }

    assertThat(List.of(answered, hungUp)).allMatch(count -> count > 10 * SEEDS);
    assertThat(thaw.metric("thaw_cold_bytes_total", topic)).isGreaterThan(coldBytes);
    assertThat(thaw.read(topic)).containsAll(history);
  }

  /** Enough that is right to get past the broker's checks. All other fields are absurd. */
  private static Map<String, ?> plausible(TestTopic topic, TestTopic table) {
    List<String> names = List.of(topic.name(), topic.name(), table.name());
    List<Integer> partitions = List.of(0, 0, 1, 1, 2, -1);
    return Map.ofEntries(
        entry("name", names),
        entry("topic", names),
        entry("topic_id", List.of(topic.id(), topic.id(), table.id())),
        entry("partition", partitions),
        entry("partition_index", partitions),
        entry("index", partitions),
        entry("replica_id", -1),
        entry("isolation_level", List.of((byte) 0, (byte) 1)),
        entry("current_leader_epoch", -1),
        entry("last_fetched_epoch", -1),
        entry("session_epoch", List.of(-1, -1, 0, 1)),
        entry("acks", List.of((short) 0, (short) 1)),
        entry("max_wait_ms", List.of(0, -1, Integer.MIN_VALUE)));
  }

  private void send(byte[] frame, int seed) {
    if (mayWait(frame)) {
      return;
    }
    String what = "seed %d, frame %s".formatted(seed, HexFormat.of().formatHex(frame));
    long before = allocated();
    try (KafkaSocket wire = thaw.wire()) {
      wire.sendFrame(frame);
      // Some requests have no reply, but this one has.
      wire.sendFrame(LAST);
      int id = ByteBuffer.wrap(wire.receiveFrame()).getInt();
      assertThat(id == 1 ? ByteBuffer.wrap(wire.receiveFrame()).getInt() : id)
          .as(what)
          .isEqualTo(2);
      answered++;
    } catch (EOFException | SocketException e) {
      hungUp++;
    } catch (IOException e) {
      throw new AssertionError("no answer to " + what, e);
    }
    assertThat(allocated() - before).as("bytes allocated for " + what).isLessThan(MAX_ALLOCATION);
  }

  /**
   * A fetch that asks for a long wait is not hanging when it gets one. And the broker itself falls
   * silent after null records with acks=0.
   */
  private static boolean mayWait(byte[] frame) {
    ByteBuffer bytes = ByteBuffer.wrap(frame);
    ApiKeys api = ApiKeys.forId(bytes.getShort(0));
    short version = bytes.getShort(2);
    try {
      ByteBufferAccessor in = new ByteBufferAccessor(bytes);
      new RequestHeaderData().read(in, api.requestHeaderVersion(version));
      return switch (api) {
        case FETCH -> new FetchRequestData(in, version).maxWaitMs() > 100;
        case PRODUCE -> silencesTheBroker(new ProduceRequestData(in, version));
        default -> false;
      };
    } catch (RuntimeException malformed) {
      return false;
    }
  }

  private static boolean silencesTheBroker(ProduceRequestData produce) {
    return produce.acks() == 0
        && produce.topicData().stream()
            .flatMap(topic -> topic.partitionData().stream())
            .anyMatch(partition -> partition.records() == null);
  }

  private long allocated() {
    return Arrays.stream(THREADS.getThreadAllocatedBytes(relayThreads)).sum();
  }
}
