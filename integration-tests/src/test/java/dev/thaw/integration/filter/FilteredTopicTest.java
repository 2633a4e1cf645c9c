package dev.thaw.integration.filter;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.app.config.LiveConfig;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestRegistry;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.iceberg.DataFile;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a consumer sees of a filtered topic. */
class FilteredTopicTest extends EndToEnd {
  @Test
  void aConsumerReadsTheMatchesFromHistoryIntoTheLiveEndAndTwoReplicasAgree() {
    TestTopic source = Sales.send(Sales.topic(kafka, 2), 0, 300);
    List<SeenRecord> all = new ArrayList<>(source.read());
    thaw.topic(source, Sales.ARCHIVED).archive();
    all.addAll(Sales.send(source, 300, 405).read());
    String name = Sales.filter(thaw, source, "eu", Sales.EU);
    thaw.start();
    TestTopic eu = kafka.topic(name);

    try (TestThaw replica =
            new TestThaw(thaw.folder, kafka.bootstrap()).topic(source, Sales.ARCHIVED);
        Consumer<byte[], byte[]> consumer = Clients.consumer(thaw.bootstrap(), Map.of())) {
      consumer.assign(eu.partitions());
      consumer.seekToBeginning(eu.partitions());
      assertThat(Clients.readToEnd(consumer)).hasSize(82).isEqualTo(Sales.fromEu(all));

      source
          .transaction(false, List.of(Sales.record(source, 0, 1000)))
          .transaction(true, List.of(Sales.record(source, 0, 1001), Sales.record(source, 0, 1010)));
      assertThat(Clients.pollUntil(consumer, seen -> consumer.position(eu.partition(0)) == 410))
          .extracting(SeenRecord::timestamp)
          .containsExactly(1010L);

      List<SeenRecord> first = thaw.read(eu);
      Sales.filter(replica, source, "eu", Sales.EU);
      thaw.archive();
      assertThat(replica.start().read(eu))
          .as("all cold there, and partly hot here")
          .hasSize(83)
          .isEqualTo(first);
    }
  }

  @Test
  void aGroupsLagReachesZeroWhereNothingMatchesAndASeekByTimeFindsOnlyMatches() throws IOException {
    TestTopic source = Sales.send(Sales.topic(kafka, 1), 0, 100);
    thaw.topic(source, Sales.ARCHIVED).archive();
    Sales.send(source, 100, 125);
    String noneName = Sales.filter(thaw, source, "none", "where: id < 0");
    String euName = Sales.filter(thaw, source, "eu", Sales.EU);
    thaw.start();
    TestTopic none = kafka.topic(noneName);
    TestTopic eu = kafka.topic(euName);

    try (Consumer<byte[], byte[]> member =
        Clients.consumer(
            thaw.bootstrap(), Map.of("group.id", noneName, "auto.offset.reset", "earliest"))) {
      member.subscribe(List.of(noneName));
      assertThat(
              Clients.pollUntil(
                  member,
                  seen ->
                      !member.assignment().isEmpty() && member.position(none.partition(0)) == 125))
          .isEmpty();
      member.commitSync();
      assertThat(member.committed(Set.of(none.partition(0))).get(none.partition(0)).offset())
          .isEqualTo(member.endOffsets(none.partitions()).get(none.partition(0)));
    }
    try (KafkaSocket wire = thaw.wire()) {
      for (long[] asked :
          new long[][] {
            {11, 20}, {91, 100}, {101, 110}, {121, -1}, {ListOffsetsRequest.MAX_TIMESTAMP, 120}
          }) {
        var found = Requests.listOffsets(wire, eu, asked[0], 7);
        assertThat(List.of(found.offset(), found.timestamp()))
            .as("time %d", asked[0])
            .containsExactly(asked[1], asked[1]);
      }
      assertThat(Requests.listOffsets(wire, none, 0, 7).offset()).isEqualTo(-1);
    }
    assertThat(Requests.error(firstAnswer(eu, 126))).isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
  }

