package dev.thaw.integration.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.security.SaslTest;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that never were topics, and archives that come back as topics. */
class TableTopicTest extends EndToEnd {
  private final String name = "table-" + UUID.randomUUID();
  private LakeTable table;
  private long nextId;

  @BeforeEach
  void createTable() {
    table =
        LakeTable.create(
            thaw.newCatalog(), "lake.things", TestSchemas.of("id long, at timestamptz"));
    thaw.with(NEVER_REFRESH);
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void aGroupReadsCommitsAndResumesOnAnotherReplicaAfterCompactionAndExpiry(String protocol) {
    append(30);
    TestTopic topic = serve("partitions: 3");
    Map<String, Object> group =
        Map.of("group.id", name, "group.protocol", protocol, "auto.offset.reset", "earliest");
    List<SeenRecord> first;
    try (var consumer = Clients.consumer(thaw.bootstrap(), group)) {
      consumer.subscribe(List.of(name));
      first = Clients.pollUntil(consumer, records -> records.size() >= 30);
      consumer.commitSync();
    }
    assertThat(first)
        .allMatch(
            record ->
                record.offset() * 3 + record.partition() == id(record) && record.key() == null);

    table.compact();
    append(4);
    try (TestThaw replica =
            new TestThaw(thaw.folder, kafka.bootstrap()).entry(entry("partitions: 3")).start();
        var consumer = Clients.consumer(replica.bootstrap(), group)) {
      assertThat(replica.read(topic)).containsAll(first).hasSize(34).isEqualTo(thaw.read(topic));
      consumer.subscribe(List.of(name));
      assertThat(Clients.pollUntil(consumer, records -> records.size() >= 4))
          .extracting(TableTopicTest::id)
          .containsExactlyInAnyOrder(30L, 31L, 32L, 33L);

      table.expire();
      append(1);
      assertThat(Clients.pollUntil(consumer, records -> !records.isEmpty()))
          .extracting(TableTopicTest::id)
          .containsExactly(34L);
      assertThat(replica.read(topic)).containsAll(first).hasSize(35).isEqualTo(thaw.read(topic));
    }
  }

  @Test
  void anAppendArrivesOnAWaitingFetchAndTheEndsAreTheTables() throws IOException {
    append(2);
    TestTopic topic = serve("timestamp: at");
    try (KafkaSocket wire = thaw.wire()) {
      PartitionData idle = Requests.callOne(wire, Requests.fetch(topic, 2).setMaxWaitMs(100));
      assertThat(List.of(Requests.error(idle), idle.highWatermark(), Requests.offsets(idle)))
          .containsExactly(Errors.NONE, 2L, List.of());

      wire.send(Requests.fetch(topic, 2), Requests.FETCH_LATEST);
      append(3);
      assertThat(
              Requests.offsets(Requests.partitions(wire.receive(new FetchResponseData())).get(0)))
          .containsExactly(2L, 3L, 4L);

      assertThat(Requests.error(Requests.callOne(wire, Requests.fetch(topic, 6))))
          .isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
      Map<Long, Long> offsets = Map.of(-2L, 0L, -1L, 5L, -3L, 4L, -4L, 0L, 2500L, 3L, 9000L, -1L);
      for (long time : offsets.keySet()) {
        var found = Requests.listOffsets(wire, topic, time, 8);
        assertThat(List.of(found.offset(), found.leaderEpoch()))
            .as("time %d", time)
            .containsExactly(offsets.get(time), -1);
      }
    }
  }

  @Test
  void producingIsRefusedWhileOtherTopicsInTheSameRequestGoThrough() throws IOException {
    append(1);
    TestTopic real = kafka.newTopic("real", 1);
    TestTopic topic = serve("partitions: 1");
    try (var producer = Clients.producer(thaw.bootstrap(), Map.of())) {
      assertThatThrownBy(() -> Clients.send(producer, List.of(topic.record(0, 1, new byte[1]))))
          .rootCause()
          .isInstanceOf(PolicyViolationException.class)
          .hasMessageContaining("read-only");
    }
    try (KafkaSocket wire = thaw.wire()) {
      for (int version : new int[] {3, 9, 13}) {
        ProduceRequestData both = Requests.produce(real, 1, new SimpleRecord(1L, new byte[1]));
        both.topicData()
            .add(
                Requests.produce(topic, 1, new SimpleRecord(1L, new byte[1]))
                    .topicData()
                    .iterator()
                    .next()
                    .duplicate());
        assertThat(wire.call(both, version, new ProduceResponseData()).responses())
            .extracting(reply -> Errors.forCode(reply.partitionResponses().get(0).errorCode()))
            .containsExactlyInAnyOrder(Errors.NONE, Errors.POLICY_VIOLATION);
      }
    }
    try (KafkaSocket direct = new KafkaSocket(kafka.port(1))) {
      direct.call(
          Requests.produce(topic, 1, new SimpleRecord(1L, new byte[1])),
          9,
          new ProduceResponseData());
    }
    assertThat(List.of(real.ends(), topic.ends())).containsExactly(List.of(3L), List.of(0L));
  }

  @Test
  void aTopicThatHoldsDataIsPassedThrough() {
    append(5);
    TestTopic real = kafka.newTopic("taken", 1).append(2);
    try (CapturedLogs logs = CapturedLogs.ofThaw();
        var producer =
            Clients.producer(
                thaw.topic(real, "source: table, table: lake.things").start().bootstrap(),
                Map.of())) {
      Clients.send(producer, List.of(real.record(0, 1, new byte[1])));
      assertThat(thaw.read(real)).hasSize(3).isEqualTo(real.read());
      assertThat(logs.lines()).anyMatch(line -> line.contains("holds data in Kafka"));
    }
  }

  @Test
  void aDeletedTopicComesBackWithItsPartitionsOffsetsAndBytes() {
    SeededRecords seeded = new SeededRecords(4);
    TestTopic gone =
        kafka.newTopic("gone", 3, Map.of("message.timestamp.after.max.ms", "" + Long.MAX_VALUE));
    gone.send(
            IntStream.range(0, 200)
                .mapToObj(i -> seeded.next(i % 2, i).toProducerRecord(gone.name()))
                .toList())
        .transaction(false, "aborted")
        .append(1);
    List<SeenRecord> records = gone.read();
    thaw.topic(gone, TestThaw.KEEP).archive().reconfigure();
    KafkaCluster.get(kafka.admin().deleteTopics(List.of(gone.name())).all());

    thaw.entry("name: %s, source: table, table: %s".formatted(name, TestThaw.tableId(gone)))
        .start();
    TestTopic back = kafka.topic(name);

    assertThat(thaw.read(back)).isEqualTo(records);
    try (var consumer = thaw.consumerAt(back, 0, Map.of())) {
      consumer.partitionsFor(name);
      consumer.seek(back.partition(0), new OffsetAndMetadata(50, Optional.of(0), ""));
      assertThat(Clients.readToEnd(consumer))
          .as("from a commit that has an epoch")
          .isEqualTo(records.subList(50, 101));
    }
  }

  @Test
  void theBrokersAclsGovernIt() {
    append(3);
    thaw.kafka(kafka.saslBootstrap(), KafkaCluster.login("thaw"));
    TestTopic topic = serve("partitions: 1");
    SaslTest.allow(topic, "alice", AclOperation.READ);
    SaslTest.allow(topic, "mallory", AclOperation.DESCRIBE);

    assertThat(Clients.readAll(thaw.bootstrap(), topic, KafkaCluster.login("alice"))).hasSize(3);
    assertThatThrownBy(
            () -> Clients.readAll(thaw.bootstrap(), topic, KafkaCluster.login("mallory")))
        .isInstanceOf(TopicAuthorizationException.class);
  }

  @Test
  void aTransactionCannotTakeItIn() throws IOException {
    append(1);
    TestTopic topic = serve("partitions: 2");
    try (var producer = Clients.producer(thaw.bootstrap(), Map.of("transactional.id", name));
        KafkaSocket wire = thaw.wire()) {
      producer.initTransactions();
      TransactionDescription open =
          KafkaCluster.get(kafka.admin().describeTransactions(List.of(name)).description(name));
      AddPartitionsToTxnRequestData request =
          new AddPartitionsToTxnRequestData()
              .setV3AndBelowTransactionalId(name)
              .setV3AndBelowProducerId(open.producerId())
              .setV3AndBelowProducerEpoch((short) open.producerEpoch());
      request
          .v3AndBelowTopics()
          .add(
              new AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic()
                  .setName(name)
                  .setPartitions(List.of(1)));

      assertThat(
              wire.call(request, 3, new AddPartitionsToTxnResponseData())
                  .resultsByTopicV3AndBelow()
                  .find(name)
                  .resultsByPartition())
          .extracting(
              result -> result.partitionIndex() + " " + Errors.forCode(result.partitionErrorCode()))
          .containsExactly("1 POLICY_VIOLATION");

      producer.beginTransaction();
      assertThatThrownBy(() -> Clients.send(producer, List.of(topic.record(0, 1, new byte[1]))))
          .hasRootCauseInstanceOf(PolicyViolationException.class);
      assertThat(
              KafkaCluster.get(kafka.admin().describeTransactions(List.of(name)).description(name))
                  .topicPartitions())
          .isEmpty();
      producer.abortTransaction();
    }
  }

  @Test
  void aFetchThatStartsAtAnOldEndIsNotToldThatItIsTheEndAndOneOfManyPartitionsIsWatched()
      throws IOException {
    append(1);
    TestTopic topic = serve("partitions: 70");
    append(68);
    try (KafkaSocket wire = thaw.wire()) {
      long[] offsets = LongStream.range(0, 70).map(partition -> partition < 69 ? 1 : 0).toArray();
      PartitionData atOldEnd =
          Requests.partitions(
                  wire.call(
                      Requests.fetch(topic, 1, 0).setMaxWaitMs(400), 12, new FetchResponseData()))
              .get(1);
      assertThat(atOldEnd.highWatermark()).isNotZero();
      await()
          .pollDelay(Duration.ZERO)
          .until(
              () ->
                  Requests.call(wire, Requests.fetch(topic, offsets).setMaxWaitMs(50)).stream()
                      .allMatch(data -> data.highWatermark() >= 0));

      wire.send(Requests.fetch(topic, offsets), Requests.FETCH_LATEST);
      append(1);
      assertThat(
              Requests.offsets(Requests.partitions(wire.receive(new FetchResponseData())).get(69)))
          .containsExactly(0L);
    }
  }

  @Test
  void anArchiveComesBackOnAnotherClusterWholeOrAsItOnceWas() {
    TestTopic topic = kafka.newTopic("moved", 2).append(3);
    List<SeenRecord> earlier = topic.read();
    thaw.topic(topic, TestThaw.KEEP).archive();
    long snapshot = thaw.table(topic).currentSnapshot().snapshotId();
    List<SeenRecord> all = topic.append(2).read();
    thaw.archive();

    try (KafkaCluster other = new KafkaCluster(1);
        TestThaw there =
            new TestThaw(thaw.folder, other.bootstrap())
                .topic(topic, "source: table")
                .entry(
                    "name: then, source: table, table: %s, as-of: {snapshot: %d}"
                        .formatted(TestThaw.tableId(topic), snapshot))
                .start()) {
      assertThat(there.read(other.topic(topic.name()))).isEqualTo(all);
      assertThat(there.read(other.topic("then"))).isEqualTo(earlier);
    }
  }

  private TestTopic serve(String settings) {
    thaw.entry(entry(settings)).start();
    return kafka.topic(name);
  }

  private String entry(String settings) {
    return "name: %s, source: table, table: lake.things, %s".formatted(name, settings);
  }

  private void append(int count) {
    table.append(
        Stream.generate(
                () ->
                    LakeTable.row(
                        "id",
                        nextId,
                        "at",
                        Instant.ofEpochSecond(nextId++).atOffset(ZoneOffset.UTC)))
            .limit(count)
            .toList());
  }

  private static long id(SeenRecord record) {
    return Long.parseLong(Utils.utf8(record.value()).replaceFirst("\\{\"id\":(\\d+).*", "$1"));
  }
}