  @Test
  void aReaderOfOnlyTheFilteredTopicLearnsNothingElseEvenFromWarmCaches() throws IOException {
    TestTopic source = Sales.send(Sales.topic(kafka, 1), 0, 100);
    thaw.topic(source, Sales.ARCHIVED).archive();
    Sales.send(source, 100, 150)
        .send(List.of(source.record(0, 1, "{\"region\":\"EU\", secret".getBytes(UTF_8))));
    String wholeName = Sales.filter(thaw, source, "whole", Sales.EU);
    String sharedName = Sales.filter(thaw, source, "shared", Sales.EU + ", select: [id]");
    thaw.kafka(kafka.saslBootstrap(), KafkaCluster.login("thaw")).start();
    TestTopic whole = kafka.topic(wholeName);
    TestTopic shared = kafka.topic(sharedName);
    shared.allowAll("alice");
    assertThat(Clients.readAll(thaw.bootstrap(), source, KafkaCluster.login("thaw"))).hasSize(151);
    assertThat(Clients.readAll(thaw.bootstrap(), whole, KafkaCluster.login("thaw"))).hasSize(15);

    assertThat(Clients.readAll(thaw.bootstrap(), shared, KafkaCluster.login("alice")))
        .allMatch(record -> record.key() == null && record.headers().isEmpty())
        .map(record -> Utils.utf8(record.value()))
        .isEqualTo(IntStream.range(0, 15).mapToObj(n -> "{\"id\":%d}".formatted(10 * n)).toList());
    try (KafkaSocket alice = thaw.wire()) {
      alice.call(
          new SaslHandshakeRequestData().setMechanism("PLAIN"), 0, new SaslHandshakeResponseData());
      alice.sendFrame("\0alice\0alice-secret".getBytes(UTF_8));
      alice.receiveFrame();
      for (long offset : List.of(0L, 55L, 91L, 101L, 141L)) {
        var data = Requests.callOne(alice, Requests.fetch(shared, offset));
        assertThat(Requests.error(data)).isEqualTo(Errors.NONE);
        assertThat(Requests.offsets(data)).allMatch(sent -> sent % 10 == 0);
        assertThat(ISO_8859_1.decode(((MemoryRecords) data.records()).buffer()).toString())
            .isNotEmpty()
            .doesNotContain("secret", "region");
        for (TestTopic forbidden : List.of(source, whole)) {
          assertThat(Requests.error(Requests.callOne(alice, Requests.fetch(forbidden, offset))))
              .isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED);
        }
      }
    }
  }

  @Test
  @Tag("external")
  void twentyConsumersAtTheEndCostTheBrokerOneReadAndOneFurtherBackIsServedToo() throws Exception {
    TestTopic source = Sales.send(Sales.topic(kafka, 1), 0, 20_001);
    String name = Sales.filter(thaw, source, "eu", Sales.EU + ", value: json");
    thaw.start();
    TestTopic eu = kafka.topic(name);
    List<Consumer<byte[], byte[]>> consumers =
        IntStream.range(0, 20).mapToObj(i -> thaw.consumerAt(eu, 20_000, Map.of())).toList();
    try {
      consumers.forEach(consumer -> assertThat(Clients.readToEnd(consumer)).hasSize(1));
      long sentBefore = brokerBytes("Out", source);
      long producedBefore = brokerBytes("In", source);

      Sales.send(source, 20_001, 22_001);

      consumers.forEach(consumer -> assertThat(Clients.readToEnd(consumer)).hasSize(200));
      assertThat(brokerBytes("Out", source) - sentBefore)
          .isPositive()
          .isEqualTo(brokerBytes("In", source) - producedBefore);
      assertThat(thaw.read(eu)).isEqualTo(Sales.fromEu(source.read()));
    } finally {
      consumers.forEach(consumer -> consumer.close(CloseOptions.timeout(Duration.ZERO)));
    }
  }

  @Test
  void aFilterThatDoesNotFitServesNothingAndSaysWhy() throws IOException {
    TestTopic source = Sales.send(Sales.topic(kafka, 1), 0, 20);
    TestTopic compacted =
        Sales.send(kafka.newTopic("compacted", 1, Map.of("cleanup.policy", "compact")), 0, 20);
    TestTopic taken = kafka.newTopic("taken", 1).append(2);
    thaw.topic(source, Sales.ARCHIVED).topic(compacted, "source: kafka, value: json").archive();
    Map<String, String> causes =
        Map.of(
            Sales.filter(thaw, source, "typo", "where: id > 0 and regoin is null"),
                "character 12: there is no column regoin. The nearest is region",
            Sales.filter(thaw, source, "type", "where: region = 5"),
                "character 10: region is text, and cannot be compared with 5",
            Sales.filter(thaw, source, "select", "select: [id, regoin]"),
                "`select` has regoin, which is no field of the value. The nearest is region",
            Sales.filter(thaw, compacted, "value", Sales.EU), "is compacted");
    String byKey = Sales.filter(thaw, compacted, "key", "where: \"kafka_key like '%-1_'\"");
    thaw.topic(taken, "source: topic, from: %s, %s".formatted(source.name(), Sales.EU));

    try (CapturedLogs logs = CapturedLogs.ofThaw()) {
      thaw.start();
      for (Map.Entry<String, String> wrong : causes.entrySet()) {
        var answer = firstAnswer(kafka.topic(wrong.getKey()), 0);
        assertThat(Requests.error(answer)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
        assertThat(Requests.offsets(answer)).isEmpty();
        assertThat(logs.lines())
            .anyMatch(line -> line.contains(wrong.getKey()) && line.contains(wrong.getValue()));
      }
      awaitFaultGauge(kafka.topic(source.name() + "-typo"), 1);
      assertThat(thaw.read(kafka.topic(byKey))).hasSize(10);
      assertThat(thaw.read(taken)).isEqualTo(taken.read());
    }
    String[] said =
        Stream.concat(causes.values().stream(), Stream.of("holds data")).toArray(String[]::new);
    assertFails("doctor", said);
    assertFails("status --json", said);
  }

  @Test
  @Tag("external")
  void aFilterCanBeAddedAndNarrowedWhileThawRunsButKeepsItsSourceAndTakesNoRecords()
      throws IOException {
    TestTopic source = Sales.send(Sales.topic(kafka, 1), 0, 50);
    thaw.topic(source, Sales.ARCHIVED).archive().start();
    Sales.send(source, 50, 100);
    String name = Sales.filter(thaw, source, "eu", Sales.EU);
    thaw.saveServedConfig();
    TestTopic eu = kafka.topic(name);
    assertThat(thaw.read(eu)).hasSize(10);

    Sales.filter(
        thaw.reconfigure().topic(source, Sales.ARCHIVED),
        source,
        "eu",
        "where: \"id in (10, 90)\"");
    thaw.saveServedConfig();
    await()
        .untilAsserted(
            () -> assertThat(SeenRecord.offsets(thaw.read(eu))).containsExactly(10L, 90L));

    try (KafkaSocket wire = thaw.wire()) {
      var reply =
          wire.call(
              Requests.produce(eu, 1, new SimpleRecord(new byte[1])),
              12,
              new ProduceResponseData());
      assertThat(reply.responses().iterator().next().partitionResponses().get(0).errorCode())
          .isEqualTo(Errors.POLICY_VIOLATION.code());
    }
    LiveConfig live = new LiveConfig(thaw.config());
    thaw.reconfigure()
        .topic(source, Sales.ARCHIVED)
        .topic(eu, "source: topic, from: other, where: kafka_offset > 0")
        .config();
    await().until(() -> !live.reloadIfChanged() && live.isRefused());
  }

  @Test
  void aTableTopicTakesAConditionOnAnyOfItsColumnsAndCanBeASource() {
    LakeTable table =
        LakeTable.create(
            thaw.newCatalog(), "lake.branches", TestSchemas.of("id long, city string, staff int"));
    table.append(
        range(0, 30).stream()
            .map(
                id ->
                    LakeTable.row(
                        "id", id, "city", id % 3 == 0 ? "Oslo" : "Rome", "staff", id.intValue()))
            .toList());
    String name = "branches-" + Uuid.randomUuid();
    thaw.entry(
            "name: %s, source: table, table: lake.branches, where: \"city = 'Oslo'\", rebuild: {value: {format: json, columns: [id, staff]}}"
                .formatted(name))
        .entry(
            "name: %s-big, source: topic, from: %s, where: staff > 20, select: [id]"
                .formatted(name, name))
        .start();

    assertThat(SeenRecord.offsets(thaw.read(kafka.topic(name))))
        .isEqualTo(range(0, 10).stream().map(n -> 3 * n).toList());
    table.append(
        List.of(
            LakeTable.row("id", 30L, "city", "Oslo", "staff", 99),
            LakeTable.row("id", 31L, "city", "Rome", "staff", 99)));
    assertThat(thaw.read(kafka.topic(name + "-big")))
        .map(record -> Utils.utf8(record.value()))
        .containsExactly("{\"id\":21}", "{\"id\":24}", "{\"id\":27}", "{\"id\":30}");

    table.deleteByRewriting(
        row -> {
          if (row.getField("id").equals(1L)) {
            row.setField("city", "Oslo");
          }
          return row.getField("id").equals(3L);
        });
    assertThat(SeenRecord.offsets(thaw.read(kafka.topic(name))))
        .as("a row that now matches is new, although its record is the same")
        .containsExactly(0L, 6L, 9L, 12L, 15L, 18L, 21L, 24L, 27L, 30L, 32L);
  }

  @Test
  void historyThatCannotBeReadIsNeverTakenForAGap() throws IOException {
    TestTopic source = Sales.send(Sales.topic(kafka, 1), 0, 50);
    thaw.topic(source, Sales.ARCHIVED).archive();
    Sales.send(source, 50, 100);
    thaw.archive();
    String name = Sales.filter(thaw, source, "eu", Sales.EU);
    thaw.start();
    TestTopic eu = kafka.topic(name);
    DataFile second =
        new LakeTable(thaw.table(source))
            .files().stream().max(Comparator.comparing(DataFile::dataSequenceNumber)).orElseThrow();
    thaw.faults.fail(second.location());

    assertThat(Requests.offsets(firstAnswer(eu, 0))).containsExactly(0L, 10L, 20L, 30L, 40L);
    assertThat(Requests.error(firstAnswer(eu, 50))).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    thaw.faults.heal();
    assertThat(thaw.read(eu)).hasSize(10);
  }

  @Test
  void aRecordThatNeedsTheRegistryHoldsUpOnlyItsPartitionAndOneThatTheSourceLacksIsEmpty()
      throws IOException {
    TestTopic source = kafka.newTopic("avro", 2);
    TestTopic filtered = kafka.create(new NewTopic(source.name() + "-odd", 3, (short) 1));
    BiFunction<Integer, Integer, ProducerRecord<byte[], byte[]>> one =
        (partition, schema) ->
            source.record(
                partition,
                System.currentTimeMillis(),
                ByteBuffer.allocate(6).put(TestRegistry.prefix(schema)).put((byte) 2).array());
    source.send(List.of(one.apply(0, 1), one.apply(1, 1)));
    try (TestRegistry registry = new TestRegistry(List.of("\"long\"", "\"int\""))) {
      Sales.filter(
          thaw.with(registry.config()),
          source,
          "odd",
          "value: avro, where: kafka_value_decoded = 1");
      assertThat(thaw.start().read(filtered)).hasSize(2);

      registry.isUp = false;
      source.send(List.of(one.apply(0, 1), one.apply(0, 2), one.apply(0, 1), one.apply(1, 1)));
      try (Consumer<byte[], byte[]> consumer =
          Clients.consumer(thaw.bootstrap(), Map.of("auto.offset.reset", "earliest"))) {
        consumer.assign(filtered.partitions());
        assertThat(Clients.pollUntil(consumer, seen -> seen.size() == 4))
            .extracting(SeenRecord::offset)
            .containsExactlyInAnyOrder(0L, 1L, 0L, 1L);
        registry.isUp = true;
        assertThat(SeenRecord.offsets(Clients.readToEnd(consumer))).containsExactly(2L, 3L);
      }
    }
  }

  private static long brokerBytes(String direction, TestTopic topic) throws JMException {
    ObjectName meter =
        new ObjectName(
            "kafka.server:type=BrokerTopicMetrics,name=Bytes%sPerSec,topic=%s"
                .formatted(direction, topic.name()));
    return (Long) ManagementFactory.getPlatformMBeanServer().getAttribute(meter, "Count");
  }
}
